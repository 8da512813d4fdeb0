"""Two ways to turn IL-SMIL's function and its two regularisers into a small linear problem.

Both regularisers together are gamma_a * (||f||^2 + ratio * f'Lf), with
ratio = gamma_i / (gamma_a n^2). Neither depends on the labels.
"""

import numpy as np
from scipy.linalg import cholesky, solve

from mil._bags import Array, Bags, Matrix, check_bags, dense
from mil._common.graph import laplacian


def graph_smoothness(bags: Bags, n_neighbors: int = 15, graph_gamma: float = 0.05) -> Array:
    """Return IL-SMIL's graph term for `ILSMIL.fit(smoothness=)`. It needs no labels.

    >>> graph_smoothness([[[0.0]], [[2.0]]], graph_gamma=np.log(2) / 4).round(3).tolist()
    [[0.5]]
    """
    instances = check_bags(bags).instances.astype(float)
    return dense(smoothness_matrix(instances, laplacian(instances, n_neighbors, graph_gamma)))


def smoothness_matrix(instances: Matrix, graph: Matrix) -> Matrix:
    """Return X'LX / n^2, so that equation 3 is w' (X'LX / n^2) w for f = Xw."""
    return instances.T @ (graph @ instances) / instances.shape[0] ** 2


def deformation(gram: Array, graph: Matrix, ratio: float, labelled: Array) -> Array:
    """Return T, the `labelled` columns of (I + ratio * L K)^-1.

    The optimum is f = K T b for one coefficient b per labelled instance, and its regularisers are
    gamma_a * b' (K T)[labelled] b: the graph is folded into the kernel.
    """
    columns = np.zeros((len(gram), len(labelled)))
    columns[labelled, np.arange(len(labelled))] = 1
    if ratio == 0:
        return columns
    system = ratio * (graph @ gram)
    system[np.diag_indices_from(system)] += 1
    return np.asarray(solve(system, columns, overwrite_a=True, check_finite=False))


def kernel_features(gram: Array) -> Array:
    """Return a lower triangular F with F F' = gram, to within a jitter that repeated rows need."""
    jitter = 1e-10 * max(float(gram.diagonal().max()), 1e-12)
    return np.asarray(cholesky((gram + gram.T) / 2 + jitter * np.eye(len(gram)), lower=True))
