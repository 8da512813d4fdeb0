"""A ranking depends on the database alone, however the index came to be."""

import shutil

import numpy as np
import pytest

from lcbir import Collection
from lcbir._core.progress import no_progress
from lcbir._index import builder
from lcbir._index.projection import Projection
from lcbir._index.segment import count_regions
from tests.helpers import StoppedError, discs, execute, paint_folder, painting, stop_at
from tests.lcbir.index.helpers import assert_ranks_as_without_caches, list_cache_files


def test_the_index_follows_replaced_added_and_removed_photos(either_size, tmp_path):
    folder = paint_folder(tmp_path / "photos", 30)
    collection = Collection.named("c", "classic")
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
        assert_ranks_as_without_caches(collection, search)


def test_changed_descriptors_change_the_ranking(either_size, paintings, painted):
    search = discs(paintings, painted)
    best, *_, worst = search.rank(limit=None)
    for table, columns in (("regions", "count, labels"), ("descriptors", "regions")):
        of_worst = f"SELECT {columns} FROM {table} WHERE image = {worst._photo.number}"
        execute(
            paintings.directory / "collection.db",
            f"UPDATE {table} SET ({columns}) = ({of_worst}) WHERE image = {best._photo.number}",
        )
    assert best.id not in [hit.id for hit in search.rank(limit=6)]
    assert_ranks_as_without_caches(paintings, search)


def test_a_half_extracted_descriptor_is_searchable(either_size, paintings, painted):
    search = discs(paintings, painted)
    search.rank()
    execute(paintings.directory / "collection.db", "DELETE FROM descriptors WHERE image > 15")
    store = paintings._backend.store
    pending = store.descriptors.list_pending(store.feature_versions.read_current(), "appearance")
    assert pending == list(range(16, 31))
    hits = search.rank()
    assert len(hits) == 11
    assert {hit.path.name for hit in hits[:2]} == {"009-disc.png", "012-disc.png"}
    assert_ranks_as_without_caches(paintings, search)


def test_a_restored_backup_does_not_use_later_caches(either_size, paintings, painted, tmp_path):
    discs(paintings, painted)
    database = paintings.directory / "collection.db"
    execute(database, f"VACUUM INTO '{tmp_path / 'backup.db'}'")
    paintings.add(paint_folder(tmp_path / "lost", 1, first=99))
    paintings.prepare()
    paintings._backend.store.database.close()
    shutil.copy(tmp_path / "backup.db", database)
    restored = Collection.named("paintings")
    restored.add(paint_folder(tmp_path / "other", 1, first=100))
    assert_ranks_as_without_caches(restored, restored.search("discs"))


@pytest.fixture
def projected(large, paintings, monkeypatch):
    """The images that are projected once the paintings' index is built, in order."""

    def record(projection, images, approximate_scaler):
        recorded.extend(images)
        return transform(projection, images, approximate_scaler)

    paintings.prepare()
    recorded = []
    transform = Projection.transform
    monkeypatch.setattr(Projection, "transform", record)
    return recorded


def test_a_few_more_photos_extend_the_index_and_rewrite_no_file(paintings, projected, tmp_path):
    files = [path for path in list_cache_files(paintings) if path.name != "manifest"]
    before = {path: path.read_bytes() for path in files}
    paintings.add([paint_folder(tmp_path / "few", 2, first=100)])
    index = Collection.named("paintings")._backend.indexes.get(None, no_progress)
    assert [image.number for image in projected] == [31, 32]
    assert len(index.ivf_pq) == count_regions(index.segments)
    bags, _ = index.projection.transform(projected[:2], None)
    np.testing.assert_allclose(index.get_bags([32])[0], bags[1], atol=0.01)
    surviving = before.keys() & list_cache_files(paintings)
    assert len(surviving) > 1
    assert all(path.read_bytes() == before[path] for path in surviving)


def test_a_stopped_rebuild_carries_on_and_projects_no_image_twice(paintings, projected, tmp_path):
    paintings.add([paint_folder(tmp_path / "many", 12, first=200)])
    with pytest.raises(StoppedError):
        paintings.prepare(progress=stop_at(20, builder.STAGE))
    paintings.prepare()
    assert [image.number for image in projected] == list(range(1, 43))
