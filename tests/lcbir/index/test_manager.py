"""Which index a search gets while another is rebuilt, and what happens when that fails."""

import errno
import subprocess
import sys
import threading

import pytest

from lcbir import Collection
from lcbir._core.errors import DamagedFeaturesError
from lcbir._core.progress import no_progress
from lcbir._index import builder, index_store
from lcbir._index.index_files import IndexFiles
from lcbir._index.projection import Projection
from tests.helpers import discs, execute, paint_folder, wait_until
from tests.lcbir.index.helpers import (
    assert_ranks_as_without_caches,
    list_cache_folders,
    rank_with_new_index,
)

ENDS_DURING_A_REBUILD = """
import sys, threading, lcbir
from lcbir._index import builder

has_begun = threading.Event()
read_run = builder._read_run

def read_run_after_the_program_ends(*arguments):
    has_begun.set()
    threading.main_thread().join()
    return read_run(*arguments)

builder.SERVING_IMAGES = 20
builder._read_run = read_run_after_the_program_ends
lcbir.Collection.open(sys.argv[1]).search("discs").rank()
assert has_begun.wait(60)
"""
DAMAGE_ONE_IMAGE = "UPDATE descriptors SET regions = x'' WHERE image = 20"


@pytest.fixture
def search(paintings, painted, monkeypatch):
    """A search that has been ranked, in a collection that an outgrown index may serve."""
    monkeypatch.setattr(builder, "SERVING_IMAGES", 20)
    search = discs(paintings, painted)
    search.rank()
    return search


@pytest.fixture
def may_fit(search, monkeypatch):
    """An event that every fit of a projection waits for."""
    event = threading.Event()
    fit = Projection.fit
    monkeypatch.setattr(Projection, "fit", lambda *arguments: event.wait(60) and fit(*arguments))
    yield event
    event.set()


def get_rebuild_job(collection):
    (rebuild,) = collection._backend.indexes._rebuilds.values()
    return rebuild.job


def count_sample(search):
    return len(search._backend.rank().index.projection.sample)


def fill_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_outgrown_index_serves_while_the_next_is_built(paintings, search, may_fit, tmp_path):
    paintings.add(paint_folder(tmp_path / "more", 12, first=100))
    reopened = Collection.named("paintings")
    for collection in (paintings, reopened):
        hits = collection.search("discs").rank(limit=None)
        assert len(hits) == 42 - len(search.marks())
        assert all("disc" in hit.path.name for hit in hits[:10])
    assert count_sample(search) == 30
    may_fit.set()
    wait_until(lambda: count_sample(search) == 42)
    for collection in (paintings, reopened):
        collection._backend.indexes.release()
    assert hits[0].mask().any()
    assert list_cache_folders(paintings) == ["appearance.index"]
    assert_ranks_as_without_caches(paintings, search)


def test_a_rebuild_ends_with_its_collection(paintings, painted, search, may_fit):
    paintings.remove(painted / "029.png")
    search.rank()
    threading.Timer(0.2, may_fit.set).start()
    paintings.delete()
    assert not paintings.directory.exists()


@pytest.mark.slow
def test_a_program_that_ends_during_a_rebuild_ends_quietly(paintings, painted, search):
    paintings.remove(painted / "029.png")
    command = [sys.executable, "-c", ENDS_DURING_A_REBUILD, paintings.directory]
    result = subprocess.run(command, capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_rebuild_leaves_nothing_where_another_deleted_the_collection(
    paintings, painted, search, may_fit, caplog
):
    paintings.remove(painted / "029.png")
    search.rank()
    job = get_rebuild_job(paintings)
    wait_until(lambda: job.total)
    Collection.open(paintings.directory).delete()
    may_fit.set()
    assert job.ended.wait(60)
    assert not paintings.directory.exists()
    assert not caplog.text


def test_a_failed_rebuild_is_logged_and_the_old_index_serves(
    paintings, painted, search, monkeypatch, caplog
):
    monkeypatch.setattr(IndexFiles, "take_over", fill_disk)
    paintings.remove(painted / "029.png")
    hits = search.rank()
    wait_until(lambda: "The old search index stays in use" in caplog.text)
    assert search.rank() == hits


def test_damaged_features_reach_the_caller(paintings):
    execute(paintings.directory / "collection.db", DAMAGE_ONE_IMAGE)
    indexes = paintings._backend.indexes
    with pytest.raises(DamagedFeaturesError):
        indexes.get(None, no_progress)
    with pytest.raises(DamagedFeaturesError):
        indexes.prepare(no_progress)


def test_a_rebuild_that_met_damaged_features_is_retried_after_the_repair(
    paintings, painted, search, caplog
):
    indexes = paintings._backend.indexes
    paintings.remove(painted / "029.png")
    # Damage on a disk fires no trigger, so the index in use still counts as up to date.
    store = paintings._backend.store
    triggers = store.database.fetch_rows(
        "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'descriptors'"
    )
    drop = [f"DROP TRIGGER {name}" for name, _ in triggers]
    restore = [sql for _, sql in triggers]
    execute(paintings.directory / "collection.db", ";".join([*drop, DAMAGE_ONE_IMAGE, *restore]))

    indexes.get(None, no_progress)
    failed_job = get_rebuild_job(paintings)
    assert failed_job.ended.wait(60)
    assert "The old search index stays in use. A photo's stored regions are damaged" in caplog.text
    indexes.get(None, no_progress)
    assert get_rebuild_job(paintings) is failed_job

    with pytest.warns(UserWarning, match="its stored regions were damaged"):
        search.rank()
    wait_until(lambda: count_sample(search) == 29)


def test_a_collection_on_a_full_disk_is_searched_from_a_temporary_folder(
    paintings, search, monkeypatch
):
    def write_elsewhere(files, suffix, save):
        is_full = files.folder.is_relative_to(paintings.directory)
        return write(files, suffix, fill_disk if is_full else save)

    hits = rank_with_new_index(paintings, search)
    paintings._backend.indexes.delete()
    write = IndexFiles.write
    monkeypatch.setattr(IndexFiles, "write", write_elsewhere)
    assert search.rank() == hits
    assert list(paintings.directory.glob("cache/*/*")) == []


def test_an_up_to_date_index_on_a_read_only_disk_is_used_as_it_is(search, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(index_store, "hold_lock", refuse)
    reopened = Collection.named("paintings")
    reopened.prepare()
    assert reopened.search("discs").rank() == search.rank()


def test_marks_use_the_index_without_words_until_the_fused_one_is_built(
    indexed, painted, monkeypatch
):
    monkeypatch.setattr(builder, "SERVING_IMAGES", 20)
    collection = indexed("deep paintings for the index", "deep", painted)
    collection.index_words()
    indexes = collection._backend.indexes
    assert indexes.get(None, no_progress).projection.fusion is None
    wait_until(lambda: indexes.get(None, no_progress).projection.fusion)
    collection.prepare()
    assert list_cache_folders(collection) == ["content+words.index"]
