"""Removing photos, folders and collections."""

import json
import shutil

import pytest

from lcbir import Collection, LcbirError
from tests.helpers import (
    DISC,
    discs,
    exported_rows,
    find_photo,
    lcbir,
    paint_folder,
    painting,
    photos,
    stored,
    zipped,
)


@pytest.fixture
def folder(tmp_path):
    paint_folder(tmp_path / "photos" / "trip", 4, first=12)
    return paint_folder(tmp_path / "photos", 12)


@pytest.fixture
def collection(folder):
    collection = Collection.named("c", "classic")
    collection.add(folder)
    return collection


def list_copies(collection):
    return sorted(path.name for path in collection.directory.glob("originals/*/*/*"))


def test_removed_photos_leave_rankings_and_exports_but_their_marks_still_count(
    collection, folder, tmp_path
):
    search, files = collection.search("s"), sorted(folder.rglob("*"))
    search.mark(folder / "000-disc.png", box=DISC)
    best = search.rank()[0]
    assert collection.remove([folder / "000-disc.png", best]) == 2
    hits = search.rank(limit=None)
    assert (len(collection), len(hits), len(search.marks())) == (14, 14, 1)
    assert ["disc" in hit.path.name for hit in hits[:5]] == [True] * 4 + [False]
    for which, count in (("marked", 0), ("top", 14)):
        search.export(tmp_path / "out.json", "json", which=which, overwrite=True)
        assert len(json.loads((tmp_path / "out.json").read_text())) == count
    assert sorted(folder.rglob("*")) == files


def test_a_rescan_leaves_out_what_was_removed_until_it_is_named(collection, folder):
    collection.search("s").mark(folder / "000-disc.png")
    assert collection.remove(folder / "000-disc.png", folder=folder / "trip") == 5
    report = collection.add(collection.sources)
    assert (report.added, report.removed, len(collection)) == (0, 2, 11)
    assert collection.add([folder / "000-disc.png", folder / "trip"]).added == 5
    assert (collection.add(folder).removed, len(collection.search("s").rank())) == (0, 15)


def test_a_removed_photo_is_known_by_its_content_and_not_its_name(collection, folder):
    collection.remove(folder / "001.png")
    (folder / "001.png").rename(folder / "renamed.png")
    painting(77).save(folder / "001.png")
    report, names = (
        collection.add(folder),
        {photo.location.path.name for photo in photos(collection)},
    )
    assert (report.added, report.removed) == (1, 1)
    assert names & {"001.png", "renamed.png"} == {"001.png"}


def test_a_folder_that_was_moved_is_removed_by_its_new_name(collection, folder, tmp_path):
    collection.add(moved := (folder / "trip").rename(tmp_path / "moved"))
    assert collection.remove(folder=moved) == 4


def test_what_a_removed_file_held_earlier_leaves_exports_too(collection, folder):
    (search := collection.search("s")).mark(folder / "001.png", False)
    painting(77).save(folder / "001.png")
    collection.add(folder)
    collection.remove(folder / "001.png")
    assert exported_rows(search, folder.parent) == []


def test_a_hit_outlives_an_edit_of_its_file(collection, folder):
    search = discs(collection, folder)
    hit = search.rank()[0]
    painting(77).save(hit.path)
    collection.add(folder)
    search.mark(hit)
    assert hit.box == pytest.approx(DISC, abs=0.1)


def test_a_removed_source_is_forgotten_but_a_photo_also_kept_elsewhere_stays(
    collection, folder, tmp_path
):
    (other := tmp_path / "photos too").mkdir()
    shutil.copy(folder / "001.png", other)
    collection.add(other)
    collection.remove(folder / "002.png")
    assert collection.remove(folder=folder) == 14
    assert collection.sources == [other]
    assert [photo.location.path for photo in photos(collection)] == [other / "001.png"]
    assert collection.add(folder).added == 14


def test_missing_photos_are_removed_and_may_return(collection, folder, tmp_path):
    shutil.move(folder / "trip", tmp_path / "away")
    assert "4 removed" in lcbir("remove", "c", "--missing").stderr
    shutil.move(tmp_path / "away", folder / "trip")
    assert collection.add(folder).added == 4


def test_undo_never_marks_a_photo_that_came_later(collection, folder, tmp_path):
    search, last = collection.search("s"), folder / "trip" / "015-disc.png"
    unneeded = find_photo(collection, folder / "trip" / "014.png")
    search.mark(last)
    marks = search.marks()
    search.unmark(last)
    collection.remove([last, unneeded.id])
    collection.add(paint_folder(tmp_path / "later", 2, first=100))
    assert search.undo()
    assert [mark.image for mark in search.marks()] == [marks[0].image]
    search.delete()
    collection.remove(folder=tmp_path / "later")
    collection.add(paint_folder(tmp_path / "latest", 1, first=200))
    assert max(photo.number for photo in photos(collection)) == 19


def test_copies_are_deleted_when_nothing_needs_them(collection, tmp_path):
    collection.add(zipped(tmp_path / "more.zip", {"a.png": 50, "b.png": 51, "in/c.png": 52}))
    painting(99, disc=True).save(tmp_path / "outside.png")
    first, second = collection.search("first"), collection.search("second")
    first.mark(next(photo.id for photo in photos(collection) if "a.png" in photo.location.label))
    for search in (first, second):
        search.mark(tmp_path / "outside.png")
    assert collection.remove(folder=tmp_path / "more.zip") == 3
    assert list_copies(collection) == ["a.png", "outside.png"]
    first.delete()
    assert list_copies(collection) == ["outside.png"]
    second.delete()
    assert not (collection.directory / "originals").exists()
    for table in ("images", "thumbnails", "regions", "descriptors"):
        assert collection._backend.store.database.fetch_value(f"SELECT count(*) FROM {table}") == 16


def test_a_mistake_removes_nothing(collection, folder):
    with pytest.raises(LcbirError, match="check the folder"):
        collection.remove(folder / "001.png", folder=folder / "tri")
    with pytest.raises(LcbirError, match="--folder"):
        collection.remove(folder)
    with pytest.raises(LcbirError, match="True or False"):
        collection.remove(missing="no")
    assert len(collection) == 16


def test_a_marked_photo_that_was_edited_leaves_exports_with_its_folder(
    collection, folder, tmp_path
):
    search = discs(collection, folder)
    search.mark(folder / "trip" / "013.png", False)
    painting(77).save(folder / "trip" / "013.png")
    collection.add(folder)
    assert len(exported_rows(search, tmp_path)) == 5
    collection.remove(folder=folder / "trip")
    assert (len(exported_rows(search, tmp_path)), len(search.marks())) == (4, 5)


def test_deleting_a_collection_spares_the_users_files_beside_it(tmp_path):
    collection = stored(Collection.open(directory := tmp_path / "mine", "classic"))
    own_files = set(directory.iterdir())
    users_folders = [
        paint_folder(directory / name, 1, first=i) for i, name in enumerate(("originals", "cache"))
    ]
    (directory / "poetry.lock").touch()
    before = sorted(set(directory.rglob("*")) - own_files)
    collection.add([*users_folders, zipped(tmp_path / "a.zip", {"a.png": 50})])
    collection.remove(folder=users_folders[0])
    collection.prepare()
    collection.delete()
    assert sorted(directory.rglob("*")) == before
    with pytest.raises(LcbirError, match="has been deleted"):
        len(collection)
