"""What the pages paid, and the bound on what is left."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest

from lcbir._core.filters import Filter
from lcbir._core.types import Mark
from lcbir._review.progress import upper_bound_on_missed
from tests.helpers import discs


def chance(population, relevant, sample, found):
    ways = comb(relevant, found) * comb(population - relevant, sample - found)
    return Fraction(ways, comb(population, sample))


@pytest.mark.parametrize(("population", "sample"), [(1, 1), (9, 8), (37, 11), (150, 72), (301, 36)])
def test_the_bound_covers_every_truth_and_no_smaller_one_would(population, sample):
    bounds = [
        found + upper_bound_on_missed(population, sample, found) for found in range(sample + 1)
    ]

    def failing(truth, bounds):
        short = [found for found, bound in enumerate(bounds) if bound < truth]
        return sum(chance(population, truth, sample, found) for found in short)

    assert max(failing(truth, bounds) for truth in range(population + 1)) <= Fraction(1, 20)
    for found, bound in enumerate(bounds):
        lowered = [min(one, bound - 1) for one in bounds[: found + 1]] + bounds[found + 1 :]
        assert failing(bound, lowered) > Fraction(1, 20)


def test_a_million_photos_give_the_rule_of_three():
    assert upper_bound_on_missed(10**6, 1000, 0) == pytest.approx(3000, rel=0.01)


def test_real_samples_are_even_and_their_bound_holds(paintings, painted):
    tally = discs(paintings, painted).tally
    drawn, held = [], []
    for seed in range(400):
        tally.draw(13, seed=seed)
        check = tally.check()
        found = sum("disc" in photo.location.label.rpartition("/")[2] for photo in check.sample)
        drawn += [photo.number for photo in check.sample]
        held.append(7 - found <= upper_bound_on_missed(check.unmarked, len(check.sample), found))
    numbers, counts = np.unique(drawn, return_counts=True)
    assert numbers.tolist() == tally.unmarked().tolist()
    assert np.abs(counts - 200).max() < 40
    assert np.mean(held) >= 0.95


def test_a_check_gives_no_bound_until_all_of_it_is_marked(paintings, painted):
    search = discs(paintings, painted)
    search.tally.draw(10, seed=0)
    *most, last = search.tally.check().sample
    search.update((photo.id, Mark(False)) for photo in most)
    assert search.tally.check().most_left is None
    search.mark(last.id)
    check = paintings.search("discs").tally.check()
    assert (check.unmarked, check.found, check.most_left) == (
        26,
        1,
        upper_bound_on_missed(26, 10, 1),
    )
    search.tally.draw(99, Filter(name="disc"))
    assert len(search.tally.check().sample) == len(search.tally.unmarked(Filter(name="disc"))) < 8


def test_a_page_counts_what_was_marked_on_it_or_passed(paintings, painted):
    search = discs(paintings, painted)
    tally, paging = search.tally, search._backend.rank().paging(10)
    first = tally.show(page := paging.page(0))
    assert tally.pages() == []
    search.update([(page[0][0].id, Mark(True)), (page[1][0].id, Mark(False))])
    assert tally.pages() == [(2, 1)]
    tally.turn(first)
    tally.turn(tally.show(paging.page(1)))
    assert tally.pages() == [(10, 1), (10, 0)]
    search.undo()
    assert tally.pages() == [(10, 0), (10, 0)]
    tally.show(page)
    assert tally.pages() == [(10, 0), (10, 0)]


def test_a_check_is_resumed_until_something_changes_outside_it(paintings, painted):
    search = discs(paintings, painted)
    sample = search.tally.resume(10, Filter()).sample
    search.mark(sample[0].id, False)
    assert search.tally.resume(10, Filter()).sample == sample
    search.mark(next(hit for hit in search.rank() if hit._photo not in sample))
    assert search.tally.resume(10, Filter()).unmarked == 24
