"""A hit in a clip is a span, and a mark on a span or a clip is one bag."""

import json

import numpy as np
import pytest

from lcbir import LcbirError
from lcbir._review.actions import ShowView, TurnPage
from tests.camera_trap import draw_frame
from tests.clips import paint_clip, write_clip
from tests.helpers import DISC, discs, lcbir
from tests.lcbir.review.helpers import act, count, list_tiles, open_review, show

SPANS = {("twice.mp4", (1, 4)), ("twice.mp4", (6, 8)), ("once.mkv", (6, 7))}


def list_matching_spans(hits):
    return {(hit.path.name, hit.span) for hit in hits if hit.span and hit.is_match}


def list_marks(search):
    return [(mark.relevant, mark.span, len(mark.objects)) for mark in search.marks()]


def test_words_and_marks_find_each_span_once_and_hits_cover_every_clip(films, filmed):
    for hits in (films.rank("red", limit=None), discs(films, filmed).rank(limit=None)):
        assert list_matching_spans(hits) == SPANS
        assert all(hit.span[0] <= hit.time < hit.span[1] for hit in hits if hit.span)
        assert sum(hit.span[1] - hit.span[0] for hit in hits if hit.span) == 9 + 10 + 4
        assert {hit.time for hit in hits if hit.path.suffix == ".png"} == {None}
    assert len(films.rank("red", limit=13)) == len(set(films.rank("red", limit=13))) == 13

    rows = json.loads(lcbir("search", "films", "--words", "red", "--json").stdout)
    assert [6, 8] in [row.get("span") for row in rows]
    assert "twice.mp4  0:06.0 to 0:08.0" in lcbir("search", "films", "--words", "red").stdout


def test_the_learner_finds_the_moment_in_whole_clips(samples, tmp_path):
    """Each clip is of a fixed camera, before which an animal comes and goes, and then another."""
    rng = np.random.default_rng(0)
    scripts = [
        ("stream", [None, "sheep", None, "dog"]),
        ("meadow", [None, "piglet", None, None, None, "sheep"]),
        ("valley", ["dog", None, "sheep", None]),
        ("meadow", [None, "dog", None, "hedgehog"]),
        ("stream", [None, "piglet", "sheep", None]),
    ]
    clips = [
        write_clip(tmp_path / f"{i}.mp4", [draw_frame(place, each, False, rng) for each in cast], 1)
        for i, (place, cast) in enumerate(scripts)
    ]
    samples.add(clips)
    (search := samples.search("s")).mark_all(clips[:3], clips[3])
    assert list_marks(search) == [*((True, (0, end), 0) for end in (4, 6, 4)), (False, (0, 4), 0)]
    assert (search.summary().relevant, search.summary().irrelevant) == (3, 1)
    for method in ("auto", "il-smil", "rw-svm"):
        training_set = search._backend.rank(method).parts[0].training_set
        assert (len(training_set.positives), len(training_set.negatives)) == (3, 1)
        moments = samples._backend.store.images.read_photos(training_set.relevant.tolist())
        assert [photo.frame.time for photo in moments] == [1, 5, 2]
        assert next(hit for hit in search.rank(method) if hit.span).time == 2


def test_a_hit_marks_its_span_and_its_boxes_lie_on_its_best_frame(films, filmed):
    search = films.search("s")
    search.words = "red"
    hit = next(hit for hit in search.rank() if hit.span == (1, 4))
    search.mark(hit)
    assert list_marks(search) == [(True, (1, 4), 0)]
    assert list_matching_spans(search.rank()) == SPANS - {("twice.mp4", (1, 4))}
    search.mark(hit, boxes=hit.objects())
    assert [mark.image for mark in search.marks() if mark.objects] == [hit.id]
    search.mark(filmed / "twice.mp4", time=hit.time % 3 + 1, box=DISC)
    search.mark(hit, boxes=hit.objects())
    assert search.summary().objects == 2
    search.mark(filmed / "twice.mp4", False, span=(4, 6))
    search.unmark(hit)
    assert list_marks(search) == [(False, (4, 6), 0)]
    search.unmark(search.marks()[0].image)
    assert (search.marks(), search.undo(), len(search.marks())) == ([], True, 1)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("twice.mp4", {"box": DISC}, "give its time"),
        ("twice.mp4", {"time": 9}, "from 0 to below 9"),
        ("twice.mp4", {"span": (3, 2)}, "a later end"),
        ("twice.mp4", {"time": "soon"}, "seconds"),
        ("001.png", {"time": 0}, "is a photo"),
        ("elsewhere", {}, "add it first"),
    ],
)
def test_a_mark_that_names_no_frame_says_why(films, filmed, tmp_path, name, options, message):
    path = paint_clip(tmp_path / "a.mp4", ".", seed=9) if name == "elsewhere" else filmed / name
    with pytest.raises(LcbirError, match=message):
        films.search("s").mark(path, **options)
    assert films.searches() == []


def test_one_clip_floods_neither_a_list_nor_a_page(films, tmp_path, monkeypatch):
    monkeypatch.setattr("lcbir._review.views.PAGE_SIZE", 18)
    films.add(paint_clip(tmp_path / "flood.mp4", "o." * 20, seed=800))
    (search := films.search("s")).words = "red"
    everything = [hit for hit in search.rank(limit=None) if hit.is_match]
    assert sum(hit.path.name == "flood.mp4" for hit in everything) == 20
    assert sum(hit.path.name == "flood.mp4" for hit in search.rank(limit=17)) == 4
    assert search.rank(limit=len(everything)) == everything

    review = open_review(films, "s")
    pages = [list_tiles(show(review))]
    assert sum("flood" in tile.label for tile in pages[0]) == 5
    assert count(review).matches.count == len(everything)
    while len(pages) < show(review).content.page_count:
        act(review, TurnPage(kind="page", page=len(pages)))
        pages.append(list_tiles(show(review)))
    tiles = [tile for page in pages for tile in page]
    assert [tile.is_match for tile in tiles] == sorted(
        (tile.is_match for tile in tiles), reverse=True
    )
    ids = [frame.id for tile in tiles for frame in (tile, *tile.burst)]
    assert len(ids) == len(set(ids)) == len(films)


def test_browsing_has_a_tile_for_each_clip_and_a_marked_one_shows_its_moment(films, filmed):
    (search := films.search("s")).mark(filmed / "once.mkv")
    search.words = "red"
    review = open_review(films, "s")
    act(review, ShowView(kind="view", view="browse"))
    assert sorted(1 + len(tile.burst) for tile in list_tiles(show(review)) if tile.frame) == [
        4,
        9,
        10,
    ]
    act(review, ShowView(kind="view", view="marked"))
    ((tile,),) = [list_tiles(show(review))]
    assert (tile.frame.time, len(tile.burst)) == (6, 9)


def test_an_estimate_of_the_matches_counts_spans_and_not_frames(films, tmp_path, monkeypatch):
    monkeypatch.setattr("lcbir._review.views.PAGE_SIZE", 4)
    monkeypatch.setattr("lcbir._review.matches.MAX_COUNTED_IMAGES", 60)
    films.add(paint_clip(tmp_path / "long.mp4", "oooooooo." * 7, seed=800))
    films.search("s").words = "red"
    matches = count(open_review(films, "s")).matches
    assert (matches.is_exact, matches.count) == (False, pytest.approx(20, abs=6))
