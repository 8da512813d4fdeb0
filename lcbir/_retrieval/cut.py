"""Where the matches end."""

import numpy as np

CUTS = np.linspace(0.1, 0.9, 81)
# Before looking at the collection, expect the end about halfway from ordinary to relevant.
EXPECTED, LEEWAY = 0.56, 0.19
# The scores' density is smoothed over this width, and under this floor counts as simply empty.
BANDWIDTH, FLOOR = 0.05, 0.005


def learn_cut(collection: np.ndarray, relevant: np.ndarray, irrelevant: np.ndarray) -> float:
    """Return the score near the expected one where the collection thins out and the marks agree.

    All are scores, with an ordinary image at 0 and the mean relevant one at 1.

    >>> round(learn_cut(np.repeat([0.0, 0.5], 50), np.ones(9), np.zeros(9)), 1)
    0.3
    """
    # Marked images score higher than unseen matches do, the more so the fewer they are.
    trust = len(relevant) / (len(relevant) + 1)
    surprise = 0.5 * ((CUTS / trust - EXPECTED) / LEEWAY) ** 2
    density = np.exp(-0.5 * ((collection[:, None] - CUTS) / BANDWIDTH) ** 2).mean(axis=0)
    missed = (relevant[:, None] < CUTS).mean(axis=0)
    admitted = (irrelevant[:, None] >= CUTS).sum(axis=0) / max(len(irrelevant), 1)
    return float(CUTS[np.argmin(surprise + np.log(density + FLOOR) + 2 * (missed + admitted))])
