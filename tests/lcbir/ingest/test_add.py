"""Adding folders and zips as they really are."""

import os
import shutil
import unicodedata
from pathlib import Path

import pytest

from lcbir import Collection
from lcbir._core.files import hash_content
from tests.helpers import described, encoded, paint_folder, painting, photos, put, zipped
from tests.pictures import STORED, oriented


def test_an_untidy_folder_goes_in_whole(collection, tmp_path):
    names = ["a/same.png", "b/same.png", "写真/犬.JPG", "no extension", "misnamed.txt"]
    names += [unicodedata.normalize(form, "café.png") for form in ("NFC", "NFD")]
    names += [os.fsdecode(b"caf\xe9.png")]
    clutter = ["._a.png", "__MACOSX/a.png", ".DS_Store", "Thumbs.db", "@eaDir/a.png", ".git/a.png"]
    others = {
        "a.txt": b"notes",
        "a.mxf": b"\x06\x0e+4",
        "a.xmp": b"<x>",
    }
    folder = put(tmp_path / "photos", {n: i for i, n in enumerate(names + clutter)} | others)
    (folder / "a" / "loop").symlink_to(folder)
    (folder / "linked").symlink_to(put(tmp_path / "elsewhere", {"far.png": 50}))
    os.mkfifo(folder / "pipe.jpg")

    report = collection.add([folder])
    assert str(report) == "9 added, 1 unsupported (video format), 1 sidecar, 1 not an image."
    expected = {folder / name for name in [*names, "linked/far.png"]}
    assert {photo.location.path for photo in photos(collection)} == expected
    assert collection.add([folder]).duplicates == 9


def test_skipped_files_shift_no_descriptors(collection, tmp_path, monkeypatch):
    truncated = encoded(painting(1), "JPEG")[:900]
    files = {
        "0.png": 0,
        "1.jpg": truncated,
        "2.png": 2,
        "3.jpg": b"",
        "4.png": 4,
        "5.png": 5,
        "6.png": 6,
    }
    folder = put(tmp_path / "photos", files)
    (folder / "7.png").symlink_to("nowhere")
    real = Path.open

    def refuse(path, *arguments, **options):  # permissions do not stop root
        if path.name == "5.png":
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refuse)
    reasons = {Path(name).name: reason for name, reason in collection.add([folder]).skipped}
    expected = {"1.jpg": "cut off", "3.jpg": "empty", "5.png": "Permission", "7.png": "no such"}
    assert reasons.keys() == expected.keys()
    assert all(word in reasons[name] for name, word in expected.items())
    assert len(collection) == 4
    for photo in photos(collection):
        _, alone = described([truncated, photo.read_original()])
        sql = "SELECT regions FROM descriptors WHERE image = ?"
        stored = collection._backend.store.database.fetch_value(sql, [photo.number])
        assert stored == alone.features.descriptors["appearance"].regions


def test_all_orientations_give_the_same_regions():
    files = [oriented(painting(0, True, (640, 480)), n, "PNG") for n in STORED]
    first, *others = described(files)
    assert others == [first] * 7


def test_a_typed_path_may_have_quotes_a_tilde_and_spaces(collection, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    paint_folder(tmp_path / "my photos", 1)
    assert collection.add(' "~/my photos"  ').added == 1


def test_a_rescan_reads_only_what_changed_and_loses_no_mark(collection, tmp_path, monkeypatch):
    folder = put(tmp_path / "photos", {f"{i}.png": i for i in range(5)})
    collection.add([folder])
    search = collection.search("s")
    for i in range(3):
        search.mark(folder / f"{i}.png")
    marks = search.marks()
    (folder / "0.png").rename(folder / "moved.png")
    (folder / "1.png").unlink()
    put(folder, {"2.png": 22})
    read = []
    monkeypatch.setattr(
        "lcbir._ingest.add.hash_content", lambda d: read.append(d) or hash_content(d)
    )

    assert str(collection.add([folder])) == "1 added, 3 already there, 1 missing from disk."
    assert len(read) == 2
    assert search.marks() == marks
    missing = {photo.location.path.name: photo.missing for photo in photos(collection)}
    assert missing == {
        "moved.png": False,
        "1.png": True,
        "2.png": False,
        "3.png": False,
        "4.png": False,
    }


def test_an_unplugged_drive_deletes_nothing(collection, tmp_path):
    folder = paint_folder(tmp_path / "drive", 4)
    collection.add([folder])
    shutil.move(folder, tmp_path / "away")
    assert collection.add([folder]).missing == 4
    collection.search("s").mark(folder / "001.png")
    assert len(collection.search("s").rank()) == 3


def test_zip_members_land_inside_a_collection_that_can_move(collection, tmp_path):
    names = [
        "../../out.png",
        str(tmp_path / "absolute.png"),
        "C:\\trip\\a.png",
        "b/a.png",
        "CON.png",
        "x" * 300 + ".png",
    ]
    archive = zipped(
        tmp_path / "more.zip", {n: i for i, n in enumerate([*names, "__MACOSX/._a.png"])}
    )
    assert collection.add([archive]).added == 6
    assert all(path.is_relative_to(collection.directory) for path in tmp_path.rglob("*.png"))
    assert not (tmp_path.parent / "out.png").exists()
    collection._backend.store.database.close()
    moved = Collection.open(shutil.move(collection.directory, tmp_path / "moved"))
    assert not any(photo.missing for photo in photos(moved))


@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_unflagged_zip_names_keep_their_accents(collection, tmp_path, encoding):
    raw = "café".encode(encoding)
    archive = zipped(tmp_path / "a.zip", {"#" * len(raw) + ".png": 0})
    archive.write_bytes(archive.read_bytes().replace(b"#" * len(raw), raw))
    collection.add([archive])
    assert photos(collection)[0].location.label == "a.zip/café.png"


def test_only_a_zip_member_with_a_password_is_reported_to_have_one(collection, tmp_path):
    data = bytearray(zipped(tmp_path / "a.zip", {"secret.png": 0}).read_bytes())
    data[data.index(b"PK\1\2") + 8] |= 1
    (tmp_path / "a.zip").write_bytes(data)
    (tmp_path / "encrypted").symlink_to("encrypted")
    skipped = collection.add([tmp_path / "a.zip", tmp_path / "encrypted"]).skipped
    assert ["password" in reason for _, reason in skipped] == [True, False]
