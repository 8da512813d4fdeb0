"""Collections that released versions made. `expected.json` is how such a version ranked them."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys

import numpy as np
import pytest

from lcbir import Collection
from lcbir._core.types import Mark, Settings
from lcbir._ranking.methods import scene
from lcbir._storage import database
from tests.helpers import DISC, ROOT, described, marked_photos, painting, read_settings

FEATURES = pytest.mark.parametrize("features", ["deep", "classic"])
# Kills itself after so many of SQLite's steps of the migration.
KILLED = """
import os, sqlite3, sys
from lcbir._storage import database
migrate = database._migrate
def dying(connection):
    connection.set_progress_handler(lambda: os.kill(os.getpid(), 9), steps)
    connection.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the disk
    migrate(connection)
database._migrate = dying
for steps in (150, 300, 600, 1000):
    if not (child := os.fork()):
        database.Database(database.Path(sys.argv[1]))
        os._exit(0)
    print(os.waitpid(child, 0)[1], flush=True)
"""


@pytest.fixture
def unpacked(tmp_path):
    def unpack(name, features):
        shutil.unpack_archive(ROOT / "tests" / "fixtures" / f"{name}.zip", tmp_path / "old")
        return tmp_path / "old" / features

    return unpack


@FEATURES
def test_a_collection_in_format_1_opens_whole(unpacked, features):
    collection = Collection.open(unpacked("format-1", features), create=False)
    search = collection.search("discs", create=False)
    assert (len(collection), collection.features) == (9, features)
    assert search.marks() == [Mark.checked(True, [DISC]), Mark(False), Mark(True)]
    assert read_settings(search).method == "rw-svm"
    hits = search.rank(None)
    assert {hit.path.name for hit in hits[:2]} == {"003-disc.png", "006-disc.png"}
    assert all(hit.path.exists() for hit in hits)
    # Today's extractor must still describe a photo as the stored one did.
    (record,) = described([hits[0].path.read_bytes()], features)
    store, fresh = collection._backend.store, record.description
    for name, packed in fresh.descriptors.items():
        (stored,) = store.descriptors.read(
            store.feature_versions.current(), name, [hits[0]._photo.number]
        )
        assert (stored.regions @ packed.unpack(fresh.count)[0].T).max(axis=1).mean() > 0.97
    assert search.undo()


@FEATURES
@pytest.mark.parametrize("name", ["format-1-history", "format-2"])
def test_settings_rankings_and_every_undo_step_survive(
    unpacked, name, features, tmp_path, monkeypatch
):
    if name.startswith("format-1"):  # its IL-SMIL had no whole-image part
        monkeypatch.setattr(scene, "direction", lambda examples: None)
    directory = unpacked(name, features)
    collection = Collection.open(directory)
    search = collection.search("discs", create=False)
    assert (collection.searches(), collection.sources) == (
        ["empty", "discs"],
        [directory / "photos"],
    )
    assert read_settings(search) == Settings("il-smil", None, {"il-smil": {"gamma_a": 2.0}}, 0.9)
    ids, scores, matches = zip(*json.loads((directory / "expected.json").read_text()), strict=True)
    hits = search.rank(None)
    assert [(hit.id, hit.is_match) for hit in hits] == list(zip(ids, matches, strict=True))
    # Flat paintings have tied neighbours, which the last bit settles; that moves a score by 0.02.
    np.testing.assert_allclose([hit.score for hit in hits], scores, atol=0.03)

    collection.remove(missing=True)  # frees whatever nothing needs
    search.export(tmp_path / "marked.json", "json", which="marked")
    exported = [row["name"] for row in json.loads((tmp_path / "marked.json").read_text())]
    assert exported == ["photos/001.png", "photos/000-disc.png", "photos/002.png"]
    assert len(list(directory.glob("originals/*/*/outside.png"))) == 1
    states = []
    while search.undo():
        states.append(sorted((mark.relevant, mark.boxes) for mark in search.marks()))
    assert [len(state) for state in states] == [5, 4, 3, 2, 2, 2, 1, 0]
    assert states[4:7] == [
        [(False, ()), (True, (DISC,))],
        [(True, ()), (True, (DISC,))],
        [(True, (DISC,))],
    ]

    painting(200).save(tmp_path / "new.png")
    assert collection.add(tmp_path / "new.png").added == 1
    assert collection._backend.store.database.rows("PRAGMA foreign_key_check") == []


@pytest.mark.slow
def test_a_migration_that_is_killed_is_done_again(unpacked):
    directory = unpacked("format-1-history", "deep")
    command = [sys.executable, "-c", KILLED, directory / "collection.db"]
    assert subprocess.check_output(command).split() == [b"%d" % signal.SIGKILL] * 4
    search = Collection.open(directory).search("discs")
    assert (len(search.marks()), len(search.rank())) == (4, 6)


def test_a_migration_is_applied_whole_or_not_at_all(unpacked, monkeypatch):
    directory, steps = unpacked("format-1", "classic"), database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", (*steps, "DELETE FROM marks; nonsense"))
    with pytest.raises(sqlite3.OperationalError):
        Collection.open(directory)
    monkeypatch.setattr(database, "MIGRATIONS", (*steps, "CREATE TABLE later (x)"))
    collection = Collection.open(directory)
    assert collection._backend.store.database.rows("SELECT * FROM later") == []
    assert len(collection.search("discs").marks()) == 3


def test_the_caches_of_format_1_are_cleared_away(unpacked):
    cache = unpacked("format-1", "classic") / "cache"
    (cache / f"appearance-{'0' * 32}").mkdir(parents=True)
    for name in ("appearance-1.json", "not ours.txt"):
        (cache / name).write_text("{}")
    Collection.open(cache.parent).prepare()
    assert sorted(path.name for path in cache.iterdir()) == ["appearance.index", "not ours.txt"]


@pytest.mark.slow
def test_words_and_their_undo_survive(unpacked):
    collection = Collection.open(unpacked("format-2", "words"))
    search = collection.search("empty")
    assert (collection.summary().with_words, search.words) == (len(collection), "a red circle")
    assert all("disc" in hit.path.name for hit in search.rank(limit=3))
    assert (search.undo(), search.words) == (True, "red")


def test_outlines_the_divider_the_split_and_skipped_files_survive(unpacked):
    collection = Collection.open(unpacked("format-3", "classic"))
    search = collection.search("outlined", create=False)
    confirmed, drawn = search.marks()[-1].objects
    assert (confirmed.source, drawn.box) == ("confirmed", (0, 0, 0.2, 0.2))
    assert confirmed.mask().mean() == pytest.approx(np.pi / 4 * 0.3 * 0.4, rel=0.1)
    assert sum(hit.is_match for hit in search.rank(None)) == 3
    assert sorted(collection._backend.store.splits.read(0.5).values()) == [False, True]
    assert collection._backend.store.skipped.by_source() == {
        "sent": [("sent/a.jpg", "the file is empty")]
    }
    assert (search.undo(), search.marks()[-1].objects) == (True, (confirmed,))


def test_dates_progress_stand_ins_and_a_saved_search_survive(unpacked, tmp_path):
    collection = Collection.open(directory := unpacked("format-4", "classic"))
    search = collection.search("carried", create=False)
    assert collection.dates() == ("2024-05-20", "2024-05-20", 1)
    assert (search.tally.pages(), len(search.tally.check().sample)) == ([(4, 1)], 3)
    loaded = collection.load_search(directory.parent / "carried.lcbir")
    assert (loaded.marks(), read_settings(loaded).method) == (
        [Mark.checked(True, [DISC])],
        "rw-svm",
    )
    assert [photo.size for photo in marked_photos(loaded)] == [(1024, 768)]
    assert list(collection._backend.store.images.stand_ins()) == [marked_photos(search)[0].number]


def test_a_sidecars_orientation_and_warnings_survive(unpacked):
    collection = Collection.open(unpacked("format-5", "classic"))
    (photo,) = marked_photos(collection.search("turned", create=False))
    assert (photo.size, photo.picture().size) == ((160, 120), (160, 120))
    ((_, warning),) = collection._backend.store.skipped.by_source(warnings=True)["sent"]
    assert "cut short" in warning
