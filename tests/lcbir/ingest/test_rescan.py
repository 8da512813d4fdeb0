"""Rescanning folders as they really change."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from lcbir import Collection, LcbirError
from lcbir._core import files
from lcbir._core.types import Upload
from lcbir._ingest import add, skip_reasons
from tests.helpers import (
    encoded,
    lcbir,
    paint_folder,
    painting,
    photos,
    put,
    stored,
    zipped,
)
from tests.lcbir.ingest.helpers import JPEG, add_sources, list_names


def test_a_rescan_reads_no_failure_again_until_it_or_the_limit_changes(
    collection, tmp_path, monkeypatch
):
    contents = {"a.png": 0, "short.jpg": JPEG[:700], "a.txt": b"x", "b.mxf": b"x", "gone.png": 1}
    folder = put(tmp_path / "photos", contents | {"big.png": encoded(painting(2, size=(400, 300)))})
    monkeypatch.setenv("LCBIR_MAX_PIXELS", "1e5")
    collection.add(folder)
    collection.remove(folder / "gone.png")
    first, read = collection.add(folder), []
    monkeypatch.setattr(
        add,
        "read_if_image",
        lambda file: read.append(file.label) or skip_reasons.read_if_image(file),
    )
    assert (collection.add(folder), read) == (first, [])
    assert (len(first.skipped), first.ignored, first.unsupported, first.removed) == (2, 1, 1, 1)
    assert len(collection._backend.store.skipped.read_by_source()[str(folder)]) == 2

    put(folder, {"short.jpg": JPEG})
    assert (collection.add(folder).added, len(read)) == (1, 1)
    monkeypatch.setenv("LCBIR_MAX_PIXELS", "1e9")
    assert (collection.add(folder).added, collection._backend.store.skipped.read_by_source()) == (
        1,
        {},
    )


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
    assert (list_names(collection), len(search.marks())) == (["000-disc.png", "002.png"], 1)


def test_an_export_takes_whichever_copy_is_unchanged(collection, tmp_path):
    collection.add(folder := put(tmp_path / "photos", {"a.png": 0, "b.png": 0, "c.png": 1}))
    (search := collection.search("s")).mark(folder / "a.png")
    os.utime(put(folder, {"a.png": 9}) / "b.png", (1, 1))
    assert search.export(tmp_path / "out", "copies", which="marked").skipped == []
    assert [path.read_bytes() for path in tmp_path.glob("out/*.png")] == [encoded(painting(0))]


def test_adding_a_zip_again_repairs_a_damaged_copy(collection, tmp_path):
    collection.add(archive := zipped(tmp_path / "a.zip", {"a.png": 0}))
    (path := photos(collection)[0].location.path).write_bytes(bytes(path.stat().st_size))
    collection.add(archive)
    assert path.read_bytes() == encoded(painting(0))


def test_threads_mark_one_external_file(paintings, tmp_path):
    path = put(tmp_path, {"outside.png": 99}) / "outside.png"
    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(lambda name: Collection.named("paintings").search(name).mark(path), "abcd")
        )
    assert [len(paintings.search(name).marks()) for name in "abcd"] == [1] * 4


@pytest.mark.parametrize("inside", [".", "index"])
def test_a_collection_among_its_photos_exports_an_edited_ones_mark(tmp_path, inside):
    collection = stored(Collection.open(tmp_path / "photos" / inside, "classic"))
    collection.add(folder := paint_folder(tmp_path / "photos", 3))
    (search := collection.search("s")).mark(folder / "001.png")
    assert collection.add(put(folder, {"001.png": 9})).added == 1
    search.export(tmp_path / "marked.csv", "csv", which="marked")
    assert "001.png" in (tmp_path / "marked.csv").read_text()


def test_folders_600_deep(collection, tmp_path):
    folder = tmp_path
    for _ in range(600):
        (folder := folder / "d").mkdir()
    put(folder, {"a.png": 0, "b.png": b""})
    assert str(collection.add(tmp_path / "d")) == "1 added, 1 skipped."


def test_a_truncated_jpeg_is_added_with_a_warning_that_is_kept(tmp_path):
    folder = put(tmp_path / "photos", {"trap.jpg": JPEG[:-30]})
    result = lcbir("index", "c", folder, "--features", "classic")
    assert "trap.jpg, but the file is cut short" in result.stderr
    (collection := Collection.named("c")).add(folder)
    assert list(collection._backend.store.skipped.read_by_source(warnings=True)) == [str(folder)]


def test_a_large_file_goes_by_its_path(collection, tmp_path, monkeypatch):
    for module in (files, skip_reasons):
        monkeypatch.setattr(module, "MAX_BYTES_IN_MEMORY", 0)
    folder = paint_folder(tmp_path / "photos", 3)
    sources = [folder / "001.png", Upload(folder / "002.png", "sent.png")]
    assert add_sources(collection, sources).added == 2
    search = collection.search("s")
    for path in folder.iterdir():
        search.mark(path)
    search.export(tmp_path / "out.zip", "copies", which="marked")
    assert zipfile.ZipFile(tmp_path / "out.zip").read("sent.png") == encoded(painting(2))


def test_patterns_long_names_and_zips_work_as_windows_needs(tmp_path, monkeypatch):
    folder = put(tmp_path / "[2019]", {"写真.png": 0, "b.png": 1, "c.gif": 2})
    lcbir("index", "c", folder / "*.png", "--features", "classic")
    collection = Collection.named("c")
    assert list_names(collection) == ["b.png", "写真.png"]

    collection.add(zipped(tmp_path / "long.zip", {f"{'x' * 240}.png": 3}))
    assert max(len(str(path)) for path in collection.directory.rglob("*.png")) < 260

    data = bytearray((tmp_path / "long.zip").read_bytes())
    data[data.index(b"PK\1\2") + 10] = 9
    (tmp_path / "large.zip").write_bytes(data)
    assert "unpack the zip" in collection.add(tmp_path / "large.zip").skipped[0][1]


def test_a_collection_among_its_photos_does_not_index_its_own_copies(tmp_path):
    collection = stored(Collection.open(tmp_path / "photos", "classic"))
    paint_folder(tmp_path / "photos", 3)
    collection.search("s").mark(put(tmp_path, {"outside.png": 9}) / "outside.png")
    assert collection.add(tmp_path / "photos").added == 3
