"""Small synthetic bags for the tests of the learners and of their evaluation."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from mil.evaluation import LabelledBags


def make_overlapping_bags():
    """Return 50 bags whose classes overlap, and their boolean labels; every third is positive."""
    rng = np.random.default_rng(0)
    y = np.arange(50) % 3 == 0
    return [rng.normal(0.3 * label, 1, (rng.integers(1, 8), 3)) for label in y], y


def make_small_set(kind="dense"):
    """Return 40 bags in which a positive bag's first instance stands out; "text" is sparse."""
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    bags = [rng.uniform(size=(rng.integers(1, 5), 8)) for _ in y]
    for bag, label in zip(bags, y, strict=True):
        bag[0, 0] += 0.5 * label
    if kind == "text":
        bags = [sparse.hstack([bag, sparse.random(len(bag), 900, 0.01, rng=rng)]) for bag in bags]
    return LabelledBags.from_bags("small", bags, y)


def compute_rbf_kernel(model, rows, columns):
    return np.exp(-model.gamma_ * cdist(rows, columns, "sqeuclidean"))
