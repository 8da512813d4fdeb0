"""How far a ranking follows the approximate index, on scores whose errors are known."""

import numpy as np
import pytest

from lcbir._ranking import retrieval, scoring
from lcbir._ranking.methods import LinearModel

IMAGES, LIMIT = 200_000, 48
EVERY = np.arange(IMAGES)


class Noisy:
    """An index with one region an image. Estimates miss it by `error`; wholes add `lift`."""

    ivf_pq, rows, sample = object(), EVERY, EVERY[:10]

    def __init__(self, seed, error, lift):
        self.regions, errors, wholes = np.random.default_rng(seed).normal(size=(3, IMAGES))
        self.estimates, self.wholes, self.scored = self.regions + error * errors, lift * wholes, 0

    def __len__(self):
        return IMAGES

    def score_best_regions(self, _, numbers):
        self.scored += len(numbers)
        return self.regions[numbers]

    def score_whole_images(self, _, numbers):
        return self.wholes[numbers]

    def search_approximately(self, _, count):
        found = np.sort(np.argsort(-self.estimates)[:count])
        return found, self.estimates[found]

    def make_scorer(self):
        return scoring.Scorer(self, LinearModel(np.ones(1), np.ones(1)))

    def agreement(self, among=EVERY):
        exact = among[np.argsort(-(self.regions + self.wholes)[among])[:LIMIT]]
        return np.isin(exact, retrieval.find_best(self.make_scorer(), among, LIMIT)[0]).mean()


@pytest.mark.parametrize(
    ("error", "lift", "rule"), [(0.4, 0, "MAX_LATE_SCORED"), (0.1, 0.8, "MAX_LATE_PROPOSED")]
)
def test_the_list_grows_as_far_as_the_best_lie(monkeypatch, error, lift, rule):
    indexes = [Noisy(seed, error, lift) for seed in range(8)]
    assert np.mean([index.agreement() for index in indexes]) >= 0.98
    assert max(index.scored for index in indexes) < IMAGES / 20
    monkeypatch.setattr(retrieval, rule, 1)
    assert np.mean([index.agreement() for index in indexes]) < 0.95


def test_good_estimates_need_few_exact_scores():
    index = Noisy(0, 0.02, 0.1)
    assert index.agreement() == 1
    assert index.scored < 5 * LIMIT


@pytest.mark.parametrize("left", [0, 1, 10])
def test_a_filter_that_leaves_few_of_the_proposals_still_gets_its_best(left):
    index = Noisy(0, 0, 0)
    index.regions[:left] = index.estimates[:left] = 9
    assert index.agreement(np.flatnonzero((index.estimates < 1) | (index.estimates == 9))) == 1


def test_the_proposed_images_are_ascending_and_hold_the_best():
    scorer = Noisy(0, 0.1, 0.5).make_scorer()
    proposed = retrieval.retrieve(scorer, EVERY, LIMIT).proposed
    assert len(proposed) < IMAGES / 10
    assert (np.diff(proposed) > 0).all()
    assert np.isin(retrieval.find_best(scorer, EVERY, LIMIT)[0], proposed).all()


def test_equal_scores_end_the_search():
    index = Noisy(0, 0, 0)
    index.regions[:] = index.estimates[:] = 1
    assert len(retrieval.find_best(index.make_scorer(), EVERY, LIMIT)[0]) == LIMIT
    assert index.scored < 5 * LIMIT
