"""Opening, updating, rebuilding and deleting a stored index."""

import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from lcbir import Collection
from lcbir._core.progress import no_progress
from lcbir._index import builder, index_files, ivf_pq
from lcbir._index.projection import Projection
from tests.helpers import StoppedError, paint_folder, put, stop_at
from tests.lcbir.index.helpers import (
    APPEARANCE,
    list_cache_files,
    list_cache_folders,
    make_index_store,
)


def read_tree(folder):
    """Return when each file and folder last changed, leaving out the database."""
    paths = [path for path in folder.rglob("*") if not path.name.startswith("collection.db")]
    return {path: path.stat().st_mtime_ns for path in paths}


def test_opening_writes_nothing_whatever_state_the_index_is_in(paintings, painted):
    def open_index():
        before = read_tree(paintings.directory)
        opened = make_index_store(paintings).open(APPEARANCE)
        assert read_tree(paintings.directory) == before
        return opened

    for lock in paintings.directory.glob("*.lock"):
        lock.unlink()
    assert len(open_index().index) == 30
    paintings.remove(painted / "029.png")
    assert open_index() is None
    shutil.rmtree(paintings.directory / "cache")
    assert open_index() is None


def test_an_update_keeps_the_projection_and_a_rebuild_fits_another(
    paintings, tmp_path, monkeypatch
):
    monkeypatch.setattr(builder, "SERVING_IMAGES", 20)
    paintings.add(paint_folder(tmp_path / "more", 3, first=100))
    index_store = make_index_store(paintings)
    for opened in (index_store.update(APPEARANCE, no_progress), index_store.open(APPEARANCE)):
        assert (len(opened.index), len(opened.index.sample), opened.is_outgrown) == (33, 30, True)
    for opened in (index_store.rebuild(APPEARANCE, no_progress), index_store.open(APPEARANCE)):
        assert (len(opened.index), len(opened.index.sample), opened.is_outgrown) == (33, 33, False)
    files = list_cache_files(paintings)
    index_store.rebuild(APPEARANCE, no_progress)
    assert list_cache_files(paintings) == files


def test_an_update_declines_an_index_that_is_missing_or_of_little_use(paintings, painted):
    paintings.remove(painted / "029.png")
    index_store = make_index_store(paintings)
    assert index_store.update(APPEARANCE, no_progress) is None
    index_store.delete_all()
    assert index_store.update(APPEARANCE, no_progress) is None


def test_the_large_files_of_a_copy_are_verified_once(large, paintings, monkeypatch):
    paintings.prepare()
    files = list_cache_files(paintings)
    for path in files:
        os.utime(path, (0, 0))
    assert make_index_store(paintings).update(APPEARANCE, no_progress)

    def compute_checksum(path):
        assert path.stat().st_size <= index_files.SMALL_BYTES
        return original(path)

    original = index_files._compute_checksum
    monkeypatch.setattr(index_files, "_compute_checksum", compute_checksum)
    assert make_index_store(paintings).open(APPEARANCE)
    assert list_cache_files(paintings) == files


def test_an_unfinished_ivf_pq_index_is_not_opened_but_completed(paintings, monkeypatch):
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(ivf_pq, "PART_REGIONS", 200)
    index_store = make_index_store(paintings)
    with pytest.raises(StoppedError):
        index_store.update(APPEARANCE, stop_at(200, ivf_pq.STAGE))
    assert index_store.open(APPEARANCE) is None
    index = index_store.update(APPEARANCE, no_progress).index
    assert len(index.ivf_pq) == len(index.segments[0].regions) > 200
    assert index_store.open(APPEARANCE).index.ivf_pq == index.ivf_pq  # the same objects


@pytest.mark.parametrize("operation", ["update", "rebuild"])
def test_work_that_ends_before_any_rename_leaves_a_usable_index(
    paintings, tmp_path, monkeypatch, operation
):
    """Files appear and move only by a rename, so these are the states that a kill can leave."""

    def replace_until_stopped(path, target):
        if next(renames) == stop:
            raise StoppedError
        return replace(path, target)

    monkeypatch.setattr(builder, "SERVING_IMAGES", 20)
    paintings.add(paint_folder(tmp_path / "more", 2, first=100))
    cache = paintings.directory / "cache"
    shutil.copytree(cache, tmp_path / "before")
    projection = make_index_store(paintings).rebuild(APPEARANCE, no_progress).index.projection
    monkeypatch.setattr(Projection, "fit", lambda *_: projection)  # which saves time
    replace = Path.replace
    for stop in itertools.count():
        shutil.rmtree(cache)
        shutil.copytree(tmp_path / "before", cache)
        renames = itertools.count()
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace_until_stopped)
            try:
                getattr(make_index_store(paintings), operation)(APPEARANCE, no_progress)
            except StoppedError:
                pass
            else:
                break
        index = make_index_store(paintings).update(APPEARANCE, no_progress).index
        assert index.has(np.arange(1, 33)).all(), stop
    assert stop >= 4


def test_an_update_waits_for_another_process_and_opening_does_not(paintings):
    index_store = make_index_store(paintings)
    with FileLock(paintings.directory / "cache.lock"):
        assert index_store.open(APPEARANCE)
        with pytest.raises(StoppedError):
            index_store.update(APPEARANCE, stop_at(0, builder.STAGE))


def test_deleting_other_kinds_spares_a_rebuild_that_is_running(large, paintings):
    def delete_meanwhile(stage, done, total):
        if (stage, done) == (builder.STAGE, 20):
            make_index_store(paintings).delete_others([])
            folders_meanwhile.extend(list_cache_folders(paintings))

    folders_meanwhile = []
    opened = make_index_store(paintings).rebuild(APPEARANCE, delete_meanwhile)
    assert folders_meanwhile == ["appearance.next-index"]
    assert len(opened.index) == 30


def test_deleting_other_kinds_clears_an_abandoned_rebuild(large, paintings):
    index_store = make_index_store(paintings)
    with pytest.raises(StoppedError):
        index_store.rebuild(APPEARANCE, stop_at(20, builder.STAGE))
    index_store.delete_others([APPEARANCE])
    assert list_cache_folders(paintings) == ["appearance.index", "appearance.next-index"]
    index_store.delete_others([])
    assert list_cache_folders(paintings) == []


@pytest.mark.parametrize(
    ("action", "indexes"), [(Collection.prepare, ["appearance.index"]), (Collection.delete, [])]
)
def test_earlier_releases_caches_go_and_a_users_files_stay(paintings, action, indexes):
    old_caches = [
        "content-1.json",
        "appearance-1.part",
        f"appearance-{'0' * 32}/regions",
        "appearance.shelf/manifest",
        "next-content+words.shelf/manifest",
    ]
    users_files = ["book.index", "book.shelf", "content-2.json", "notes.txt"]
    paintings._backend.indexes.delete()
    put(paintings.directory / "cache", dict.fromkeys(old_caches + users_files, b"{}"))
    action(paintings)
    assert list_cache_folders(paintings) == indexes + users_files
