"""The nearest-neighbour graph over instances, and the two things that the papers do with it."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances

from mil._bags import Array, Matrix, Stack

# Distances are computed this many at a time, so memory does not grow as the square of the data.
BLOCK_CELLS = 4_000_000


def distances(rows: Matrix, columns: Matrix, affinity: str = "gaussian") -> Array:
    """Return squared Euclidean distances for "gaussian", and 1 - cosine for "cosine"."""
    if affinity == "cosine":
        cosines = cosine_similarity(rows, columns)  # cosine_distances clips far more slowly
        return np.asarray(np.subtract(1, cosines, out=cosines).clip(0, 2, out=cosines))
    return np.asarray(euclidean_distances(rows, columns, squared=True))


def distance_blocks(rows: Matrix, columns: Matrix) -> Iterator[Array]:
    """Yield the squared distances from some of the rows at a time."""
    step = max(1, BLOCK_CELLS // columns.shape[0])
    for start in range(0, rows.shape[0], step):
        yield distances(rows[start : start + step], columns)


def nearest_in_bags(points: Matrix, stack: Stack) -> Array:
    """Return the squared distance from each point to each bag's nearest instance."""
    blocks = distance_blocks(points, stack.instances)
    return np.vstack([np.minimum.reduceat(block, stack.starts, axis=1) for block in blocks])


def kernel_sums(points: Matrix, instances: Matrix, gamma: float, summing: Matrix) -> Array:
    """Return the RBF kernel from each point to the instances, summed by `Stack.summing`."""
    blocks = distance_blocks(points, instances)
    return np.vstack([(summing @ np.exp(-gamma * block).T).T for block in blocks])


def neighbour_graph(
    distances_from: Callable[[slice], Array], groups: Array, n_neighbors: int, width: float
) -> Matrix:
    """Join each instance to its nearest ones from other groups, with weight exp(-distance / width).

    `distances_from(rows)` gives a fresh array of distances from those instances to all. An edge
    exists where either end chose the other, so the result is symmetric.
    """
    return graph_of(*neighbours(distances_from, groups, n_neighbors), width)


def neighbours(
    distances_from: Callable[[slice], Array], groups: Array, n_neighbors: int
) -> tuple[Array, Array]:
    """Return each instance's nearest ones from other groups, the nearest first, and how far."""
    count = len(groups)
    k, step = min(n_neighbors, count), max(1, BLOCK_CELLS // count)
    columns, lengths = [], []
    for start in range(0, count, step):
        rows = slice(start, start + step)
        block = distances_from(rows)
        block[groups[rows, None] == groups] = np.inf
        columns.append(np.argpartition(block, k - 1, axis=1)[:, :k].copy())
        lengths.append(np.take_along_axis(block, columns[-1], axis=1))
    order = np.vstack(lengths).argsort(axis=1)
    nearest, far = (np.take_along_axis(np.vstack(one), order, axis=1) for one in (columns, lengths))
    return nearest, far


def graph_of(nearest: Array, lengths: Array, width: float) -> Matrix:
    count, k = nearest.shape
    edges = (np.exp(-lengths.ravel() / width), nearest.ravel(), np.arange(count + 1) * k)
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
        if not np.abs(scores - previous).max() > 1e-10:  # so that NaN ends it too
            return np.asarray(scores)


def _degrees(graph: Matrix) -> Array:
    return np.asarray(graph.sum(axis=1)).ravel()
