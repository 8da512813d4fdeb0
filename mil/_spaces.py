"""Two ways to turn IL-SMIL's function and its two regularisers into a small linear problem.

Both regularisers together are gamma_a * (||f||^2 + ratio * f'Lf), with
ratio = gamma_i / (gamma_a n^2). Neither depends on the labels.
"""

import numpy as np
from scipy.linalg import cholesky, solve

from mil._bags import Array, Matrix


def smoothness_matrix(instances: Matrix, laplacian: Matrix) -> Matrix:
    """Return X'LX / n^2, so that equation 3 is w' (X'LX / n^2) w for f = Xw."""
    return instances.T @ (laplacian @ instances) / instances.shape[0] ** 2


def deformation(gram: Array, laplacian: Matrix, ratio: float, labelled: Array) -> Array:
    """Return T, the `labelled` columns of (I + ratio * L K)^-1.

    The optimum is f = K T b for one coefficient b per labelled instance, and its regularisers are
    gamma_a * b' (K T)[labelled] b: the graph is folded into the kernel.
    """
    columns = np.zeros((len(gram), len(labelled)))
    columns[labelled, np.arange(len(labelled))] = 1
    if ratio == 0:
        return columns
    system = ratio * (laplacian @ gram)
    system[np.diag_indices_from(system)] += 1
    return np.asarray(solve(system, columns, overwrite_a=True, check_finite=False))


def kernel_features(gram: Array) -> Array:
    """Return a lower triangular F with F F' = gram, to within a jitter that repeated rows need."""
    jitter = 1e-10 * max(float(gram.diagonal().max()), 1e-12)
    return np.asarray(cholesky((gram + gram.T) / 2 + jitter * np.eye(len(gram)), lower=True))
