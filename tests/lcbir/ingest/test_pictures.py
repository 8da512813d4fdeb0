"""Sidecars turn photos, and the objects on them."""

import numpy as np
import pytest
from PIL import Image

from lcbir import Collection
from lcbir._core.types import Object, Upload
from lcbir._ingest import add
from lcbir._storage.fingerprints import compute_fingerprint
from tests.helpers import (
    DISC,
    encoded,
    marked_photos,
    paint_folder,
    photos,
    put,
    zipped,
)
from tests.lcbir.ingest.helpers import add_sources, read_labels
from tests.pictures import RGB, STORED, difference, oriented, sidecar

SIDEWAYS = encoded(Image.fromarray(STORED[6](RGB)))


@pytest.mark.parametrize("name", ["a.png.xmp", "a.XMP"])
@pytest.mark.parametrize("way", ["folder", "file", "zip", "upload", "example"])
def test_a_sidecar_turns_its_photo_however_that_comes_in(collection, tmp_path, way, name):
    contents = {"a.png": SIDEWAYS, name: sidecar(6, as_element=name == "a.XMP")}
    folder = put(tmp_path / "photos", contents)
    sources = {
        "folder": [folder],
        "file": [folder / "a.png"],
        "zip": [zipped(tmp_path / "a.zip", contents)],
        "upload": [Upload(folder / file, file) for file in contents],
    }
    assert add_sources(collection, sources.get(way, [])).skipped == []
    (search := collection.search("s")).mark(folder / "a.png")
    collection.redescribe()
    (photo,) = marked_photos(search)
    assert (photo.size, difference(photo.read_picture(), RGB)) == ((160, 120), 0)
    (copy,) = marked_photos(search.copy_to(Collection.named("other", "classic")))
    assert difference(copy.read_picture(), RGB) < 4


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
    assert np.subtract(*read_labels(collection, marked_photos(search)[0]).shape) < 0

    (other := Collection.named("other", "classic")).add(put(tmp_path / "bare", {"a.png": SIDEWAYS}))
    assert search.copy_to(other).marks()[0].boxes == (pytest.approx(box),)
    collection.add(tmp_path / "bare")
    assert search.marks()[0].boxes == (DISC,)
    (folder / "a.png.xmp").unlink()
    collection.add(folder)
    assert search.marks()[0].boxes == (pytest.approx(box),)


def test_a_sidecar_that_repeats_the_files_orientation_costs_no_extraction(
    collection, tmp_path, monkeypatch
):
    collection.add(folder := put(tmp_path / "photos", {"a.jpg": oriented(RGB, 6, "JPEG")}))
    monkeypatch.setattr(add, "extract_features", print)
    report = collection.add(put(folder, {"a.jpg.xmp": sidecar(6)}))
    assert (str(report), photos(collection)[0].size) == (
        "0 added, 1 already there, 1 sidecar.",
        (160, 120),
    )


def test_a_turned_photo_has_its_new_fingerprint_at_once(collection, tmp_path):
    folder = put(tmp_path / "photos", {"a.png": SIDEWAYS})
    collection.add(folder)
    store = collection._backend.store
    upright = compute_fingerprint(Image.fromarray(RGB))
    assert store.fingerprints.read(np.array([1])).tobytes() != upright
    collection.add(put(folder, {"a.png.xmp": sidecar(6)}))
    assert store.database.fetch_column("SELECT pixels FROM fingerprints") == [upright]
    assert store.fingerprints.read(np.array([1])).tobytes() == upright
