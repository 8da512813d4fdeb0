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
from lcbir._storage import images
from tests.helpers import StoppedError, discs, execute, paint_folder, painting, stop_at, wait_until


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """Have 30 images take the paths of a large collection too."""
    if request.param == "large":
        monkeypatch.setattr(images, "SMALL_COLLECTION", 10)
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
    assert store.descriptors.list_pending(
        store.feature_versions.read_current(), "appearance"
    ) == list(range(16, 31))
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
