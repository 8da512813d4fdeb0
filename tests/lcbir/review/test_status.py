"""What the page says of a review: its counts, its history of pages, and its audit's bound."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest

from lcbir._core.filters import NO_FILTER
from lcbir._review import views
from lcbir._review.actions import ClearFilter, DrawAuditSample, MoveThreshold, ShowView, TurnPage
from lcbir._review.audit import bound_missed
from lcbir._review.status import sentences
from tests.helpers import paint_folder, photos
from tests.lcbir.review.helpers import (
    act,
    count,
    list_names,
    list_tiles,
    open_review,
    send_marks,
    send_step,
    show,
)

RERANK = ShowView(view="results")
CHECK = ShowView(view="audit")


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 5)


def compute_chance(population, relevant, sample, found):
    ways = comb(relevant, found) * comb(population - relevant, sample - found)
    return Fraction(ways, comb(population, sample))


def list_yields(review):
    return [(page.reviewed, page.finds) for page in count(review).pages]


def read_status(review):
    return review.render().status


def reject_page(review):
    return send_marks(review, {tile.id: False for tile in list_tiles(show(review))})


@pytest.mark.parametrize(("population", "sample"), [(1, 1), (9, 8), (37, 11), (150, 72), (301, 36)])
def test_the_bound_covers_every_truth_and_no_smaller_one_would(population, sample):
    bounds = [found + bound_missed(population, sample, found) for found in range(sample + 1)]

    def compute_risk(truth, bounds):
        too_low = [found for found, bound in enumerate(bounds) if bound < truth]
        return sum(compute_chance(population, truth, sample, found) for found in too_low)

    assert max(compute_risk(truth, bounds) for truth in range(population + 1)) <= Fraction(1, 20)
    for found, bound in enumerate(bounds):
        lowered = [min(other, bound - 1) for other in bounds[: found + 1]] + bounds[found + 1 :]
        assert compute_risk(bound, lowered) > Fraction(1, 20)


def test_a_million_photos_give_the_rule_of_three():
    assert bound_missed(10**6, 1000, 0) == pytest.approx(3000, rel=0.01)


def test_real_samples_are_even_and_their_bound_holds(review, paintings):
    audits, marks = review.search.audits, review.search.backend.saved.read_marks()
    has_disc = {photo.number: "disc" in photo.location.path.name for photo in photos(paintings)}
    drawn = []
    holds = []
    for seed in range(400):
        audits.draw(13, np.array(list(has_disc)), NO_FILTER, seed)
        sample = audits.find()
        found = sum(has_disc[number] for number in sample.images)
        drawn += sample.images
        holds.append(7 - found <= bound_missed(sample.population_size, len(sample.images), found))
    numbers, counts = np.unique(drawn, return_counts=True)
    assert numbers.tolist() == sorted(has_disc.keys() - marks.keys())
    assert np.abs(counts - 200).max() < 40
    assert np.mean(holds) >= 0.95


def test_an_audit_gives_no_bound_until_all_of_it_is_marked(review):
    *most, last = list_tiles(act(review, DrawAuditSample(size=10)))
    status = send_marks(review, {tile.id: False for tile in most})
    assert (status.counts.audit.bound, status.summary) == (None, "17 unmarked photos.")
    assert status.audit_statement.endswith("mark every one: 1 to go.")
    status = send_marks(review, {last.id: True})
    assert f"at most {bound_missed(26, 10, 1)} of the 16 other" in status.audit_statement
    assert [(offer.size, offer.label) for offer in status.audit_offers] == [
        (16, "Check the other 16")
    ]


def test_every_tab_sees_one_audit_sample_without_scores(review, paintings):
    screen = act(review, DrawAuditSample(size=10))
    assert {(tile.score, tile.outline) for tile in list_tiles(screen)} == {(None, None)}
    other_tab = open_review(paintings)
    assert list_names(act(other_tab, CHECK)) == list_names(screen)
    act(other_tab, DrawAuditSample(size=11))
    assert "Another tab" in read_status(review).audit_statement


def test_a_mark_outside_the_sample_keeps_the_sample(review):
    sample = list_tiles(act(review, DrawAuditSample(size=10)))
    send_marks(review, {tile.id: False for tile in sample[:5]})
    names = {tile.label for tile in sample}
    outside = next(tile for tile in list_tiles(act(review, RERANK)) if tile.label not in names)
    send_marks(review, {outside.id: False})
    assert list_tiles(act(review, CHECK)) == sample
    assert "5 to go" in read_status(review).audit_statement


@pytest.mark.usefixtures("small_pages")
def test_a_check_is_taken_up_on_its_first_unfinished_page(review):
    act(review, DrawAuditSample(size=10))
    reject_page(review)
    act(review, RERANK)
    assert act(review, CHECK).page == 1


def test_a_check_knows_its_matches_so_that_the_grid_can_ask_before_rejecting_them(review):
    matches = {tile.id for tile in list_tiles(show(review)) if tile.is_match}
    assert {tile.id for tile in list_tiles(act(review, CHECK)) if tile.is_match} == matches


def test_there_is_no_advice_to_stop_while_a_match_is_unmarked(review, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 5)
    monkeypatch.setattr(sentences, "ENOUGH_WITHOUT_FINDS", 10)
    for page in (1, 2, 3):
        act(review, TurnPage(page=page))
    assert (read_status(review).is_audit_due, count(review).reviewed_since_find) == (False, 15)
    assert "check" not in read_status(review).advice
    act(review, MoveThreshold(score=9))
    assert "last 15 photos had no new finds" in read_status(review).advice


def test_finds_outside_the_sample_lower_its_bound_until_they_refute_it(review):
    act(review, DrawAuditSample(size=13))
    bound = reject_page(review).counts.audit.bound
    others = list_tiles(act(review, RERANK))
    act(review, CHECK)
    bounds = [send_marks(review, {tile.id: True}).counts.audit.bound for tile in others[:4]]
    assert (bound, bounds) == (3, [2, 1, 0, None])
    assert "found more than it allowed for" in read_status(review).audit_statement


def test_a_filter_narrows_the_sample_and_never_replaces_it(review):
    names = list_names(act(review, DrawAuditSample(size=20)))
    review.change_filter(name="disc")
    discs = [name for name in names if "disc" in name]
    assert list_names(show(review)) == discs
    assert f"The filter hides {20 - len(discs)} of those" in read_status(review).audit_statement
    act(review, ClearFilter())
    statement = reject_page(review).audit_statement
    review.change_filter(name="zzz")
    assert read_status(review).empty_text == "No photo passes the filter."
    act(review, CHECK)
    act(review, ClearFilter())
    assert read_status(review).audit_statement == statement


def test_each_filter_has_its_own_sample(review):
    names = list_names(act(review, DrawAuditSample(size=10)))
    review.change_filter(name="disc")
    assert len(list_names(act(review, CHECK))) == 7
    assert "7 photos named “disc”" in read_status(review).audit_statement
    assert list_names(act(review, ClearFilter())) == names


def test_a_statement_leaves_out_the_photos_that_could_not_be_drawn(review, paintings, tmp_path):
    act(review, CHECK)
    send_step(review, "undo")
    assert "leaves out 1 photo that" in reject_page(review).audit_statement
    paintings.add(paint_folder(tmp_path / "more", 2, first=40))
    status = read_status(review)
    assert "leaves out 3 photos" in status.audit_statement
    assert [offer.label for offer in status.audit_offers] == ["Check the other 3"]


def test_every_photo_is_said_to_be_marked_only_while_it_is(review):
    assert reject_page(review).summary == "Every photo is marked."
    assert read_status(review).advice == "Export them, or add more photos."
    act(review, CHECK)
    status = send_step(review, "undo")
    assert status.summary == "26 unmarked photos."
    assert "unmarked again" in status.empty_text


def test_a_photo_that_was_unmarked_after_the_ranking_is_counted(review):
    first, second, *_ = list_tiles(show(review))
    send_marks(review, {first.id: True})
    act(review, RERANK)
    send_step(review, "undo")
    status = send_marks(review, {second.id: True})
    assert status.summary.endswith("among 25 unmarked photos.")
    assert "take in 1 photo that" in status.advice


def test_the_threshold_and_the_status_line_give_one_count(review):
    tiles = list_tiles(act(review, MoveThreshold(score=list_tiles(show(review))[16].score)))
    status = send_marks(review, {tile.id: True for tile in tiles[:2]})
    assert status.summary == "15 matches among 24 unmarked photos."
    assert status.threshold_label == "15 unmarked matches above the threshold"


@pytest.mark.usefixtures("small_pages")
def test_a_page_counts_what_was_marked_on_it_or_passed_forwards(review):
    first, second, *_ = list_tiles(show(review))
    assert list_yields(review) == []
    send_marks(review, {first.id: True, second.id: False})
    assert list_yields(review) == [(2, 1)]
    for page in (1, 2, 1):
        act(review, TurnPage(page=page))
    assert list_yields(review) == [(5, 1), (5, 0)]
    send_step(review, "undo")
    assert list_yields(review) == [(3, 0), (5, 0)]


@pytest.mark.usefixtures("small_pages")
def test_a_page_does_not_count_as_reviewed_by_appearing(review):
    for page in (1, 2, 3):
        act(review, TurnPage(page=page))
    send_marks(review, {list_tiles(act(review, RERANK))[0].id: True})
    for action in (RERANK, CHECK, RERANK):
        act(review, action)
    assert count(review).reviewed_since_find == 0
    act(review, TurnPage(page=1))
    assert count(review).reviewed_since_find == 5
