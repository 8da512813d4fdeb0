"""Scans pass over other programs' private folders, and over lcbir's own exports."""

import shutil

import pytest

from lcbir._exchange.export import list_formats
from lcbir._ingest import scan
from tests.clips import paint_clip
from tests.helpers import DISC, paint_folder, put, zipped
from tests.lcbir.ingest.helpers import list_names

WANTED = [
    "CaptureOne/a.png",
    "P.photoslibrary/originals/B/b.png",
    "L.lrlibrary/f3/originals/2020/c.png",
]
PRIVATE = [
    "P.photoslibrary/resources/derivatives/masters/B/d.png",
    "Catalog Previews.lrdata/0/e.png",
    "L.lrlibrary/f3/proxies/f.png",
    "#snapshot/GMT+01-2024.05.01/g.png",
    "@Recycle/h.png",
    "~snapshot/hourly.0/i.png",
]
LIBRARY = {name: seed for seed, name in enumerate(WANTED + PRIVATE)}


@pytest.mark.parametrize("pack", [put, zipped])
def test_only_the_originals_of_a_library_are_indexed(collection, tmp_path, pack):
    collection.add(pack(tmp_path / ("Pictures" if pack is put else "Pictures.zip"), LIBRARY))
    assert list_names(collection) == ["a.png", "b.png", "c.png"]


def test_a_library_or_a_bin_may_be_added_by_itself(collection, tmp_path):
    folder = put(tmp_path / "Pictures", LIBRARY)
    collection.add([folder / "P.photoslibrary", folder / "@Recycle"])
    assert list_names(collection) == ["b.png", "h.png"]
    collection.add(folder)
    assert list_names(collection) == ["a.png", "b.png", "c.png", "h.png"]


def test_a_rescan_drops_previews_that_were_indexed_unless_they_have_marks(
    collection, tmp_path, monkeypatch
):
    with monkeypatch.context() as earlier:
        earlier.setattr(scan, "is_library_data", lambda parts: False)
        collection.add(folder := put(tmp_path / "Pictures", LIBRARY))
    collection.search("s").mark(folder / PRIVATE[0])
    assert "f.png" in list_names(collection)
    collection.add(put(folder, {".hidden/j.png": 20}) / ".hidden" / "j.png")
    assert collection.add(folder).dropped == 1
    assert list_names(collection) == ["a.png", "b.png", "c.png", "d.png", "j.png"]


@pytest.mark.parametrize(
    "name", [name for name, each in list_formats().items() if each.kind != "file"]
)
def test_an_export_into_the_photo_folder_does_not_come_back(collection, tmp_path, name):
    clip = paint_clip((folder := paint_folder(tmp_path / "photos", 3)) / "a.mp4", "o")
    collection.add(folder)
    marked = clip if name == "clips" else folder / "000-disc.png"
    (search := collection.search("discs")).mark(marked, box=DISC)
    search.export(folder / "out", name, which="marked")
    report = collection.add(folder)
    assert (report.added, report.duplicates, report.exports) == (0, 4, [str(folder / "out")])
    report = collection.add(shutil.make_archive(tmp_path / "all", "zip", folder))
    assert (report.added, report.duplicates, report.exports) == (0, 4, ["all.zip/out"])
    report = collection.add(folder / "out")
    assert report.added + report.duplicates == 1


def test_a_table_of_the_users_own_makes_no_export(collection, tmp_path):
    files = {"set/objects.csv": b"file,label,x0,y0,x1,y1\n", "set/a.png": 0}
    assert collection.add(put(tmp_path / "photos", files)).added == 1
