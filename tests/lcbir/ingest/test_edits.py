"""A file whose metadata is edited is still the photo that was marked."""

import csv
import hashlib
import io

import pytest
from PIL import Image
from PIL.ExifTags import Base

from lcbir import Collection
from tests.helpers import (
    DISC,
    dated,
    encoded,
    execute,
    marked_photos,
    painting,
    photos,
    put,
    trap_frame,
)
from tests.pictures import xmp

NAMES = [f"{number}.jpg" for number in range(7)]


def jpeg(seed, rating=None, **options):
    metadata = {"xmp": xmp(f"<xmp:Rating>{rating}</xmp:Rating>")} if rating else {}
    return encoded(painting(seed, disc=True), "JPEG", **metadata, **options)


def rate(folder, names=NAMES[:4], rating=4):
    return put(folder, {name: jpeg(int(name[0]), rating) for name in names})


def export_split(collection, out):
    """Return the split of each object in a data set, by its photo's original name."""
    collection.export_dataset(out, "yolo", val=0.4)
    rows = csv.DictReader(io.StringIO((out / "objects.csv").read_text("utf-8-sig")))
    return {row["path"]: (row["file"].split("/")[1], row["source"]) for row in rows}


@pytest.fixture
def folder(tmp_path):
    return put(tmp_path / "photos", {name: jpeg(seed) for seed, name in enumerate(NAMES)})


@pytest.fixture
def search(collection, folder):
    collection.add(folder)
    search = collection.search("discs")
    for name in NAMES:
        search.mark(folder / name, box=DISC)
    return search


def test_a_rated_photo_keeps_its_marks_objects_and_split(collection, search, folder, tmp_path):
    split = export_split(collection, tmp_path / "before")
    search.export(tmp_path / "marks.csv", "csv", which="marked")
    put(folder, {"0.jpg_original": jpeg(0)})  # as ExifTool leaves it
    for rating in (4, 5):
        report = collection.add(rate(folder, rating=rating))
        assert (report.added, report.duplicates, search.rank()) == (0, 7, [])
    assert export_split(collection, tmp_path / "after") == split
    assert search.marks()[0].image == hashlib.sha256(jpeg(0, 5)).hexdigest()
    assert collection.search("again").import_marks(tmp_path / "marks.csv").relevant == 7


def test_a_photo_that_is_renamed_and_rated_keeps_its_marks(collection, search, folder):
    (folder / "0.jpg").unlink()
    report = collection.add(rate(folder, ["0 best.jpg"]))
    assert (report.added, report.missing) == (0, 0)
    assert marked_photos(search)[0].location.path.name == "0 best.jpg"


def test_a_copy_that_was_not_rated_is_still_the_same_photo(collection, search, folder, tmp_path):
    collection.add([folder, put(tmp_path / "backup", {"0.jpg": jpeg(0)})])
    collection.add(rate(folder))
    (folder / "0.jpg").unlink()
    assert (len(collection), marked_photos(search)[0].read_original()) == (7, jpeg(0))


def test_a_rated_photo_is_known_before_the_rescan(collection, search, folder):
    rate(folder)
    assert search.tag().tagged == 7
    search.mark(folder / "0.jpg", False)
    collection.add(folder)
    assert (len(search.marks()), search.marks()[-1].relevant, search.rank()) == (7, False, [])


def test_boxes_turn_with_a_photo_whose_orientation_tag_is_changed(collection, search, folder):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    assert collection.add(put(folder, {"0.jpg": jpeg(0, exif=exif)})).added == 0
    x0, y0, x1, y1 = DISC
    assert search.marks()[0].boxes == (pytest.approx((1 - y1, x0, 1 - y0, x1)),)
    assert marked_photos(search)[0].size == (120, 160)


def test_a_rated_copy_of_a_marked_photo_is_that_photo(collection, search, folder):
    assert (collection.add(rate(folder, ["1 again.jpg"])).added, search.rank()) == (0, [])
    assert search.marks()[1].image == hashlib.sha256(jpeg(1)).hexdigest()


def test_other_pixels_or_another_date_make_another_photo(collection, search, folder):
    collection.add(put(folder, {"a.jpg": dated(painting(9), "2024:01:01 02:00:00")}))
    search.mark(folder / "a.jpg", False)
    put(folder, {"b.jpg": dated(painting(9), "2024:01:01 02:00:01")})
    next_frame = encoded(trap_frame(painting(0, disc=True), 1), "JPEG")
    assert collection.add(put(folder, {"0.jpg": next_frame})).added == 2
    assert sorted(hit.path.name for hit in search.rank()) == ["0.jpg", "b.jpg"]


@pytest.mark.parametrize("is_added_first", [True, False])
def test_a_saved_search_finds_photos_that_were_rated_since(
    search, folder, tmp_path, is_added_first
):
    search.save(tmp_path / "discs.lcbir")
    other = Collection.named("other", "classic")
    other.add(rate(folder) if is_added_first else [])
    loaded = other.load_search(tmp_path / "discs.lcbir")
    other.add(rate(folder))
    assert (loaded.summary().external, loaded.summary().unmarked, len(other)) == (0, 0, 7)


def test_two_photos_with_the_same_pixels_both_keep_their_marks_in_a_saved_search(
    collection, tmp_path
):
    collection.add(folder := put(tmp_path / "twins", {"a.jpg": jpeg(0), "b.jpg": jpeg(0, 3)}))
    for path in folder.iterdir():
        (search := collection.search("discs")).mark(path, box=DISC)
    search.save(tmp_path / "discs.lcbir")
    loaded = (other := Collection.named("other", "classic")).load_search(tmp_path / "discs.lcbir")
    other.add(folder)
    assert (loaded.summary().objects, loaded.summary().external) == (2, 0)


def test_a_removed_photo_stays_out_when_it_is_rated(collection, search, folder):
    collection.remove(folder / "0.jpg")
    assert (collection.add(rate(folder)).removed, len(collection)) == (1, 6)


@pytest.mark.parametrize(("marked_again", "has_backup"), [(0, 0), (1, 0), (0, 1)])
def test_an_upgrade_gives_marks_back_to_the_photos_that_had_lost_them(
    unpack, marked_again, has_backup
):
    directory = unpack("format-5-full")
    # What that format did with a rated file: a new image at the old one's path, with its thumbnail.
    execute(
        directory / "collection.db",
        f"""
        CREATE TEMP TABLE pair AS SELECT
            (SELECT image FROM files WHERE label LIKE '%/000-disc.png') AS old,
            (SELECT image FROM files WHERE label LIKE '%/013.png') AS new;
        DELETE FROM files WHERE image = (SELECT new FROM pair);
        UPDATE files SET image = (SELECT new FROM pair) WHERE image = (SELECT old FROM pair);
        UPDATE images SET state = 'replaced' WHERE number = (SELECT old FROM pair)
        AND NOT {has_backup};
        INSERT INTO files SELECT CAST(CAST(path AS TEXT) || '_original' AS BLOB), old,
            label || '_original', stamp FROM files, pair WHERE image = new AND {has_backup};
        UPDATE thumbnails SET jpeg = (SELECT jpeg FROM thumbnails, pair WHERE image = old)
        WHERE image = (SELECT new FROM pair);
        INSERT OR REPLACE INTO marks (search, image, relevant, boxes)
        SELECT search, new, 1, '[]' FROM marks, pair WHERE image = old AND {marked_again};
        """,
    )
    collection = Collection.open(directory)
    (photo,) = (photo for photo in photos(collection) if photo.location.path.stem == "000-disc")
    (mark,) = (mark for mark in collection.search("placed").marks() if mark.image == photo.id)
    assert (mark.relevant, len(photo.earlier_ids), bool(mark.boxes)) == (True, 1, True)
