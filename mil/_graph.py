"""The nearest-neighbour graph over instances, and the two things that the papers do with it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from sklearn.metrics.pairwise import cosine_distances, euclidean_distances

from mil._bags import Array, Matrix

# Distances are computed this many at a time, so memory does not grow as the square of the data.
BLOCK_CELLS = 4_000_000


def distances(rows: Matrix, columns: Matrix, affinity: str = "gaussian") -> Array:
    """Return squared Euclidean distances for "gaussian", and 1 - cosine for "cosine"."""
    if affinity == "cosine":
        return np.asarray(cosine_distances(rows, columns))
    return np.asarray(euclidean_distances(rows, columns, squared=True))


def neighbour_graph(
    distances_from: Callable[[slice], Array], groups: Array, n_neighbors: int, width: float
) -> Matrix:
    """Join each instance to its nearest ones from other groups, with weight exp(-distance / width).

    `distances_from(rows)` gives a fresh array of distances from those instances to all. An edge
    exists where either end chose the other, so the result is symmetric.
    """
    count = len(groups)
    k, step = min(n_neighbors, count), max(1, BLOCK_CELLS // count)
    columns, weights = [], []
    for start in range(0, count, step):
        rows = slice(start, start + step)
        block = distances_from(rows)
        block[groups[rows, None] == groups] = np.inf
        nearest = np.argpartition(block, k - 1, axis=1)[:, :k]
        columns.append(nearest.ravel())
        weights.append(np.exp(-np.take_along_axis(block, nearest, axis=1).ravel() / width))
    edges = (np.concatenate(weights), np.concatenate(columns), np.arange(count + 1) * k)
    graph = sparse.csr_matrix(edges, shape=(count, count), dtype=float)
    return graph.maximum(graph.T).tocsr()


def laplacian(instances: Matrix, n_neighbors: int, gamma: float) -> Matrix:
    """Return IL-SMIL's L = D - W, where W is exp(-gamma * squared distance) between neighbours."""
    alone = np.arange(instances.shape[0])
    graph = neighbour_graph(
        lambda rows: distances(instances[rows], instances), alone, n_neighbors, 1 / gamma
    )
    return (sparse.diags(_degrees(graph)) - graph).tocsr()


def walk(graph: Matrix, start: Array, restart: float, *, closed_form: bool = False) -> Array:
    """Return the fixed point of x = (1 - restart) P x + restart * start, where P = D^-1 A.

    These are equations 2 (iterated) and 3 (closed form) of the RW-SVM paper. An instance with no
    edges keeps its starting value.
    """
    degrees = _degrees(graph)
    isolated = degrees < np.finfo(float).tiny
    moves = sparse.diags(1 / np.where(isolated, 1, degrees)) @ graph + sparse.diags(1.0 * isolated)
    moves = ((1 - restart) * moves).tocsr()
    if closed_form:
        return np.asarray(spsolve(sparse.identity(len(start)) - moves, restart * start))
    scores, restarts = start, restart * start
    while True:  # a contraction, so the change shrinks by (1 - restart) or faster
        previous, scores = scores, moves @ scores + restarts
        if np.abs(scores - previous).max() <= 1e-10:
            return np.asarray(scores)


def _degrees(graph: Matrix) -> Array:
    return np.asarray(graph.sum(axis=1)).ravel()
