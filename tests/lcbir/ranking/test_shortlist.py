"""How far a ranking follows the codes, on scores whose errors are known."""

import numpy as np
import pytest

from lcbir._ranking import scoring
from lcbir._ranking.methods import LinearModel

IMAGES, LIMIT = 200_000, 48
EVERY = np.arange(IMAGES)


class Noisy:
    """An index with one region an image. Codes miss it by `error`, and wholes add `lift`."""

    codes, rows, sample = object(), EVERY, EVERY[:10]

    def __init__(self, seed, error, lift):
        self.regions, errors, wholes = np.random.default_rng(seed).normal(size=(3, IMAGES))
        self.rough, self.wholes, self.scored = self.regions + error * errors, lift * wholes, 0

    def __len__(self):
        return IMAGES

    def best_region_scores(self, _, numbers):
        self.scored += len(numbers)
        return self.regions[numbers]

    def whole_scores(self, _, numbers):
        return self.wholes[numbers]

    def approximate_best(self, _, count):
        found = np.sort(np.argsort(-self.rough)[:count])
        return found, self.rough[found]

    def ranked(self):
        return scoring.Scorer(self, LinearModel(np.ones(1), np.ones(1)))

    def agreement(self, among=EVERY):
        exact = among[np.argsort(-(self.regions + self.wholes)[among])[:LIMIT]]
        return np.isin(exact, self.ranked().top(among, LIMIT)[0]).mean()


@pytest.mark.parametrize(
    ("error", "lift", "rule"), [(0.4, 0, "LATE_SCORED"), (0.1, 0.8, "LATE_PROPOSED")]
)
def test_the_list_grows_as_far_as_the_best_lie(monkeypatch, error, lift, rule):
    indexes = [Noisy(seed, error, lift) for seed in range(8)]
    assert np.mean([one.agreement() for one in indexes]) >= 0.98
    assert max(one.scored for one in indexes) < IMAGES / 20
    monkeypatch.setattr(scoring, rule, 1)
    assert np.mean([one.agreement() for one in indexes]) < 0.95


def test_good_codes_need_few_exact_scores():
    index = Noisy(0, 0.02, 0.1)
    assert index.agreement() == 1
    assert index.scored < 5 * LIMIT


@pytest.mark.parametrize("left", [0, 1, 10])
def test_a_filter_that_leaves_few_of_the_proposals_still_gets_its_best(left):
    index = Noisy(0, 0, 0)
    index.regions[:left] = index.rough[:left] = 9
    assert index.agreement(np.flatnonzero((index.rough < 1) | (index.rough == 9))) == 1


def test_the_promising_images_are_ascending_and_hold_the_best():
    ranked = Noisy(0, 0.1, 0.5).ranked()
    promising = ranked.promising(EVERY, LIMIT)
    assert len(promising) < IMAGES / 10
    assert (np.diff(promising) > 0).all()
    assert np.isin(ranked.top(EVERY, LIMIT)[0], promising).all()


def test_equal_scores_end_the_search():
    index = Noisy(0, 0, 0)
    index.regions[:] = index.rough[:] = 1
    assert len(index.ranked().top(EVERY, LIMIT)[0]) == LIMIT
    assert index.scored < 5 * LIMIT
