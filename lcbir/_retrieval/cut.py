"""Where the matches end."""

import numpy as np

CUTS = np.linspace(0.1, 1.1, 101)
# Before looking at the collection, expect the end this far from ordinary to relevant.
EXPECTED, LEEWAY = 0.64, 0.35
SAID_LEEWAY = 0.12
# The scores' density is smoothed over this width, and under this floor counts as simply empty.
BANDWIDTH, FLOOR = 0.06, 0.005


def learn_cut(
    collection: np.ndarray, relevant: np.ndarray, irrelevant: np.ndarray, said: float | None = None
) -> float:
    """Return the score near the expected one where the collection has a gap and the marks agree.

    All are scores, with an ordinary image at 0 and the mean relevant one at 1. Words may have
    `said` where to expect it.

    >>> round(learn_cut(np.repeat([0.0, 0.5], 50), np.ones(9), np.zeros(9)), 1)
    0.3
    """
    if said is None:
        # Marked images score higher than unseen matches do, the more so the fewer they are.
        trust = len(relevant) / (len(relevant) + 1)
        cuts, surprise = CUTS, 0.5 * ((CUTS / trust - EXPECTED) / LEEWAY) ** 2
    else:
        cuts, surprise = CUTS + said - EXPECTED, 0.5 * ((CUTS - EXPECTED) / SAID_LEEWAY) ** 2
    density = np.exp(-0.5 * ((collection[:, None] - cuts) / BANDWIDTH) ** 2).mean(axis=0)
    density += FLOOR
    # A tail that merely thins out has no gap: only a dip below a later crowd counts.
    gap = np.log(np.maximum.accumulate(density[::-1])[::-1] / density)
    missed = (relevant[:, None] < cuts).sum(axis=0) / max(len(relevant), 1)
    admitted = (irrelevant[:, None] >= cuts).sum(axis=0) / max(len(irrelevant), 1)
    return float(cuts[np.argmin(surprise - gap + 2 * (missed + admitted))])
