"""Pages of results, and the count of matches that goes with them."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from lcbir._core.timeline import Timeline
from lcbir._index import builder
from lcbir._index.duplicates.bursts import propose_burst_frames
from lcbir._ranking import result, retrieval
from lcbir._ranking.scoring import Scorer
from lcbir._review import date_order, matches, paging, views
from lcbir._review.actions import MoveThreshold, ShowView, Shuffle, TurnPage
from lcbir._review.paging import paginate_ranking
from tests.helpers import discs, execute, painting, photos, windmills
from tests.lcbir.review.helpers import (
    act,
    count,
    list_names,
    list_tiles,
    open_review,
    send_marks,
    show,
)


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 5)


def test_a_ranking_scans_an_image_once_for_all_its_pages(paintings, painted, monkeypatch):
    store = paintings._backend.store
    ranking = discs(paintings, painted)._backend.rank()
    scorer = ranking.parts[0].scorer
    scorer._is_cached[:] = False
    scanned = []
    scan = Scorer._scan

    def record_scan(scorer, numbers):
        scanned.extend(numbers)
        return scan(scorer, numbers)

    monkeypatch.setattr(Scorer, "_scan", record_scan)
    paginator = paginate_ranking(store, 10, ranking, ranking.images)
    for page in range(3):
        paginator.lay_out(page)
    shown = [number for tile in paginator.list_tiles() for number in tile]
    matches.find_matches(ranking, paginator, Timeline([]))
    assert sorted(scanned) == ranking.unmarked.tolist()
    np.testing.assert_array_equal(scorer.score_raw(np.array(shown)), scan(scorer, shown))


def test_a_large_collection_finds_bursts_near_the_top(paintings, painted, tmp_path, monkeypatch):
    def list_first_tiles():
        ranking = search._backend.rank()
        paginator = paginate_ranking(paintings._backend.store, 3, ranking, ranking.images)
        return [sorted(photo.location.path.name for photo in tile) for tile in paginator.lay_out(0)]

    def record_search(store, leaders, nearby):
        searched_counts.append(len(nearby))
        return propose_burst_frames(store, leaders, nearby)

    search = discs(paintings, painted)
    best = Image.open(search.rank()[0].path)
    for quality in (90, 95):
        best.save(tmp_path / f"copy{quality}.jpg", quality=quality)
    paintings.add(sorted(tmp_path.glob("copy*.jpg")))
    exact = list_first_tiles()
    assert max(map(len, exact)) == 3

    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(retrieval, "REGIONS_PER_IMAGE", 4)
    monkeypatch.setattr(retrieval, "MIN_LIMIT", 1)
    monkeypatch.setattr(paging, "BURST_SEARCH_DEPTH", 3)
    monkeypatch.setattr(paging, "propose_burst_frames", record_search)
    paintings._backend.indexes.delete()
    searched_counts = []
    assert list_first_tiles() == exact
    assert searched_counts[0] < 20


@pytest.mark.usefixtures("small_pages")
def test_the_count_of_matches_is_the_same_on_every_page(review):
    screens = []
    for page in range(6):
        screens.append(act(review, TurnPage(page=page)))
        assert count(review).matches.count == 7
    assert {screen.content.page_count for screen in screens} == {6}
    assert [screen.content.threshold.tiles_above for screen in screens[:3]] == [None, 2, None]
    assert len({name for screen in screens for name in list_names(screen)}) == 26


@pytest.mark.usefixtures("small_pages")
def test_the_matches_of_a_large_collection_are_estimated(review, monkeypatch):
    monkeypatch.setattr(matches, "MAX_COUNTED_IMAGES", 13)
    summary = count(review).matches
    assert (summary.is_exact, show(review).content.threshold.tiles_above) == (False, None)
    assert 5 <= summary.count <= 14


@pytest.mark.usefixtures("small_pages")
def test_unmarking_moves_no_photo_between_the_pages_of_marks(paintings):
    ids = [photo.id for photo in photos(paintings)[:9]]
    paintings.search("discs").mark_all(ids[:3], ids[3:])
    review = open_review(paintings)
    first_page = list_tiles(act(review, ShowView(view="marked")))
    assert [tile.id for tile in first_page] == [*ids[2::-1], ids[8], ids[7]]
    review.search.unmark(ids[8])
    second_page = list_tiles(act(review, TurnPage(page=1)))
    assert sorted(tile.id for tile in first_page + second_page) == sorted(ids)


@pytest.mark.usefixtures("small_pages")
def test_browsing_shows_each_photo_once_and_can_be_shuffled(paintings):
    review = open_review(paintings, "blank")
    pages = [list_names(act(review, TurnPage(page=page))) for page in range(6)]
    assert len({name for page in pages for name in page}) == 30
    shuffled = act(review, Shuffle())
    assert (shuffled.view, shuffled.page) == ("browse", 0)
    assert list_names(shuffled) != pages[0]


@pytest.mark.usefixtures("small_pages")
@pytest.mark.parametrize("max_sorted", [0, 100])
def test_many_matches_and_few_come_in_the_same_order_of_date(
    paintings, painted, monkeypatch, max_sorted
):
    monkeypatch.setattr(date_order, "MAX_SORTED_MATCHES", max_sorted)
    monkeypatch.setattr(date_order, "STEP_IMAGES", 4)
    execute(
        paintings.directory / "collection.db",
        "UPDATE images SET taken = iif(number % 5, "
        "datetime('2024-01-01', (number * 7 % 31) || ' days'), '')",
    )
    search = discs(paintings, painted)
    search.threshold = search.rank(limit=18)[-1].score - 1e-6
    hits = search.rank(limit=None)
    expected = sorted(hits[:18], key=lambda hit: str(hit.taken or "undated")) + hits[18:]
    assert expected != hits

    review = open_review(paintings)
    review.change_order("date")
    names = [name for page in range(6) for name in list_names(act(review, TurnPage(page=page)))]
    assert names == [hit.path.name for hit in expected]


def test_the_first_of_many_matches_by_date_are_found_without_scoring_the_rest(
    paintings, painted, monkeypatch
):
    monkeypatch.setattr(date_order, "MAX_SORTED_MATCHES", 0)
    monkeypatch.setattr(date_order, "STEP_IMAGES", 4)
    monkeypatch.setattr(matches, "MAX_COUNTED_IMAGES", 1)
    execute(paintings.directory / "collection.db", "UPDATE images SET taken = '2024-01-01'")
    ranking = discs(paintings, painted)._backend.rank().with_threshold(-9)
    is_scored = ranking.parts[0].scorer._is_cached
    is_scored[:] = False
    by_date = date_order.MatchesByDate(paintings._backend.store, ranking, ranking.images)
    assert len(by_date.find_first(6)) == is_scored.sum() == 8


def test_a_shortlist_grows_until_it_has_every_match(samples, monkeypatch):
    monkeypatch.setattr(builder, "EXACT_IMAGES", 10)
    monkeypatch.setattr(retrieval, "REGIONS_PER_IMAGE", 10)
    monkeypatch.setattr(retrieval, "MIN_LIMIT", 1)
    monkeypatch.setattr(result, "MIN_MATCH_DEPTH", 1)
    ranking = windmills(samples)._backend.rank()
    exact = ranking.find_best(ranking.unmarked, None)
    assert len(ranking.scorer.retrieve(ranking.unmarked, 1).best) < 20
    for n_matches in (0, 2, 20, len(exact.numbers)):
        threshold = exact.scores[n_matches - 1] if n_matches else 9
        moved = replace(ranking, threshold=threshold)
        found = moved.find_matches(moved.shortlist_matches(ranking.unmarked)).numbers
        assert found.tolist() == exact.numbers[:n_matches].tolist()


def test_a_rerank_takes_the_ranking_that_a_finder_has_just_made(paintings, review, tmp_path):
    def mark_and_find():
        send_marks(review, {list_tiles(show(review))[-1].id: False})
        return review.finders.get().ranking.id

    def rerank():
        return act(review, ShowView(view="results")).ranking

    made = mark_and_find()
    assert rerank() == made == review.finders.get().ranking.id
    assert rerank() != made  # with no change in between, a better index may be ready

    made = mark_and_find()
    act(review, MoveThreshold(score=0.01))
    assert rerank() != made
    made = mark_and_find()
    send_marks(review, {list_tiles(show(review))[0].id: True})
    assert rerank() != made
    made = mark_and_find()
    paintings._backend.store.candidates.extend_indexed(1)
    assert rerank() != made
    made = mark_and_find()
    painting(99).save(tmp_path / "new.png")
    paintings.add(tmp_path / "new.png")
    assert rerank() != made
    assert "new.png" in list_names(show(review))
