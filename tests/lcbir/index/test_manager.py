"""A ranking depends on the database alone, whatever has become of the caches."""

import errno
import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest

from lcbir import Collection, LcbirError
from lcbir._core.progress import no_progress
from lcbir._index import builder, index_files
from lcbir._index.projection import Projection
from lcbir._storage import images
from tests.helpers import StoppedError, discs, execute, paint_folder, painting, stop_at, wait_until


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """Have 30 images take the paths of a large collection too."""
    if request.param == "large":
        monkeypatch.setattr(images, "SMALL", 10)
        monkeypatch.setattr(images, "SAMPLE_IMAGES", 12)
        monkeypatch.setattr(index_files, "SMALL_BYTES", 1000)
        for name, value in {"EXACT": 10, "STEP": 4, "RUN": 4, "SEGMENT": 16}.items():
            monkeypatch.setattr(builder, f"{name}_IMAGES", value)
    return request.param


def cache_files(collection):
    return sorted(collection.directory.glob("cache/*/*"))


def assert_as_without_caches(collection, search):
    hits = search.rank(limit=None)
    assert Collection.open(collection.directory).search(search.name).rank(limit=None) == hits
    shutil.rmtree(collection.directory / "cache")
    fresh = Collection.open(collection.directory).search(search.name).rank(limit=None)
    scores = {hit.id: hit.score for hit in hits}
    assert {hit.id: hit.score for hit in fresh} == pytest.approx(scores, abs=2e-3)


def test_replacing_adding_and_removing_photos(size, tmp_path):
    folder, collection = paint_folder(tmp_path / "photos", 30), Collection.named("c", "classic")
    collection.add(folder)
    search = discs(collection, folder)
    search.rank()
    for i in (10, 11, 13, 14, 16):
        painting(100 + i, disc=True).save(folder / f"{i:03}.png")
    for change in (
        lambda: collection.add(folder),
        lambda: collection.add(paint_folder(folder, 2, first=30)),
        lambda: collection.remove(folder / "009-disc.png"),
    ):
        assert change()
        assert_as_without_caches(collection, search)


def test_changed_descriptors_change_the_ranking(size, paintings, painted):
    search = discs(paintings, painted)
    best, *_, worst = search.rank(limit=None)
    for table, columns in (("regions", "count, labels"), ("descriptors", "regions")):
        others = f"SELECT {columns} FROM {table} WHERE image = {worst._photo.number}"
        execute(
            paintings.directory / "collection.db",
            f"UPDATE {table} SET ({columns}) = ({others}) WHERE image = {best._photo.number}",
        )
    assert best.id not in [hit.id for hit in search.rank(limit=6)]
    assert_as_without_caches(paintings, search)


def test_a_half_done_layer_is_searchable(size, paintings, painted):
    search, store = discs(paintings, painted), paintings._backend.store
    search.rank()
    execute(paintings.directory / "collection.db", "DELETE FROM descriptors WHERE image > 15")
    assert store.descriptors.pending(store.feature_versions.current(), "appearance") == list(
        range(16, 31)
    )
    hits = search.rank()
    assert len(hits) == 11
    assert {hit.path.name for hit in hits[:2]} == {"009-disc.png", "012-disc.png"}
    assert_as_without_caches(paintings, search)


def test_a_restored_backup_does_not_use_later_caches(size, paintings, painted, tmp_path):
    discs(paintings, painted)
    database = paintings.directory / "collection.db"
    execute(database, f"VACUUM INTO '{tmp_path / 'backup.db'}'")
    paintings.add(paint_folder(tmp_path / "lost", 1, first=99))
    paintings.prepare()
    paintings._backend.store.database.close()
    shutil.copy(tmp_path / "backup.db", database)
    restored = Collection.named("paintings")
    restored.add(paint_folder(tmp_path / "other", 1, first=100))
    assert_as_without_caches(restored, restored.search("discs"))


@pytest.mark.parametrize("damage", [None, lambda data: data[:9], lambda data: data[::-1]])
def test_a_damaged_file_is_rebuilt(paintings, painted, damage):
    expected = discs(paintings, painted).rank()
    for i in range(3):
        path = sorted(cache_files(paintings), key=os.path.getsize)[i]
        data = path.read_bytes()
        path.unlink()
        if damage:
            path.write_bytes(damage(data))
        assert Collection.named("paintings").search("discs").rank() == expected


def test_any_change_to_the_manifest_means_a_rebuild(paintings):
    (manifest,) = paintings.directory.glob("cache/*/manifest")
    data = manifest.read_bytes()
    assert index_files.IndexFiles(manifest.parent).notes
    flipped = (data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :] for i in range(len(data)))
    for damaged in (b"", b"{}", b"[]", b"null", *flipped):
        manifest.write_bytes(damaged)
        assert not index_files.IndexFiles(manifest.parent).notes


def test_truncating_a_mapped_file_kills_nothing(paintings, painted, monkeypatch):
    monkeypatch.setattr(index_files, "SMALL_BYTES", 1000)
    search = discs(paintings, painted)
    hits = search.rank()
    for path in cache_files(paintings):
        os.truncate(path, 10)
    with pytest.raises(LcbirError, match="rank again"):
        hits[0].mask()
    assert search.rank() == hits


@pytest.mark.parametrize("size", ["large"], indirect=True)
def test_a_few_more_photos_extend_the_caches_and_rewrite_no_file(
    size, paintings, tmp_path, monkeypatch
):
    paintings.prepare()
    before = {path: path.read_bytes() for path in cache_files(paintings) if path.name != "manifest"}
    embedded, embed = [], Projection.embed
    monkeypatch.setattr(Projection, "embed", lambda *a: embedded.extend(a[1]) or embed(*a))
    paintings.add([paint_folder(tmp_path / "few", 2, first=100)])
    index = Collection.named("paintings")._backend.indexes.get(None, no_progress)
    assert [one.number for one in embedded] == [31, 32]
    assert len(index.ivf_pq) == sum(len(segment.regions) for segment in index.segments)
    np.testing.assert_allclose(
        index.bags([32])[0], embed(index.projection, embedded)[0][1], atol=0.01
    )
    kept = before.keys() & cache_files(paintings)
    assert len(kept) > 1
    assert all(path.read_bytes() == before[path] for path in kept)

    paintings.add([paint_folder(tmp_path / "many", 10, first=200)])
    with pytest.raises(StoppedError):
        paintings.prepare(progress=stop_at(20, builder.STAGE))
    paintings.prepare()
    assert [one.number for one in embedded[2:]] == list(range(1, 43))


@pytest.fixture
def gate(monkeypatch):
    """Hold back every fit of a space until it is set."""
    opened, fit = threading.Event(), Projection.fit
    monkeypatch.setattr(builder, "SERVING_IMAGES", 20)
    monkeypatch.setattr(Projection, "fit", lambda *given: opened.wait(60) and fit(*given))
    yield opened
    opened.set()


def test_an_outgrown_cache_serves_while_the_next_is_built(paintings, painted, tmp_path, gate):
    gate.set()
    (search := discs(paintings, painted)).rank()
    gate.clear()
    paintings.add(paint_folder(tmp_path / "more", 12, first=100))
    for one in (search, Collection.named("paintings").search("discs")):
        assert len(hits := one.rank(limit=None)) == 42 - len(search.marks())
        assert all("disc" in hit.path.name for hit in hits[:10])
    assert len(search._backend.rank().index.projection.sample) == 30
    gate.set()
    wait_until(lambda: len(search._backend.rank().index.projection.sample) == 42)
    for caches in (paintings._backend.indexes, one._backend.indexes):
        caches.release()
    assert hits[0].mask().any()
    assert [path.name for path in paintings.directory.glob("cache/*")] == ["appearance.shelf"]
    assert_as_without_caches(paintings, search)


def test_a_rebuild_ends_with_its_collection(paintings, painted, tmp_path, gate):
    gate.set()
    (search := discs(paintings, painted)).rank()
    gate.clear()
    paintings.remove(painted / "029.png")
    search.rank()
    threading.Timer(0.2, gate.set).start()
    paintings.delete()
    assert not paintings.directory.exists()


def test_a_program_that_ends_during_a_rebuild_ends_quietly(paintings, painted):
    discs(paintings, painted).rank()
    paintings.remove(painted / "029.png")
    program = """
import sys, threading, lcbir
from lcbir._index import builder
builder.SERVING_IMAGES, read, begun = 20, builder.IndexBuilder._read, threading.Event()
def late(self, numbers):
    if self._notes:
        begun.set()
        threading.main_thread().join()
    return read(self, numbers)
builder.IndexBuilder._read = late
lcbir.Collection.open(sys.argv[1]).search("discs").rank()
assert begun.wait(60)
"""
    command = [sys.executable, "-c", program, paintings.directory]
    ended = subprocess.run(command, capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_rebuild_leaves_nothing_where_another_deleted_the_collection(
    paintings, painted, gate, caplog
):
    gate.set()
    (search := discs(paintings, painted)).rank()
    gate.clear()
    paintings.remove(painted / "029.png")
    search.rank()
    ((job, _),) = paintings._backend.indexes._behind.values()
    wait_until(lambda: job.total)
    Collection.open(paintings.directory).delete()
    gate.set()
    assert job.ended.wait(60)
    assert not paintings.directory.exists()
    assert not caplog.text


def test_a_failed_rebuild_is_told_and_the_old_caches_serve(
    paintings, painted, gate, monkeypatch, caplog
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    gate.set()
    (search := discs(paintings, painted)).rank()
    monkeypatch.setattr(index_files.IndexFiles, "move_to", full)
    paintings.remove(painted / "029.png")
    hits = search.rank()
    wait_until(lambda: "The old search caches stay in use" in caplog.text)
    assert search.rank() == hits
