"""What an old collection lacks, or had wrong, is put right as its files can be read."""

import os

import numpy as np
import pytest

from lcbir import Collection
from lcbir._core.errors import ModelError, UnwritableError
from lcbir._core.files import hash_content, make_file_signature
from lcbir._ingest import maintenance
from lcbir._storage import connections
from lcbir._storage.fingerprints import compute_fingerprint
from lcbir._storage.migrations.misread_images import infer_stored_orientation
from tests.helpers import encoded, execute, marked_photos, painting, photos
from tests.pictures import difference, tiff

# The box that the fixture has around its first painting's disc.
BOX = X0, Y0, X1, Y1 = (0.55, 0.15, 0.95, 0.65)
# Where the box is, and the picture's size, once the painting is turned by each orientation.
TURNED = {
    1: (BOX, (160, 120)),
    3: ((1 - X1, 1 - Y1, 1 - X0, 1 - Y0), (160, 120)),
    6: ((1 - Y1, X0, 1 - Y0, X1), (120, 160)),
}
STORED_PIXELS = np.asarray(painting(0, disc=True))


def count_rows(collection, table):
    return collection._backend.store.database.fetch_value(f"SELECT count(*) FROM {table}")


def find_disc(search):
    """Return the photo that has a box, and the box."""
    ((photo, box),) = (
        (photo, mark.boxes[0])
        for photo, mark in zip(marked_photos(search), search.marks(), strict=True)
        if mark.boxes and not photo.external
    )
    return photo, box


@pytest.fixture
def with_misread_tiff(unpack):
    """Make a collection in format 1 whose boxed painting is a TIFF with an ignored orientation."""

    def make(orientation):
        directory = unpack("format-1-history")
        (directory / "photos" / "000-disc.png").unlink()
        path = directory / "photos" / "000-disc.TIF"
        path.write_bytes(tiff(STORED_PIXELS, [(274, "H", 1, orientation)]))
        execute(
            directory / "collection.db",
            f"""
            UPDATE images SET id = '{hash_content(path)}' WHERE label LIKE '%000-disc.png';
            UPDATE files SET path = CAST('photos/{path.name}' AS BLOB), label = '{path}',
                stamp = '{make_file_signature(path.stat())}' WHERE label LIKE '%000-disc.png';
            """,
        )
        return Collection.open(directory)

    return make


def test_dates_and_fingerprints_are_stored_before_the_first_ranking(unpack):
    collection = Collection.open(unpack("format-1"))
    store = collection._backend.store
    indexed = store.images.list_indexed()
    assert store.images.count_unread_dates() == len(indexed)
    unstored = store.fingerprints.read(indexed)
    assert count_rows(collection, "fingerprints") == 0

    collection.search("discs").rank()
    assert store.images.count_unread_dates() == 0
    assert count_rows(collection, "missing_fingerprints") == 0
    assert count_rows(collection, "fingerprints") == count_rows(collection, "images")
    reopened = Collection.open(collection.directory)._backend.store
    np.testing.assert_array_equal(reopened.fingerprints.read(indexed), unstored)


def test_a_damaged_thumbnail_stops_no_ranking(unpack):
    directory = unpack("format-1")
    execute(directory / "collection.db", "UPDATE thumbnails SET jpeg = x'00' WHERE image = 2")
    collection = Collection.open(directory)
    assert collection.search("discs").rank()
    assert count_rows(collection, "missing_fingerprints") == 0


@pytest.mark.parametrize("first_use", ["rank", "rescan", "redescribe"])
@pytest.mark.parametrize("orientation", TURNED)
def test_a_tiff_whose_orientation_was_once_ignored_is_turned_with_its_box(
    with_misread_tiff, orientation, first_use
):
    collection = with_misread_tiff(orientation)
    search = collection.search("discs")
    assert find_disc(search)[0].read_picture().size == (160, 120)
    uses = {
        "rank": search.rank,
        "rescan": lambda: collection.add(collection.sources),
        "redescribe": collection.redescribe,
    }
    expected_box, expected_size = TURNED[orientation]
    for use in (uses[first_use], *uses.values()):
        use()
        photo, box = find_disc(search)
        assert (box, photo.size) == (pytest.approx(expected_box), expected_size)
    assert count_rows(collection, "suspect_images") == 0
    if orientation != 1:
        fingerprint = collection._backend.store.fingerprints.read(np.array([photo.number]))
        assert fingerprint.tobytes() == compute_fingerprint(photo.read_picture())


def test_a_misread_tiff_waits_for_its_drive(with_misread_tiff, tmp_path):
    collection = with_misread_tiff(6)
    search = collection.search("discs")
    (collection.directory / "photos").rename(tmp_path / "away")
    search.rank()
    assert find_disc(search)[1] == BOX

    (tmp_path / "away").rename(collection.directory / "photos")
    os.utime(collection.directory / "photos" / "000-disc.TIF", (1, 1))  # as a copy would have
    collection.add(collection.sources)
    assert find_disc(search)[1] == pytest.approx(TURNED[6][0])


def test_a_misread_tiff_waits_for_its_model(with_misread_tiff, monkeypatch):
    def fail(*_, **__):
        raise ModelError("The model could not be downloaded.")

    collection = with_misread_tiff(6)
    monkeypatch.setattr(maintenance, "extract_features", fail)
    assert collection.search("discs").rank()
    assert count_rows(collection, "suspect_images") == 1


def test_an_old_collection_is_searched_on_a_read_only_disk(with_misread_tiff, monkeypatch):
    def refuse(path):
        raise UnwritableError("The disk is read-only.")

    monkeypatch.setattr(connections, "open_for_writing", refuse)
    collection = with_misread_tiff(6)
    before = (collection.directory / "collection.db").read_bytes()
    search = collection.search("discs")
    assert len(search.rank()) == 6 < len(photos(collection))
    photo, box = find_disc(search)
    assert (box, difference(photo.read_picture(), STORED_PIXELS)) == (BOX, 0)
    assert (collection.directory / "collection.db").read_bytes() == before


def test_a_picture_that_was_turned_by_both_its_tag_and_its_sidecar_is_told_apart():
    upright = painting(0, disc=True)
    twice = encoded(upright.rotate(-90, expand=True), "JPEG")
    assert infer_stored_orientation(twice, 6, 6, encoded(upright, "JPEG"), 6) == 3
    assert (
        infer_stored_orientation(encoded(upright, "JPEG"), 6, 6, encoded(upright, "JPEG"), 6) == 6
    )
