"""Folders as they really change, and the files that belong together."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from lcbir import Collection, LcbirError
from lcbir._core import files
from lcbir._core.types import Object, Upload
from lcbir._ingest import add, file_types
from tests.helpers import (
    DISC,
    ROOT,
    encoded,
    lcbir,
    marked_photos,
    paint_folder,
    painting,
    photos,
    put,
    zipped,
)
from tests.pictures import RGB, STORED, difference, dng, oriented, sidecar, tiff

JPEG = encoded(Image.fromarray(RGB), "JPEG")
SIDEWAYS = encoded(Image.fromarray(STORED[6](RGB)))


@pytest.fixture
def collection(tmp_path):
    return Collection.open(tmp_path / "collection", "classic")


def names(collection):
    return sorted(photo.location.path.name for photo in photos(collection))


def test_a_rescan_reads_no_failure_again_until_it_or_the_limit_changes(
    collection, tmp_path, monkeypatch
):
    given = {"a.png": 0, "cut.jpg": JPEG[:700], "a.txt": b"x", "b.mov": b"x", "gone.png": 1}
    folder = put(tmp_path / "photos", given | {"big.png": encoded(painting(2, size=(400, 300)))})
    monkeypatch.setenv("LCBIR_MAX_PIXELS", "1e5")
    collection.add(folder)
    collection.remove(folder / "gone.png")
    first, read = collection.add(folder), []
    monkeypatch.setattr(
        add, "read", lambda found: read.append(found.label) or file_types.read(found)
    )
    assert (collection.add(folder), read) == (first, [])
    assert (len(first.skipped), first.ignored, first.unsupported, first.removed) == (2, 1, 1, 1)
    assert len(collection._backend.store.skipped.by_source()[str(folder)]) == 2

    put(folder, {"cut.jpg": JPEG})
    assert (collection.add(folder).added, len(read)) == (1, 1)
    monkeypatch.setenv("LCBIR_MAX_PIXELS", "1e9")
    assert (collection.add(folder).added, collection._backend.store.skipped.by_source()) == (1, {})


@pytest.mark.parametrize("text", ["many", "-5", "0", "inf", "nan"])
def test_a_bad_pixel_limit_gets_a_message(collection, painted, monkeypatch, text):
    monkeypatch.setenv("LCBIR_MAX_PIXELS", text)
    with pytest.raises(LcbirError, match="LCBIR_MAX_PIXELS"):
        collection.add(painted)


@pytest.mark.parametrize("workers", [-1, 1.5, "2"])
def test_a_bad_count_of_workers_gets_a_message(collection, painted, workers):
    with pytest.raises(LcbirError, match="workers"):
        collection.add(painted, workers=workers)


def test_after_a_renamed_folder_an_edited_photo_ranks_once(collection, tmp_path):
    collection.add(old := paint_folder(tmp_path / "old", 4))
    (search := collection.search("s")).mark(old / "000-disc.png")
    collection.add(new := old.rename(tmp_path / "new"))
    collection.add(put(new, {"001.png": 77}))
    assert (len(search.rank()), search.rank(folder=old), len(collection)) == (3, [], 4)


@pytest.mark.parametrize("junk", [b"", b"junk", JPEG[:700]])
def test_a_photo_overwritten_with_junk_leaves_and_keeps_its_mark(collection, tmp_path, junk):
    collection.add(folder := paint_folder(tmp_path / "photos", 3))
    (search := collection.search("s")).mark(folder / "001.png")
    assert len(collection.add(put(folder, {"001.png": junk})).skipped) == 1
    assert (names(collection), len(search.marks())) == (["000-disc.png", "002.png"], 1)


def test_an_export_takes_whichever_copy_is_unchanged(collection, tmp_path):
    collection.add(folder := put(tmp_path / "photos", {"a.png": 0, "b.png": 0, "c.png": 1}))
    (search := collection.search("s")).mark(folder / "a.png")
    os.utime(put(folder, {"a.png": 9}) / "b.png", (1, 1))
    assert search.export(tmp_path / "out", "copies", which="marked") == []
    assert [path.read_bytes() for path in tmp_path.glob("out/*.png")] == [encoded(painting(0))]


def test_adding_a_zip_again_repairs_a_damaged_copy(collection, tmp_path):
    collection.add(archive := zipped(tmp_path / "a.zip", {"a.png": 0}))
    (path := photos(collection)[0].location.path).write_bytes(bytes(path.stat().st_size))
    collection.add(archive)
    assert path.read_bytes() == encoded(painting(0))


def test_threads_mark_one_outside_file(paintings, tmp_path):
    path = put(tmp_path, {"outside.png": 99}) / "outside.png"
    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(lambda name: Collection.named("paintings").search(name).mark(path), "abcd")
        )
    assert [len(paintings.search(name).marks()) for name in "abcd"] == [1] * 4


@pytest.mark.parametrize("inside", [".", "index"])
def test_a_collection_among_its_photos_exports_an_edited_ones_mark(tmp_path, inside):
    folder = paint_folder(tmp_path / "photos", 3)
    (collection := Collection.open(folder / inside, "classic")).add(folder)
    (search := collection.search("s")).mark(folder / "001.png")
    assert collection.add(put(folder, {"001.png": 9})).added == 1
    search.export(tmp_path / "marked.csv", "csv", which="marked")
    assert "001.png" in (tmp_path / "marked.csv").read_text()


def test_a_name_may_hold_a_full_stop():
    Collection.named("St. Petersburg 2019", "classic")
    assert Collection.names() == ["St. Petersburg 2019"]


def test_folders_600_deep(collection, tmp_path):
    folder = tmp_path
    for _ in range(600):
        (folder := folder / "d").mkdir()
    put(folder, {"a.png": 0, "b.png": b""})
    assert str(collection.add(tmp_path / "d")) == "1 added, 1 skipped."


def test_a_raw_beside_its_jpeg_is_one_photo(collection, tmp_path):
    raws = {
        f"{name}.DNG": dng(np.roll(RGB, i, 0)) for i, name in enumerate(("pair", "bad", "lone"))
    }
    folder = put(tmp_path / "photos", raws | {"pair.JPG": JPEG, "bad.jpg": JPEG[:700]})
    for _ in range(2):
        report = collection.add(folder)
        assert (names(collection), report.paired) == (["bad.DNG", "lone.DNG", "pair.JPG"], 1)
    # The one that may have marks stays.
    assert collection.add(put(folder, {"lone.jpg": encoded(painting(5), "JPEG")})).added == 0

    (search := collection.search("s")).mark(folder / "pair.DNG")
    search.export(tmp_path / "out", "copies", which="marked")
    assert sorted(os.listdir(tmp_path / "out")) == [
        "index.csv",
        "notes.txt",
        "pair.DNG",
        "pair.JPG",
    ]
    search.tag()
    assert sorted(path.name for path in folder.glob("*.xmp")) == ["pair.DNG.xmp", "pair.JPG.xmp"]

    collection.remove(folder / "pair.JPG")
    assert [collection.add(folder).added for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("name", ["a.png.xmp", "a.XMP"])
@pytest.mark.parametrize("way", ["folder", "file", "zip", "upload", "example"])
def test_a_sidecar_turns_its_photo_however_that_comes_in(collection, tmp_path, way, name):
    given = {"a.png": SIDEWAYS, name: sidecar(6, as_element=name == "a.XMP")}
    folder = put(tmp_path / "photos", given)
    sources = {
        "folder": folder,
        "file": folder / "a.png",
        "zip": zipped(tmp_path / "a.zip", given),
        "upload": [Upload(folder / one, one) for one in given],
    }
    assert collection.add(sources.get(way, [])).skipped == []
    (search := collection.search("s")).mark(folder / "a.png")
    collection.redescribe()
    (photo,) = marked_photos(search)
    assert (photo.size, difference(photo.picture(), RGB)) == ((160, 120), 0)
    (copy,) = marked_photos(search.copy_to(Collection.named("other", "classic")))
    assert difference(copy.picture(), RGB) < 4


def test_a_sidecar_that_changes_turns_the_photo_and_its_objects(collection, tmp_path):
    folder = put(paint_folder(tmp_path / "photos", 4, 1), {"a.png": SIDEWAYS})
    collection.add(folder)
    box = DISC[1], 1 - DISC[2], DISC[3], 1 - DISC[0]
    search = collection.search("s")
    search.mark(folder / "a.png", boxes=[Object(box, "M200 100 600 100 600 400Z")])
    search.mark(folder / "a.png", False)
    search.undo()
    before = search.rank()[0].path.name

    collection.add(put(folder, {"a.png.xmp": sidecar(6)}))
    (thing,) = search.marks()[0].objects
    assert (thing.box, thing.outline) == (DISC, "M900 200 900 600 600 600Z")
    assert (marked_photos(search)[0].size, search.rank()[0].path.name) == ((160, 120), before)
    assert np.subtract(*collection.regions(marked_photos(search)[0]).shape) < 0

    (other := Collection.named("other", "classic")).add(put(tmp_path / "bare", {"a.png": SIDEWAYS}))
    assert search.copy_to(other).marks()[0].boxes == (pytest.approx(box),)
    collection.add(tmp_path / "bare")
    assert search.marks()[0].boxes == (DISC,)
    (folder / "a.png.xmp").unlink()
    collection.add(folder)
    assert search.marks()[0].boxes == (pytest.approx(box),)


def test_a_sidecar_that_repeats_the_files_orientation_costs_no_describing(
    collection, tmp_path, monkeypatch
):
    collection.add(folder := put(tmp_path / "photos", {"a.jpg": oriented(RGB, 6, "JPEG")}))
    monkeypatch.setattr(add, "describe", print)
    report = collection.add(put(folder, {"a.jpg.xmp": sidecar(6)}))
    assert (str(report), photos(collection)[0].size) == (
        "0 added, 1 already there, 1 sidecars.",
        (160, 120),
    )


def test_a_cut_jpeg_is_told_of_and_the_warning_is_kept(tmp_path):
    folder = put(tmp_path / "photos", {"trap.jpg": JPEG[:-30]})
    result = lcbir("index", "c", folder, "--features", "classic")
    assert "trap.jpg, but the file is cut short" in result.stderr
    (collection := Collection.named("c")).add(folder)
    assert list(collection._backend.store.skipped.by_source(warnings=True)) == [str(folder)]


def test_a_large_file_goes_by_its_path(collection, tmp_path, monkeypatch):
    for module in (files, file_types):
        monkeypatch.setattr(module, "HELD_BYTES", 0)
    folder = paint_folder(tmp_path / "photos", 3)
    assert collection.add([folder / "001.png", Upload(folder / "002.png", "sent.png")]).added == 2
    search = collection.search("s")
    for path in folder.iterdir():
        search.mark(path)
    search.export(tmp_path / "out.zip", "copies", which="marked")
    assert zipfile.ZipFile(tmp_path / "out.zip").read("sent.png") == encoded(painting(2))


def test_what_windows_needs(tmp_path, monkeypatch):
    folder = put(tmp_path / "[2019]", {"写真.png": 0, "b.png": 1, "c.gif": 2})
    lcbir("index", "c", folder / "*.png", "--features", "classic")
    collection = Collection.named("c")
    assert names(collection) == ["b.png", "写真.png"]

    collection.add(zipped(tmp_path / "long.zip", {f"{'x' * 240}.png": 3}))
    assert max(len(str(path)) for path in collection.directory.rglob("*.png")) < 260

    data = bytearray((tmp_path / "long.zip").read_bytes())
    data[data.index(b"PK\1\2") + 10] = 9
    (tmp_path / "large.zip").write_bytes(data)
    assert "unpack the zip" in collection.add(tmp_path / "large.zip").skipped[0][1]


def test_a_pair_stays_one_photo_however_its_halves_come_and_go(collection, tmp_path):
    collection.add(folder := put(tmp_path / "old", {"raw first.dng": dng(), "b.jpg": JPEG}))
    other = {"raw first.jpg": encoded(painting(5), "JPEG"), "b.dng": dng(np.roll(RGB, 1, 0))}
    collection.add(put(folder, other))
    collection.add(folder := folder.rename(tmp_path / "new"))
    assert names(collection) == ["b.jpg", "raw first.dng"]

    (folder / "b.jpg").unlink()
    assert collection.add(folder).added == 1
    collection.add(put(folder, {"b.jpg": JPEG}))
    assert names(collection) == ["b.jpg", "raw first.dng"]

    collection.remove(folder / "raw first.dng")
    assert [collection.add(folder).added for _ in range(2)] == [0, 0]


def test_a_collection_among_its_photos_does_not_index_its_own_copies(tmp_path):
    (collection := Collection.open(paint_folder(tmp_path / "photos", 3), "classic")).add([])
    collection.search("s").mark(put(tmp_path, {"outside.png": 9}) / "outside.png")
    assert collection.add(tmp_path / "photos").added == 3


@pytest.mark.parametrize("mend", [Collection.add, lambda one, _: one.redescribe()])
@pytest.mark.parametrize("orientation", [3, 6])
def test_a_tiff_whose_orientation_was_once_lost_is_turned_with_its_box(
    collection, tmp_path, orientation, mend
):
    stored = STORED[orientation](RGB)
    collection.add(folder := put(tmp_path / "photos", {"a.TIF": tiff(stored)}))
    put(folder, {"a.TIF": (data := tiff(stored, [(274, "H", 1, orientation)]))})
    change = (
        collection._backend.store.database.change
    )  # as if that file had been read as the first was
    change("UPDATE images SET id = ?", [files.hash_content(data)])
    change("UPDATE files SET stamp = ?", [files.file_signature((folder / "a.TIF").stat())])
    x0, y0, x1, y1 = DISC
    box = (y0, 1 - x1, y1, 1 - x0) if orientation == 6 else (1 - x1, 1 - y1, 1 - x0, 1 - y0)
    (search := collection.search("s")).mark(folder / "a.TIF", box=box)
    assert marked_photos(search)[0].picture().size == stored.shape[1::-1]

    migration = (ROOT / "lcbir/_storage/migrations/5.sql").read_text()
    change(migration[migration.index("UPDATE files") :])
    for _ in range(2):
        mend(collection, folder)
        assert search.marks()[0].boxes == (pytest.approx(DISC),)
        assert marked_photos(search)[0].size == (160, 120)
