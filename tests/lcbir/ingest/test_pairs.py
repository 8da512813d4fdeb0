"""A RAW and its JPEG are one photo."""

import os

import numpy as np

from tests.helpers import (
    encoded,
    painting,
    put,
)
from tests.lcbir.ingest.helpers import JPEG, list_names
from tests.pictures import RGB, dng


def test_a_raw_beside_its_jpeg_is_one_photo(collection, tmp_path):
    raws = {
        f"{name}.DNG": dng(np.roll(RGB, i, 0)) for i, name in enumerate(("pair", "bad", "lone"))
    }
    folder = put(tmp_path / "photos", raws | {"pair.JPG": JPEG, "bad.jpg": JPEG[:700]})
    for _ in range(2):
        report = collection.add(folder)
        assert (list_names(collection), report.paired) == (["bad.DNG", "lone.DNG", "pair.JPG"], 1)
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


def test_a_pair_stays_one_photo_however_its_halves_come_and_go(collection, tmp_path):
    collection.add(folder := put(tmp_path / "old", {"raw first.dng": dng(), "b.jpg": JPEG}))
    other = {"raw first.jpg": encoded(painting(5), "JPEG"), "b.dng": dng(np.roll(RGB, 1, 0))}
    collection.add(put(folder, other))
    collection.add(folder := folder.rename(tmp_path / "new"))
    assert list_names(collection) == ["b.jpg", "raw first.dng"]

    (folder / "b.jpg").unlink()
    assert collection.add(folder).added == 1
    collection.add(put(folder, {"b.jpg": JPEG}))
    assert list_names(collection) == ["b.jpg", "raw first.dng"]

    collection.remove(folder / "raw first.dng")
    assert [collection.add(folder).added for _ in range(2)] == [0, 0]
