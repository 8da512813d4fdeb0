"""What the pages have yielded, and the audit's bound on what is left."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest

from lcbir._core.filters import NO_FILTER, Filter
from lcbir._review import views
from lcbir._review.actions import DrawAuditSample, ShowView, TurnPage
from lcbir._review.paging import paginate_ranking
from lcbir._review.progress import bound_missed
from tests.lcbir.review.helpers import act, list_names, list_tiles, open_review


def compute_chance(population, relevant, sample, found):
    ways = comb(relevant, found) * comb(population - relevant, sample - found)
    return Fraction(ways, comb(population, sample))


def list_yields(progress):
    return [(page.reviewed, page.finds) for page in progress.summarize().pages]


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


def test_real_samples_are_even_and_their_bound_holds(review):
    progress = review.search.progress
    drawn = []
    holds = []
    for seed in range(400):
        audit = progress.start_audit(13, seed=seed)
        found = sum("disc" in photo.location.path.name for photo in audit.photos)
        drawn += [photo.number for photo in audit.photos]
        holds.append(7 - found <= bound_missed(audit.population, len(audit.photos), found))
    numbers, counts = np.unique(drawn, return_counts=True)
    assert numbers.tolist() == progress.find_unmarked().tolist()
    assert np.abs(counts - 200).max() < 40
    assert np.mean(holds) >= 0.95


def test_an_audit_gives_no_bound_until_all_of_it_is_marked(review, paintings):
    search = review.search
    *most, last = search.progress.start_audit(10, seed=0).photos
    search.mark_all(irrelevant=[photo.id for photo in most])
    assert search.progress.read_audit().bound is None
    search.mark(last.id)
    audit = open_review(paintings).search.progress.read_audit()
    assert (audit.population, audit.relevant) == (26, 1)
    assert audit.bound == bound_missed(26, 10, 1)
    only_discs = Filter(name="disc")
    audit = search.progress.start_audit(99, only_discs)
    assert len(audit.photos) == len(search.progress.find_unmarked(only_discs)) < 8


def test_a_page_counts_what_was_marked_on_it_or_passed(review):
    search, progress = review.search, review.search.progress
    paginator = paginate_ranking(
        review.collection.backend.store, 10, search.backend.rank(), NO_FILTER
    )
    tiles = paginator.lay_out(0)
    first_page = progress.record_page(tiles)
    assert list_yields(progress) == []
    search.mark_all([tiles[0][0].id], [tiles[1][0].id])
    assert list_yields(progress) == [(2, 1)]
    progress.record_turn(first_page)
    progress.record_turn(progress.record_page(paginator.lay_out(1)))
    assert list_yields(progress) == [(10, 1), (10, 0)]
    search.undo()
    assert list_yields(progress) == [(10, 0), (10, 0)]
    progress.record_page(tiles)
    assert list_yields(progress) == [(10, 0), (10, 0)]


def test_only_turning_forwards_passes_a_page(review, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 10)
    act(review, TurnPage(page=1))
    act(review, TurnPage(page=0))
    assert list_yields(review.search.progress) == [(10, 0)]


def test_an_audit_is_resumed_until_something_changes_outside_it(review):
    search, progress = review.search, review.search.progress
    sample = progress.resume_audit(10, NO_FILTER).photos
    search.mark(sample[0].id, False)
    assert progress.resume_audit(10, NO_FILTER).photos == sample
    assert progress.resume_audit(10, Filter(name="disc")).photos == sample
    search.mark(next(hit for hit in search.rank() if hit.id not in {photo.id for photo in sample}))
    assert progress.resume_audit(10, NO_FILTER).population == 24


def test_every_tab_sees_one_audit_sample_without_scores(review, paintings):
    screen = act(review, DrawAuditSample(size=10))
    assert (screen.view, screen.content.photo_count) == ("audit", 10)
    assert {(tile.score, tile.outline) for tile in list_tiles(screen)} == {(None, None)}
    assert [(option.size, option.best_bound) for option in screen.content.audit_options] == [
        (26, 0)
    ]
    assert list_names(act(open_review(paintings), ShowView(view="audit"))) == list_names(screen)
