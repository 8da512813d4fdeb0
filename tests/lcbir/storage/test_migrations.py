"""Collections and saved searches of every format open whole. See tests/fixtures/README.md."""

import hashlib
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, datetime

import numpy as np
import pytest

from lcbir import Collection
from lcbir._core.types import Mark, Object, Settings, Threshold, make_mark
from lcbir._ranking.methods import scene
from lcbir._storage import connections
from lcbir._storage.ignored_files import SkipKind
from tests.helpers import DISC, described, marked_photos, painting, photos, read_settings

DAY = date(2024, 5, 20)
FULL_NAMES = [f"format-{number}-full" for number in range(5, 11)]
FULL_FIXTURES = pytest.mark.parametrize("name", FULL_NAMES)
# Kills itself after so many of SQLite's steps of the migration.
KILLED = """
import os, sqlite3, sys
from lcbir._storage import connections
migrate = connections._migrate
def dying(connection):
    connection.set_progress_handler(lambda: os.kill(os.getpid(), 9), steps)
    connection.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the disk
    migrate(connection)
connections._migrate = dying
for steps in (150, 300, 600, 1000):
    if not (child := os.fork()):
        connections.open_for_writing(connections.Path(sys.argv[1]))
        os._exit(0)
    print(os.waitpid(child, 0)[1], flush=True)
"""


@pytest.mark.parametrize("features", [pytest.param("deep", marks=pytest.mark.slow), "classic"])
def test_a_collection_in_format_1_opens_whole(unpack, features):
    collection = Collection.open(unpack("format-1", features), create=False)
    search = collection.search("discs", create=False)
    assert (len(collection), collection.features) == (9, features)
    assert search.marks() == [make_mark(True, [DISC]), Mark(False), Mark(True)]
    assert read_settings(search).method == "rw-svm"
    hits = search.rank(None)
    assert {hit.path.name for hit in hits[:2]} == {"003-disc.png", "006-disc.png"}
    assert all(hit.path.exists() for hit in hits)
    # Today's extractor must still give a photo the features that were stored.
    (extracted,) = described([hits[0].path.read_bytes()], features)
    store = collection._backend.store
    fresh = extracted.features
    for name, packed in fresh.descriptors.items():
        (stored,) = store.descriptors.read(
            store.feature_versions.read_current(), name, [hits[0]._photo.number]
        )
        assert (stored.regions @ packed.unpack(fresh.count)[0].T).max(axis=1).mean() > 0.97
    assert search.undo()


@pytest.mark.parametrize("features", ["deep", "classic"])
@pytest.mark.parametrize("name", ["format-1-history", "format-2"])
def test_settings_rankings_and_every_undo_step_survive(
    unpack, name, features, tmp_path, monkeypatch
):
    if name.startswith("format-1"):  # its IL-SMIL had no whole-image part
        monkeypatch.setattr(scene, "learn_direction", lambda training_set: None)
    directory = unpack(name, features)
    collection = Collection.open(directory)
    search = collection.search("discs", create=False)
    assert (collection.searches(), collection.sources) == (
        ["empty", "discs"],
        [directory / "photos"],
    )
    assert read_settings(search) == Settings(
        "il-smil", None, {"il-smil": {"gamma_a": 2.0}}, None, Threshold(0.9, marked=[])
    )
    ids, scores, matches = zip(*json.loads((directory / "expected.json").read_text()), strict=True)
    hits = search.rank(None)
    assert [(hit.id, hit.is_match) for hit in hits] == list(zip(ids, matches, strict=True))
    # Flat paintings have tied neighbours, which the last bit settles; that moves a score by 0.02.
    np.testing.assert_allclose([hit.score for hit in hits], scores, atol=0.03)

    collection.remove(missing=True)  # deletes whatever nothing needs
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
    assert collection._backend.store.database.fetch_rows("PRAGMA foreign_key_check") == []


@pytest.mark.slow
def test_a_migration_that_is_killed_is_done_again(unpack):
    directory = unpack("format-1-history", "deep")
    command = [sys.executable, "-c", KILLED, directory / "collection.db"]
    assert subprocess.check_output(command).split() == [b"%d" % signal.SIGKILL] * 4
    search = Collection.open(directory).search("discs")
    assert (len(search.marks()), len(search.rank())) == (4, 6)


def test_an_upgrade_is_applied_whole_or_not_at_all(unpack, monkeypatch):
    directory, steps = unpack("format-1", "classic"), connections.MIGRATIONS
    monkeypatch.setattr(connections, "MIGRATIONS", (*steps, "DELETE FROM marks; nonsense"))
    before = (directory / "collection.db").read_bytes()
    with pytest.raises(sqlite3.OperationalError):
        Collection.open(directory)
    assert (directory / "collection.db").read_bytes() == before
    monkeypatch.setattr(connections, "MIGRATIONS", (*steps, "CREATE TABLE later (x)"))
    collection = Collection.open(directory)
    assert collection._backend.store.database.fetch_rows("SELECT * FROM later") == []
    assert len(collection.search("discs").marks()) == 3


def test_the_caches_of_format_1_are_cleared_away(unpack):
    cache = unpack("format-1", "classic") / "cache"
    (cache / f"appearance-{'0' * 32}").mkdir(parents=True)
    for name in ("appearance-1.json", "not ours.txt"):
        (cache / name).write_text("{}")
    Collection.open(cache.parent).prepare()
    assert sorted(path.stem for path in cache.iterdir()) == ["appearance", "not ours"]


@pytest.mark.slow
def test_words_and_their_undo_survive(unpack):
    collection = Collection.open(unpack("format-2", "words"))
    search = collection.search("empty")
    assert (collection.summary().with_words, search.words) == (len(collection), "a red circle")
    assert all("disc" in hit.path.name for hit in search.rank(limit=3))
    assert (search.undo(), search.words) == (True, "red")


def test_outlines_the_threshold_the_split_and_skipped_files_survive(unpack):
    collection = Collection.open(unpack("format-3", "classic"))
    search = collection.search("outlined", create=False)
    confirmed, drawn = search.marks()[-1].objects
    assert (confirmed.source, drawn.box) == ("confirmed", (0, 0, 0.2, 0.2))
    assert confirmed.mask().mean() == pytest.approx(np.pi / 4 * 0.3 * 0.4, rel=0.1)
    assert sum(hit.is_match for hit in search.rank(None)) == 3
    assert sorted(collection._backend.store.splits.read(0.5).values()) == [False, True]
    assert collection._backend.store.skipped.read_by_source() == {
        "sent": [("sent/a.jpg", "the file is empty")]
    }
    assert (search.undo(), search.marks()[-1].objects) == (True, (confirmed,))


def test_dates_review_history_reduced_copies_and_a_saved_search_survive(unpack, tmp_path):
    collection = Collection.open(directory := unpack("format-4", "classic"))
    search = collection.search("carried", create=False)
    history = search._saved.history
    summary = collection.summary()
    assert (summary.first_day, summary.last_day, summary.dated) == (DAY, DAY, 1)
    assert (history.count_by_page(), len(history.read_audit_sample("").images)) == ([(4, 1)], 3)
    loaded = collection.load_search(directory.parent / "carried.lcbir")
    assert (loaded.marks(), read_settings(loaded).method) == (
        [make_mark(True, [DISC])],
        "rw-svm",
    )
    assert [photo.size for photo in marked_photos(loaded)] == [(1024, 768)]
    assert list(collection._backend.store.images.read_originals()) == [
        marked_photos(search)[0].number
    ]


def test_a_sidecars_orientation_and_warnings_survive(unpack):
    collection = Collection.open(unpack("format-5", "classic"))
    (photo,) = marked_photos(collection.search("turned", create=False))
    assert (photo.size, photo.read_picture().size) == ((160, 120), (160, 120))
    ((_, warning),) = collection._backend.store.skipped.read_by_source(warnings=True)["sent"]
    assert "cut short" in warning


def read_expected(directory):
    return json.loads((directory.parent / "expected.json").read_text())


def list_marks(search):
    """Return a search's marks in the form that expected.json has them."""
    return [
        {
            "image": mark.image,
            "relevant": mark.relevant,
            "objects": [
                {
                    "box": list(thing.box),
                    "outline": thing.outline,
                    "source": thing.source,
                    "quick": thing.quick,
                }
                for thing in mark.objects
            ],
        }
        for mark in search.marks()
    ]


def assert_marks_and_ranking(search, expected):
    assert list_marks(search) == expected["marks"]
    assert all(mark.complete == bool(mark.objects) for mark in search.marks())
    hits = search.rank(limit=None)
    assert {hit.id: hit.is_match for hit in hits} == {
        hit["id"]: hit["is_match"] for hit in expected["hits"]
    }
    # An index that is built anew may differ in its last bits from the one that gave these.
    scores = {hit["id"]: hit["score"] for hit in expected["hits"]}
    assert {hit.id: hit.score for hit in hits} == pytest.approx(scores, abs=1e-3)


@FULL_FIXTURES
def test_marks_settings_thresholds_and_rankings_of_the_second_release_survive(unpack, name):
    directory = unpack(name)
    expected = read_expected(directory)["searches"]
    collection = Collection.open(directory, create=False)
    assert collection.searches() == ["bare", "placed"]
    for search_name in expected:
        search = collection.search(search_name)
        assert_marks_and_ranking(search, expected[search_name])
        assert read_settings(search).threshold.score == expected[search_name]["threshold"]
    placed, bare = (read_settings(collection.search(name)) for name in ("placed", "bare"))
    assert (placed.method, placed.parameters) == ("il-smil", {"il-smil": {"gamma_a": 2.0}})
    assert (len(placed.threshold.above), bare.method, bare.threshold.above) == (3, "rw-svm", None)


@FULL_FIXTURES
def test_review_history_the_split_and_undo_steps_of_the_second_release_survive(unpack, name):
    directory = unpack(name)
    expected = read_expected(directory)
    collection = Collection.open(directory, create=False)
    search = collection.search("placed")
    history = search._saved.history
    assert [list(page) for page in history.count_by_page()] == expected["pages"]
    sample = history.read_audit_sample("")
    assert {"unmarked": sample.population_size, "images": sample.images} == expected["audit_sample"]
    images, marks = collection._backend.store.images.list_indexed(), search._saved.read_marks()
    unmarked_then = [number for number in images if number in sample.images or number not in marks]
    assert images[sample.could_draw(images)].tolist() == unmarked_then
    split = collection._backend.store.splits.read(0.5)
    assert {str(number): side for number, side in split.items()} == expected["is_validation"]
    marks_after_each_undo = []
    while search.undo():
        marks_after_each_undo.append(list_marks(search))
    assert marks_after_each_undo == expected["marks_after_each_undo"]
    assert sum(iter(search.redo, False)) == len(marks_after_each_undo)
    assert list_marks(search) == expected["searches"]["placed"]["marks"]


@FULL_FIXTURES
def test_what_the_second_release_knew_of_files_survives(unpack, name):
    directory = unpack(name)
    collection = Collection.open(directory, create=False)
    store = collection._backend.store
    assert len(collection) == read_expected(directory)["photos"]
    assert (collection.sources, collection.missing()) == ([directory / "photos"], [])
    assert (collection.summary().first_day, collection.summary().dated) == (DAY, 1)
    turned = [
        (photo.location.path.name, photo.size) for photo in photos(collection) if photo.orientation
    ]
    assert turned == [("sideways.png", (160, 120))]
    external = [photo for photo in marked_photos(collection.search("placed")) if photo.external]
    assert [photo.location.path.name for photo in external] == ["002.png", "outside.png"]
    assert all(photo.read_original() for photo in external)
    (skipped,) = store.skipped.read_by_source().values()
    assert [reason for _, reason in skipped] == ["the file is empty"]
    assert {file.reason.kind for file in store.ignored_files.read_all().values()} == set(
        SkipKind
    ) - {SkipKind.LIVE_PHOTO} - {SkipKind.PAIRED}

    report = collection.add(collection.sources)  # two photos and a folder had been removed
    assert (report.added, report.removed, report.missing) == (0, 3, 0)
    assert store.database.fetch_rows("PRAGMA foreign_key_check") == []


def test_a_saved_search_of_the_second_release_loads_whole(unpack):
    directory = unpack("format-5-full")
    collection = Collection.open(directory, create=False)
    loaded = collection.load_search(directory.parent / "placed.lcbir", name="loaded")
    assert_marks_and_ranking(loaded, read_expected(directory)["loaded"])
    assert read_settings(loaded).parameters == {"il-smil": {"gamma_a": 2.0}}


def test_a_mark_that_waited_for_its_photo_in_format_6_survives(unpack, tmp_path):
    directory = unpack("format-6-full")
    painting(300).save(photo := tmp_path / "late.png")
    box, outline = (0.1, 0.2, 1 / 3, 0.5), "M100 200 300 200 300 500Z"
    objects = json.dumps([box]), json.dumps([[outline, "confirmed", True]])
    with closing(sqlite3.connect(directory / "collection.db")) as connection, connection:
        connection.execute(
            "INSERT INTO waiting_marks SELECT number, ?, NULL, 'late.png', 1, ?, ? FROM searches",
            [hashlib.sha256(photo.read_bytes()).hexdigest(), *objects],
        )
    collection = Collection.open(directory)
    collection.add(photo)
    expected = make_mark(True, [Object(box, outline, "confirmed", quick=True)])
    assert collection.search("bare").marks()[-1] == expected


@pytest.mark.parametrize("name", ["format-1", *FULL_NAMES])
def test_an_upgraded_collection_has_the_tables_of_a_new_one(unpack, name, tmp_path):
    def read_schema(directory):
        Collection.open(directory, "classic")._backend.store.database.store()
        with closing(sqlite3.connect(directory / "collection.db")) as connection:
            rows = connection.execute("SELECT name, sql FROM sqlite_master").fetchall()
        return {name: "".join((sql or "").split()) for name, sql in rows}

    assert read_schema(unpack(name)) == read_schema(tmp_path / "new")


def test_a_clip_keeps_its_spans_marks_and_frames(unpack):
    collection = Collection.open(unpack("format-9-clips"))
    search = collection.search("discs")
    marks = [(mark.relevant, mark.span, mark.boxes) for mark in search.marks()]
    assert marks == [(False, (0, 1), ()), (True, (1, 3), ()), (True, (2, 3), (DISC,))]
    (best, *_) = search.rank()
    assert (best.span, best.taken) == ((4, 5), datetime(2024, 5, 20, 6, 7, 8))
    assert best.picture().getpixel((120, 48))[0] > 200
