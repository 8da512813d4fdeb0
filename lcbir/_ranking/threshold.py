"""The last stage of a ranking: the threshold, which is the score where the matches end.

All scores here are calibrated: 0 for an ordinary image, and 1 for the mean relevant one.
"""

from dataclasses import dataclass

import numpy as np

from lcbir._core.types import Threshold
from lcbir._ranking.fit import Fit
from lcbir._ranking.retrieval import find_best
from lcbir._ranking.scoring import Scorer

# The thresholds that an estimate from marks chooses among.
THRESHOLDS = np.linspace(0.1, 1.1, 101)
# For a text query those are shifted, so that this one falls on the text's own estimate.
TEXT_CENTRE = 0.64
# How far the threshold may well lie from the estimate by a text query.
TEXT_SPREAD = 0.12
# The same for marks, which say less about it.
MARKS_SPREAD = 0.16
# This many of the best unmarked images tell how unseen matches score.
BEST_IMAGES = 10
# The density of the collection's scores is smoothed over this width.
BANDWIDTH = 0.06
# A density under this counts as simply empty.
MIN_DENSITY = 0.005
# The cost of putting all the relevant, or all the irrelevant, marks on the wrong side.
MISTAKE_COST = 2
# The threshold that marks suggest is a line in three things, fitted on simulated searches.
PRIOR_INTERCEPT = 0.15
# It rises with the mean score of the best unmarked images,
BEST_SCORE_WEIGHT = 0.9
# falls with the standard deviation of the collection's scores,
SPREAD_WEIGHT = 1.5
# and falls by this over the number of relevant marks, as a few marks flatter their own photos.
FEW_MARKS_PENALTY = 0.25
# With many marks it is at least this, so that a search with nothing left to find has no matches.
MIN_PRIOR = 0.4
# Rounding moves a score with the batch that it is computed in, by less than this.
SCORE_MARGIN = 1e-5


@dataclass(frozen=True)
class ThresholdPrior:
    """Where the threshold is expected, give or take `spread`, and the `choices` for it."""

    mean: float
    spread: float
    choices: np.ndarray


def estimate_threshold(scorer: Scorer, fit: Fit, best_scores: np.ndarray) -> float:
    """Return the automatic threshold, given the scores of the best unmarked images."""
    collection, relevant, irrelevant = (
        scorer.calibrate(scorer.score_raw(numbers))
        for numbers in (
            scorer.ordinary_images,
            fit.training_set.relevant,
            fit.training_set.irrelevant,
        )
    )
    if fit.calibration:
        expected = fit.calibration.threshold / fit.calibration.unit
        prior = ThresholdPrior(expected, TEXT_SPREAD, THRESHOLDS + expected - TEXT_CENTRE)
    else:
        prior = _estimate_prior(best_scores[:BEST_IMAGES], collection, max(len(relevant), 1))
    return choose_threshold(collection, relevant, irrelevant, prior)


def choose_threshold(
    collection: np.ndarray, relevant: np.ndarray, irrelevant: np.ndarray, prior: ThresholdPrior
) -> float:
    """Return the score near the prior's mean where the collection has a gap and the marks agree.

    >>> scores, prior = np.repeat([0.0, 0.5], 50), ThresholdPrior(0.5, 0.16, THRESHOLDS)
    >>> round(choose_threshold(scores, np.ones(9), np.zeros(9), prior), 1)
    0.3
    """
    choices = prior.choices
    surprise = 0.5 * ((choices - prior.mean) / prior.spread) ** 2
    density = np.exp(-0.5 * ((collection[:, None] - choices) / BANDWIDTH) ** 2).mean(axis=0)
    density += MIN_DENSITY
    # A tail that merely thins out has no gap: only a dip below a later peak counts.
    gap = np.log(np.maximum.accumulate(density[::-1])[::-1] / density)
    missed = (relevant[:, None] < choices).sum(axis=0) / max(len(relevant), 1)
    admitted = (irrelevant[:, None] >= choices).sum(axis=0) / max(len(irrelevant), 1)
    return float(choices[np.argmin(surprise - gap + MISTAKE_COST * (missed + admitted))])


def apply_user_threshold(
    threshold: Threshold, scorer: Scorer, unmarked: np.ndarray, mark_count: int, automatic: float
) -> float:
    """Return the lowest score that counts as a match, under a threshold that the user set.

    It stays above every photo that they left below it, whatever that photo scores now.
    """
    if threshold.above is None:  # it was given as a number, and stays at it
        return threshold.score
    below = np.setdiff1d(unmarked, [*threshold.above, *threshold.marked])
    best_below = find_best(scorer, below[below < threshold.first_new_image], 1, mark_count).scores
    if len(best_below):
        return float(best_below[0]) + SCORE_MARGIN
    above = np.intersect1d(unmarked, np.array(threshold.above, int))
    return float(scorer.score(above).min(initial=automatic)) - SCORE_MARGIN


def _estimate_prior(best: np.ndarray, collection: np.ndarray, relevant: int) -> ThresholdPrior:
    """Expect the threshold below the best unmarked images, the further the more scores vary.

    Marked images score higher than unseen matches do, the more so the fewer they are.
    """
    mean = (
        PRIOR_INTERCEPT
        + BEST_SCORE_WEIGHT * best.sum() / max(len(best), 1)
        - SPREAD_WEIGHT * collection.std()
        - FEW_MARKS_PENALTY / relevant
    )
    lowest = MIN_PRIOR * relevant / (relevant + 1)
    return ThresholdPrior(max(mean, lowest), MARKS_SPREAD, THRESHOLDS)
