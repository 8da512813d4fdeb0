"""Words of several parts, counts and stored boxes, on the fake networks."""

import json
from itertools import product

import numpy as np
import pytest
from PIL import Image, ImageDraw

from lcbir import LcbirError, RankingWarning
from lcbir._core.progress import no_progress
from lcbir._core.types import Settings
from lcbir._ranking.parts import combination
from lcbir._ranking.parts.objects import PartMargins
from tests.fakes import COLOURS, FakeDetector
from tests.helpers import iou, lcbir, share_inside

DISCS = [(0.05, 0.1, 0.25, 0.4), (0.4, 0.1, 0.6, 0.4), (0.75, 0.1, 0.95, 0.4)]
BLOCK = (0.35, 0.6, 0.65, 0.9)
# The number of red discs and of blue blocks in each photo.
CONTENTS = [*product(range(4), range(2))] * 2 + [(0, 1)] * 2 + [(0, 0)] * 14


def paint(path, seed, discs, blocks):
    squares = np.random.default_rng(seed).integers([170, 170, 90], 256, (4, 6, 3), np.uint8)
    image = Image.fromarray(squares).resize((480, 320), Image.Resampling.NEAREST)
    draw = ImageDraw.Draw(image)
    for box in DISCS[:discs]:
        draw.ellipse(np.multiply(box, image.size * 2).tolist(), COLOURS["red"])
    if blocks:
        draw.rectangle(np.multiply(BLOCK, image.size * 2).tolist(), COLOURS["blue"])
    image.save(path)


@pytest.fixture(scope="session")
def folder(once):
    def make(folder):
        folder.mkdir()
        for seed, (discs, blocks) in enumerate(CONTENTS):
            paint(folder / f"{discs}-{blocks}-{seed}.png", seed, discs, blocks)

    return once("mixed photos", make)


@pytest.fixture
def mixed(indexed, folder):
    return indexed("mixed", "deep", folder, words=True)


def read_contents(hit):
    return tuple(map(int, hit.path.name.split("-")[:2]))


def assert_matches(hits, wanted):
    assert len(hits) == len(CONTENTS)
    assert [hit.is_match for hit in hits] == [bool(wanted(*read_contents(hit))) for hit in hits]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("a red disc and a blue block", lambda red, blue: red and blue),
        ("a red disc or a blue block", lambda red, blue: red or blue),
        ("a red disc without a blue block", lambda red, blue: red and not blue),
        ('"blue block" -"red disc"', lambda red, blue: blue and not red),
        ("no red discs or blue blocks", lambda red, blue: not (red or blue)),
    ],
)
def test_a_match_meets_all_that_was_asked(mixed, words, wanted):
    assert_matches(mixed.rank(words, limit=None), wanted)


def test_each_part_has_its_own_highlight_and_objects(mixed):
    hits = mixed.rank("a red disc and a blue block")
    hit = next(hit for hit in hits if read_contents(hit) == (3, 1))
    assert share_inside(hit.mask("red disc"), DISCS) > 0.8
    assert share_inside(hit.mask("blue block"), [BLOCK]) > 0.8
    assert np.array_equal(hit.mask(), hit.mask("red disc") | hit.mask("blue block"))
    assert iou(hit.part_boxes["blue block"][0], BLOCK) > 0.7
    assert sorted(thing.part for thing in hit.objects()) == ["blue block", *["red disc"] * 3]
    with pytest.raises(LcbirError, match="blue block"):
        hit.mask("green")


def test_only_the_alternative_that_is_there_is_highlighted_and_nothing_that_is_ruled_out(mixed):
    hits = mixed.rank("a red disc or a blue block")
    assert list(next(h for h in hits if read_contents(h) == (0, 1)).part_boxes) == ["blue block"]
    (hit,) = mixed.rank("no red discs", limit=1)
    assert (hit.part_boxes, hit.box, hit.objects(), hit.mask().all()) == (
        {},
        (0, 0, 1, 1),
        [],
        True,
    )


def test_a_mark_teaches_the_part_that_it_is_about(mixed, folder):
    search = mixed.search("s")
    search.words = "a red disc without a blue block"
    search.mark(folder / "1-0-2.png", boxes=DISCS[:1])
    search.mark(folder / "2-1-5.png", relevant=False)
    search.mark(folder / "0-0-0.png", relevant=False)
    red, blue = (list(part.query.marks.values()) for part in search._backend.rank().parts)
    assert [(mark.relevant, mark.boxes) for mark in red] == [(True, (DISCS[0],)), (False, ())]
    assert [(mark.relevant, mark.boxes) for mark in blue] == [(False, ()), (True, ())]


def test_a_mark_teaches_nothing_to_a_ruled_out_part_that_the_words_do_not_see(mixed):
    before = mixed.rank("a red disc without a blue block", limit=None)
    after = mixed.rank("a red disc without a blue block", [], before[:1], limit=None)
    assert {hit.id for hit in after if hit.is_match} == {h.id for h in before[1:] if h.is_match}


def test_the_command_reads_as_python_does_and_says_how(mixed):
    words = "a red disc without a blue block"
    result = lcbir("search", "mixed", "--words", words, "--json", "--top", 3)
    hits = mixed.rank(words, limit=3)
    assert f"Read as {hits.reading}." == 'Read as "red disc" and no "blue block".'
    assert str(hits[:1].reading) in result.stderr
    rows = json.loads(result.stdout)
    assert [(row["id"], list(row["part_boxes"])) for row in rows] == [
        (hit.id, ["red disc"]) for hit in hits
    ]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("two red discs", lambda red, blue: red == 2),
        ("at least two red discs", lambda red, blue: red >= 2),
        ("at most one red disc", lambda red, blue: red <= 1),
        ("three red discs and a blue block", lambda red, blue: red == 3 and blue),
    ],
)
def test_counts_use_the_objects_and_never_run_the_detector(mixed, monkeypatch, words, wanted):
    mixed.index_objects()
    monkeypatch.delattr(FakeDetector, "detect")
    assert_matches(mixed.rank(words, limit=None), wanted)


def test_photos_with_the_thing_come_before_those_without_whatever_the_number(mixed):
    mixed.index_objects()
    hits = mixed.rank("five red discs", limit=13)
    assert [read_contents(hit)[0] > 0 for hit in hits] == [True] * 12 + [False]
    assert {read_contents(hit)[0] for hit in mixed.rank("at most 2 red discs", limit=8)} == {1, 2}


def test_damaged_boxes_are_not_counted_until_they_are_found_again(mixed):
    mixed.index_objects()
    mixed._backend.store.database.execute("UPDATE candidates SET content_vectors = x'00'")
    with pytest.warns(RankingWarning, match="Nothing is counted"):
        assert_matches(mixed.rank("at most one red disc", limit=None), lambda red, blue: not red)
    mixed.index_objects()
    assert_matches(mixed.rank("two red discs", limit=None), lambda red, blue: red == 2)


def test_indexing_that_stops_before_any_photo_changes_no_ranking(mixed):
    def stop(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mixed.index_objects(progress=stop)
    with pytest.warns(RankingWarning, match="not checked"):
        assert mixed.rank("two red discs")[0].is_match


def test_a_number_that_cannot_be_checked_is_said_so(mixed, tmp_path):
    with pytest.warns(RankingWarning, match="not checked.*index NAME --objects"):
        assert read_contents(mixed.rank("two red discs")[0])[0] > 0
    mixed.index_objects()
    paint(tmp_path / "2-0-new.png", 99, 2, 0)
    mixed.add(tmp_path / "2-0-new.png")
    with pytest.warns(RankingWarning, match="Nothing is counted in 1 photo"):
        hits = mixed.rank("two red discs")
    assert next(hit.path.name for hit in hits if not hit.is_match) == "2-0-new.png"


def test_photos_with_boxes_trade_places_only_among_themselves(mixed):
    before = mixed.rank("red disc", limit=None)
    mixed.index_objects()
    store = mixed._backend.store
    store.database.execute("DELETE FROM candidates WHERE image % 3 = 0")
    after = mixed.rank("red disc", limit=None)
    assert [hit.score for hit in after] == pytest.approx([hit.score for hit in before])
    moved = [new for old, new in zip(before, after, strict=True) if old.id != new.id]
    assert moved
    assert all(hit._photo.number % 3 for hit in moved)


def test_looking_at_objects_moves_no_photo(mixed):
    before = mixed.rank("red disc", limit=None)
    for hit in before[:12]:
        hit.objects()
    assert mixed.rank("red disc", limit=None) == before


@pytest.mark.parametrize("link", ["and", "or", "without"])
def test_a_shortlist_of_several_parts_holds_the_exact_best(mixed, monkeypatch, link):
    ranking = mixed._backend.rank_unsaved(
        [], Settings(words=f"a red disc {link} a blue block"), no_progress
    )
    monkeypatch.setattr(combination, "MIN_LIMIT", 1)
    monkeypatch.setattr(combination, "DEPTH_GROWTH", 2)
    monkeypatch.setattr(combination, "MAX_DEPTH_SHARE", 1)
    scorer = combination.Combination([PartMargins(part, None) for part in ranking.parts])
    shortlist = scorer.retrieve(ranking.unmarked, 2).best
    assert len(shortlist) < len(ranking.unmarked)
    assert np.sort(scorer.score(shortlist))[::-1][:2] == pytest.approx(ranking.best.scores[:2])
