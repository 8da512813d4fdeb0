"""Extracting every image's features again."""

import pytest

from lcbir import Collection, LcbirError
from lcbir._core.types import Threshold
from lcbir._workers import passes
from tests.helpers import (
    DISC,
    StoppedError,
    configure,
    contents,
    discs,
    execute,
    lcbir,
    paint_folder,
    painting,
    read_settings,
    stop_at,
)


@pytest.fixture
def folder(tmp_path):
    return paint_folder(tmp_path / "photos", 12)


@pytest.fixture
def collection(folder):
    collection = Collection.named("c", "classic")
    collection.add(folder)
    return collection


def test_other_features_keep_every_mark_box_and_search(collection, folder, tmp_path):
    search = discs(collection, folder)
    painting(99, disc=True).save(tmp_path / "outside.png")
    search.mark(tmp_path / "outside.png", box=DISC)
    configure(search, method="rw-svm", threshold=Threshold(0.123))
    marks, (earlier, *_) = search.marks(), search.rank()
    (tmp_path / "outside.png").unlink()
    (folder / "009-disc.png").unlink()
    painting(77).save(folder / "002.png")

    result = lcbir("redescribe", "c", "--features", "deep")
    assert "13 described anew, 2 of them from what the collection holds" in result.stderr
    assert (collection.features, search.marks(), read_settings(search).method) == (
        "deep",
        marks,
        "rw-svm",
    )
    best = search.rank(match="content")[0]
    assert (best.path.name, best.box) == ("009-disc.png", pytest.approx(DISC, abs=0.1))
    assert (best.score != earlier.score, read_settings(search).threshold) == (True, None)
    assert search.undo()
    assert collection._backend.store.database.fetch_value("SELECT count(*) FROM regions") == 13


def test_a_stopped_run_leaves_the_old_regions_and_resumes(collection, folder, monkeypatch):
    monkeypatch.setattr(passes, "COMMIT_SECONDS", 0)
    search = discs(collection, folder)
    hits = search.rank()
    with pytest.raises(StoppedError):
        collection.redescribe("deep", progress=stop_at(5, "Describing"))
    assert (Collection.named("c").features, search.rank()) == ("classic", hits)
    collection.add(paint_folder(folder, 1, first=12))
    assert collection.redescribe().images == 8
    direct = Collection.named("direct")
    direct.add(folder)
    assert contents(collection) == contents(direct)


def test_an_abandoned_run_is_cleared_away(collection):
    before = contents(collection)
    with pytest.raises(StoppedError):
        collection.redescribe("deep", progress=stop_at(2, "Describing"))
    assert collection.redescribe("classic").images == 12
    assert contents(collection) == before


def test_with_the_drive_away_good_regions_are_kept(collection, folder, tmp_path):
    before = contents(collection)
    folder.rename(tmp_path / "away")
    assert collection.redescribe().without_originals == 12
    assert contents(collection) == before


def test_a_later_lcbirs_descriptor_is_not_thrown_away(collection, folder):
    execute(
        collection.directory / "collection.db",
        "INSERT INTO descriptor_versions VALUES (1, 'later', 1)",
    )
    with pytest.raises(LcbirError, match="upgrade"):
        collection.add(folder)


@pytest.mark.parametrize(
    "older",
    [
        "UPDATE feature_versions SET version = 0",
        "UPDATE descriptor_versions SET version = 0; UPDATE descriptors SET version = 0",
    ],
)
def test_a_collection_from_an_older_extractor_ranks_and_grows(collection, folder, tmp_path, older):
    hits = discs(collection, folder).rank()
    execute(collection.directory / "collection.db", older)
    reopened = Collection.named("c")
    search = reopened.search("discs")
    assert search.rank() == hits
    painting(99, disc=True).save(tmp_path / "outside.png")
    with pytest.raises(LcbirError, match="lcbir redescribe"):
        search.mark(tmp_path / "outside.png")
    assert str(reopened.add(paint_folder(folder, 1, first=12)).redescribed) == "12 described anew."
    search.mark(tmp_path / "outside.png")
    assert {hit.path.name for hit in search.rank(limit=2)} == {"009-disc.png", "012-disc.png"}


def test_an_unknown_extractor_ranks_but_is_replaced_only_when_asked(collection, folder):
    hits = discs(collection, folder).rank()
    execute(
        collection.directory / "collection.db", "UPDATE feature_versions SET extractor = 'other'"
    )
    assert Collection.named("c").search("discs").rank() == hits
    for refused in (lambda: collection.add(folder), collection.redescribe):
        with pytest.raises(LcbirError, match=r"extractor other 1.*upgrade"):
            refused()
    collection.redescribe("classic")
    assert collection.search("discs").rank() == hits
