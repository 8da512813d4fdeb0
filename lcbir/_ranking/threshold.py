"""Where the matches end. All are scores: 0 for an ordinary image, 1 for the mean relevant one."""

from dataclasses import dataclass

import numpy as np

THRESHOLDS = np.linspace(0.1, 1.1, 101)
# So many of the best unmarked images tell how unseen matches score.
BEST = 10
# The scores' density is smoothed over this width, and under this floor counts as simply empty.
BANDWIDTH, FLOOR = 0.06, 0.005


@dataclass(frozen=True)
class ThresholdPrior:
    """Where the end should be, give or take `leeway`, and the `cuts` to choose among."""

    score: float
    leeway: float
    cuts: np.ndarray


def prior_from_text(said: float) -> ThresholdPrior:
    return ThresholdPrior(said, 0.12, THRESHOLDS + said - 0.64)


def prior_from_marks(best: np.ndarray, collection: np.ndarray, relevant: int) -> ThresholdPrior:
    """Expect the end below the best unmarked images, the further the more the collection varies.

    Marked images score higher than unseen matches do, the more so the fewer they are.
    """
    below = 0.15 + 0.9 * best.sum() / max(len(best), 1) - 1.5 * collection.std() - 0.25 / relevant
    return ThresholdPrior(max(below, 0.4 * relevant / (relevant + 1)), 0.16, THRESHOLDS)


def estimate_threshold(
    collection: np.ndarray, relevant: np.ndarray, irrelevant: np.ndarray, expected: ThresholdPrior
) -> float:
    """Return the score near the expected one where the collection has a gap and the marks agree.

    >>> scores = np.repeat([0.0, 0.5], 50)
    >>> round(estimate_threshold(scores, np.ones(9), np.zeros(9), ThresholdPrior(0.5, 0.16, THRESHOLDS)), 1)
    0.3
    """
    cuts = expected.cuts
    surprise = 0.5 * ((cuts - expected.score) / expected.leeway) ** 2
    density = np.exp(-0.5 * ((collection[:, None] - cuts) / BANDWIDTH) ** 2).mean(axis=0)
    density += FLOOR
    # A tail that merely thins out has no gap: only a dip below a later crowd counts.
    gap = np.log(np.maximum.accumulate(density[::-1])[::-1] / density)
    missed = (relevant[:, None] < cuts).sum(axis=0) / max(len(relevant), 1)
    admitted = (irrelevant[:, None] >= cuts).sum(axis=0) / max(len(irrelevant), 1)
    return float(cuts[np.argmin(surprise - gap + 2 * (missed + admitted))])
