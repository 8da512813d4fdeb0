"""Repairing damaged features, and the cost of maintenance when there is nothing to do."""

from contextlib import contextmanager

import pytest

from lcbir import Collection, LcbirError
from lcbir._core.errors import DamagedFeaturesError, UnwritableError
from lcbir._core.progress import no_progress
from lcbir._ingest import maintenance
from lcbir._storage import connections
from lcbir._storage.descriptors import DescriptorTable
from tests.helpers import contents, discs, execute, find_photo


@pytest.fixture
def search(paintings, painted):
    return discs(paintings, painted)


def damage_labels(collection, number):
    sql = f"UPDATE regions SET labels = x'00' WHERE image = {number}"
    execute(collection.directory / "collection.db", sql)


@contextmanager
def read_only_disk(monkeypatch):
    def refuse(path):
        raise UnwritableError("The disk is read-only.")

    with monkeypatch.context() as patch:
        patch.setattr(connections, "open_for_writing", refuse)
        yield


@pytest.mark.parametrize(
    "damage",
    [
        "regions SET labels = x'00'",
        "regions SET labels = substr(labels, 1, 90)",
        "descriptors SET regions = zeroblob(length(regions))",
        "descriptors SET regions = substr(regions, 2)",
        "descriptors SET regions = x''",
    ],
)
def test_damaged_regions_are_named_and_repaired(search, paintings, damage):
    best, before = search.rank()[0], contents(paintings)
    execute(
        paintings.directory / "collection.db", f"UPDATE {damage} WHERE image = {best._photo.number}"
    )
    with pytest.warns(UserWarning, match=f"{best.path.name}: its stored regions were damaged"):
        assert Collection.named("paintings").search("discs").rank()[0].box == best.box
    assert contents(paintings) == before


def test_a_repair_that_fails_keeps_no_other_from_being_done(paintings):
    store = paintings._backend.store
    version = store.feature_versions.read_current()
    for number in (5, 6):
        damage_labels(paintings, number)
        with pytest.raises(DamagedFeaturesError):
            store.descriptors.read_labels(version, number)
    store.database.execute("UPDATE thumbnails SET jpeg = x'00' WHERE image = 5")
    store.database.execute("UPDATE files SET path = CAST('gone.png' AS BLOB) WHERE image = 5")

    with pytest.warns(UserWarning, match="005.png: its stored regions were damaged"):
        paintings._backend.maintain()
    assert store.descriptors.read_labels(version, 6).any()
    with pytest.raises(LcbirError, match=r"004\.png are damaged, and could not be repaired"):
        store.descriptors.read_labels(version, 5)


def test_a_repair_that_does_not_help_ends_with_an_error(search, paintings, monkeypatch):
    damage_labels(paintings, search.rank()[0]._photo.number)
    monkeypatch.setattr(DescriptorTable, "overwrite", lambda *_: None)
    for _ in range(2):
        with pytest.raises(LcbirError, match=r"could not be repaired.*lcbir redescribe"):
            search.rank()


def test_on_a_read_only_disk_only_a_search_that_needs_a_damaged_photo_fails(
    search, paintings, monkeypatch
):
    hits = search.rank(limit=None)
    damage_labels(paintings, hits[-1]._photo.number)
    with read_only_disk(monkeypatch):
        read_only = Collection.named("paintings").search("discs")
        with pytest.raises(LcbirError, match=rf"{hits[-1].path.name} are damaged.*read-only"):
            read_only.rank(limit=None)
        assert read_only.rank(limit=5) == hits[:5]
        with pytest.raises(LcbirError, match="could not be repaired"):
            read_only.rank(limit=None)
    with pytest.warns(UserWarning, match="described again"):
        assert read_only.rank(limit=None) == hits


def test_a_damaged_photo_that_has_been_removed_needs_no_repair(paintings, painted):
    store = paintings._backend.store
    photo = find_photo(paintings, painted / "004.png")
    damage_labels(paintings, photo.number)
    with pytest.raises(DamagedFeaturesError):
        store.descriptors.read_labels(store.feature_versions.read_current(), photo.number)
    paintings.remove(photo.id)
    paintings._backend.maintain()
    assert not store.descriptors.has_damage


def test_with_nothing_to_do_it_writes_nothing_and_costs_the_same_at_any_size(paintings, inference):
    store = paintings._backend.store
    connection = store.database._connection

    def count_sqlite_steps():
        maintenance.run_maintenance(store, inference, no_progress)
        store.images.list_indexed()  # as every ranking does
        changes, steps = connection.total_changes, []
        connection.set_progress_handler(lambda: steps.append(1), 1)
        maintenance.run_maintenance(store, inference, no_progress)
        connection.set_progress_handler(None, 1)
        assert connection.total_changes == changes
        return len(steps)

    steps_when_small = count_sqlite_steps()
    store.database.execute(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000) "
        "INSERT INTO images (id, state, width, height, path, label, taken) "
        "SELECT i, 'member', 1, 1, i, i, '' FROM n"
    )
    store.database.start_generation()
    assert count_sqlite_steps() == steps_when_small < 200


def test_an_export_has_all_its_damaged_photos_repaired_before_it_writes_one(
    search, paintings, tmp_path
):
    for hit in search.rank(limit=5)[3:]:
        damage_labels(paintings, hit._photo.number)
    steps = []

    def record(stage, done, total):
        if stage == "Exporting":
            steps.append(done)

    reopened = Collection.named("paintings").search("discs")
    with pytest.warns(UserWarning, match="its stored regions were damaged"):
        reopened.export(tmp_path / "top.csv", "csv", which="top", top=5, progress=record)
    assert steps == [0, 1, 2, 3, 4]
