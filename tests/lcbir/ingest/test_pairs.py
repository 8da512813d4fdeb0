"""A RAW and its JPEG are one photo, if they show one picture."""

import os
from datetime import datetime

import numpy as np
import pytest
from PIL import Image, ImageOps

from lcbir._ingest import pairs
from segmentation.media import show_same_picture
from tests.helpers import encoded, painting, photos, put, sample
from tests.lcbir.ingest.helpers import list_names
from tests.pictures import dng, xmp


def raw(seed):
    return dng(np.asarray(painting(seed, disc=True)))


def jpeg(seed):
    return encoded(painting(seed, disc=True), "JPEG")


def test_a_raw_beside_its_jpeg_is_one_photo(collection, tmp_path):
    raws = {f"{name}.DNG": raw(seed) for seed, name in enumerate(("pair", "bad", "lone"))}
    folder = put(tmp_path / "photos", raws | {"pair.JPG": jpeg(0), "bad.jpg": jpeg(1)[:700]})
    for _ in range(2):
        report = collection.add(folder)
        assert (list_names(collection), report.paired) == (["bad.DNG", "lone.DNG", "pair.JPG"], 1)
    # The one that may have marks stays.
    assert collection.add(put(folder, {"lone.jpg": jpeg(2)})).added == 0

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
    collection.add(folder := put(tmp_path / "old", {"raw first.dng": raw(0), "b.jpg": jpeg(1)}))
    collection.add(put(folder, {"raw first.jpg": jpeg(0), "b.dng": raw(1)}))
    collection.add(folder := folder.rename(tmp_path / "new"))
    assert list_names(collection) == ["b.jpg", "raw first.dng"]

    (folder / "b.jpg").unlink()
    assert collection.add(folder).added == 1
    collection.add(put(folder, {"b.jpg": jpeg(1)}))
    assert list_names(collection) == ["b.jpg", "raw first.dng"]

    collection.remove(folder / "raw first.dng")
    assert [collection.add(folder).added for _ in range(2)] == [0, 0]


def test_a_raw_of_another_picture_is_a_photo_of_its_own(collection, tmp_path):
    files = {"a.jpg": encoded(painting(7), "JPEG"), "a.dng": raw(0), "a.xmp": xmp("")}
    folder = put(tmp_path / "photos", files)
    for _ in range(2):
        assert (collection.add(folder).paired, list_names(collection)) == (0, ["a.dng", "a.jpg"])
    (search := collection.search("s")).mark(folder / "a.jpg")
    search.export(tmp_path / "out", "copies", which="marked")
    assert [path.name for path in (tmp_path / "out").glob("a.*")] == ["a.jpg"]
    assert search.tag().tagged == 1
    assert sorted(os.listdir(folder)) == ["a.dng", "a.jpg", "a.jpg.xmp", "a.xmp"]
    assert (folder / "a.xmp").read_bytes() == files["a.xmp"]


def test_a_rescan_compares_a_pair_again_only_if_it_has_changed(collection, tmp_path, monkeypatch):
    collection.add(folder := put(tmp_path / "photos", {"a.jpg": jpeg(0), "a.dng": raw(0)}))
    with monkeypatch.context() as patch:
        patch.delattr(pairs, "read_if_image")
        assert collection.add(folder).paired == 1
    collection.add(put(folder, {"a.jpg": encoded(painting(7), "JPEG")}))
    assert list_names(collection) == ["a.dng", "a.jpg"]


def test_the_date_in_a_raws_sidecar_is_its_pairs(collection, tmp_path):
    corrected = xmp("<exif:DateTimeOriginal>1999-01-02T03:04:05</exif:DateTimeOriginal>")
    collection.add(
        put(tmp_path / "photos", {"a.jpg": jpeg(0), "a.dng": raw(0), "a.xmp": corrected})
    )
    assert [photo.taken for photo in photos(collection)] == [datetime(1999, 1, 2, 3, 4, 5)]


@pytest.mark.parametrize("number", [13, 26, 67, 74])
def test_a_picture_is_the_same_in_grey_turned_or_cropped_by_the_camera(number):
    image = Image.open(sample(number))
    grey = image.convert("L").point(lambda level: 255 * (level / 255) ** 0.5)
    for other in (grey, image.rotate(90, expand=True), ImageOps.fit(image, (200, 200))):
        assert show_same_picture(image, other)
        assert not show_same_picture(Image.open(sample(number + 1)), other)
