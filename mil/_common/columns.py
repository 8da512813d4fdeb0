"""Statistics of the features, which work alike on dense and sparse instances."""

import numpy as np
from scipy import sparse

from mil._bags import Array, Matrix

# Kernel widths divide by the total variance, which is zero when all instances are equal.
MIN_VARIANCE = 1e-12


def find_used_columns(instances: Matrix) -> Array:
    """Return the indices of the features that are not zero throughout, which for text are few."""
    return np.flatnonzero(np.asarray(abs(instances).sum(axis=0)).ravel())


def square(instances: Matrix) -> Matrix:
    """Return the square of every entry. A sparse matrix stays sparse."""
    return instances.multiply(instances) if sparse.issparse(instances) else instances**2


def compute_means(instances: Matrix) -> Array:
    """Return the mean of each feature."""
    return np.asarray(instances.mean(axis=0), float).ravel()


def compute_total_variance(instances: Matrix) -> float:
    """Return the sum of the features' variances, which is the unit of the kernels' widths.

    It equals half the mean squared distance between instances.
    """
    variances = compute_means(square(instances)) - compute_means(instances) ** 2
    return max(float(variances.clip(0).sum()), MIN_VARIANCE)
