"""IL-SMIL's two regularisers, in the forms that turn its fit into a small linear problem.

Together they are gamma_a * (||f||^2 + ratio * f'Lf), with ratio = gamma_i / gamma_a and L from
`build_laplacian`. Neither depends on the labels. A linear f needs only the smoothness matrix; with
a kernel, the graph is folded into the kernel.
"""

import numpy as np
from scipy.linalg import cholesky, solve

from mil._bags import Array, Bags, Matrix, check_bags, dense
from mil._common.graph import build_laplacian

# Added to a kernel matrix's diagonal, relative to its largest entry. Repeated instances make the
# matrix singular, and Cholesky's factorisation would fail.
JITTER = 1e-10
LAPLACIANS = "plain", "normalized"


def graph_smoothness(
    bags: Bags, n_neighbors: int = 15, graph_gamma: float = 0.05, laplacian: str = "plain"
) -> Array:
    """Return IL-SMIL's graph term, to compute once and pass to many fits.

    It needs no labels. Give it to `ILSMIL.fit` as `smoothness`.

    Parameters
    ----------
    bags : list of arrays of shape (instances, features)
        The bags whose instances make up the graph.
    n_neighbors : int, default=15
        The number of neighbours of each instance.
    graph_gamma : float, default=0.05
        An edge has weight exp(-graph_gamma * distance^2).
    laplacian : {"plain", "normalized"}, default="plain"
        As in `ILSMIL`.

    Returns
    -------
    ndarray of shape (features, features)
        X'LX / n^2, for the n instances X and their graph's Laplacian L. The normalised one has
        no 1 / n^2.

    Examples
    --------
    >>> graph_smoothness([[[0.0]], [[2.0]]], graph_gamma=np.log(2) / 4).round(3).tolist()
    [[0.5]]
    """
    instances = check_bags(bags).instances.astype(float)
    if laplacian not in LAPLACIANS:
        raise ValueError(f"laplacian is {laplacian!r}: use 'plain' or 'normalized'.")
    matrix = build_laplacian(instances, n_neighbors, graph_gamma, laplacian)
    return dense(compute_smoothness(instances, matrix))


def compute_smoothness(instances: Matrix, laplacian: Matrix) -> Matrix:
    """Return X'LX, so that equation 3 is w' (X'LX) w for f = Xw."""
    return instances.T @ (laplacian @ instances)


def compute_deformation(gram: Array, laplacian: Matrix, ratio: float, labelled: Array) -> Array:
    """Return T, the columns of (I + ratio * L K)^-1 for the `labelled` instances.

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


def factorize_kernel(gram: Array) -> Array:
    """Return lower triangular features F with F F' = gram, to within `JITTER`."""
    jitter = JITTER * max(float(gram.diagonal().max()), 1e-12)
    return np.asarray(cholesky((gram + gram.T) / 2 + jitter * np.eye(len(gram)), lower=True))
