"""Distances between instances, their nearest-neighbour graph, its Laplacian and its random walk."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances

from mil._bags import Array, Matrix, Stack

# Distances are computed this many at a time, so memory does not grow as the square of the data.
BLOCK_CELLS = 4_000_000
# The iterated random walk ends when no score changes by more than this.
WALK_TOLERANCE = 1e-10


class NeighbourLists(NamedTuple):
    """Each instance's neighbours, the nearest first. Both arrays have shape (instances, k)."""

    indices: Array
    distances: Array


def iter_row_blocks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Yield slices that cover a matrix's rows, each with at most about `BLOCK_CELLS` cells."""
    step = max(1, BLOCK_CELLS // n_columns)
    for start in range(0, n_rows, step):
        yield slice(start, start + step)


def compute_distances(rows: Matrix, columns: Matrix, affinity: str = "gaussian") -> Array:
    """Return squared Euclidean distances for "gaussian", and 1 - cosine for "cosine"."""
    if affinity == "cosine":
        cosines = cosine_similarity(rows, columns)  # cosine_distances clips far more slowly
        return np.asarray(np.subtract(1, cosines, out=cosines).clip(0, 2, out=cosines))
    return np.asarray(euclidean_distances(rows, columns, squared=True))


def compute_bag_distances(points: Matrix, stack: Stack) -> Array:
    """Return the squared distance from each point to each bag's nearest instance."""
    blocks = _iter_distance_blocks(points, stack.instances)
    return np.vstack([np.minimum.reduceat(block, stack.starts, axis=1) for block in blocks])


def compute_kernel_sums(points: Matrix, instances: Matrix, gamma: float, pooling: Matrix) -> Array:
    """Return the RBF kernel from each point to the instances, summed within each bag.

    `pooling` comes from `Stack.make_pooling_matrix`. The result has shape (points, bags).
    """
    blocks = _iter_distance_blocks(points, instances)
    return np.vstack([(pooling @ np.exp(-gamma * block).T).T for block in blocks])


def find_neighbours(
    get_distances: Callable[[slice], Array], groups: Array, n_neighbors: int
) -> NeighbourLists:
    """Return each instance's nearest neighbours among the instances of other groups.

    `get_distances(rows)` gives the distances from those instances to all, in a fresh array, which
    is overwritten here.
    """
    n_instances = len(groups)
    k = min(n_neighbors, n_instances)
    index_blocks = []
    distance_blocks = []
    for rows in iter_row_blocks(n_instances, n_instances):
        block = get_distances(rows)
        block[groups[rows, None] == groups] = np.inf
        nearest = np.argpartition(block, k - 1, axis=1)[:, :k].copy()
        index_blocks.append(nearest)
        distance_blocks.append(np.take_along_axis(block, nearest, axis=1))
    distances = np.vstack(distance_blocks)
    order = distances.argsort(axis=1)
    return NeighbourLists(
        np.take_along_axis(np.vstack(index_blocks), order, axis=1),
        np.take_along_axis(distances, order, axis=1),
    )


def build_graph(neighbours: NeighbourLists, width: float) -> Matrix:
    """Return the graph that joins neighbours, with weight exp(-distance / width).

    An edge exists where either end chose the other, so the matrix is symmetric.
    """
    n_instances, k = neighbours.indices.shape
    weights = np.exp(-neighbours.distances.ravel() / width)
    row_starts = np.arange(n_instances + 1) * k
    graph = sparse.csr_matrix(
        (weights, neighbours.indices.ravel(), row_starts),
        shape=(n_instances, n_instances),
        dtype=float,
    )
    return graph.maximum(graph.T).tocsr()


def build_laplacian(
    instances: Matrix, n_neighbors: int, gamma: float, kind: str = "plain"
) -> Matrix:
    """Return the matrix M of IL-SMIL's graph term, f'Mf.

    W is exp(-gamma * squared distance) between neighbours, and D has its row sums. The "plain" kind
    is the paper's (D - W) / n^2, and the "normalized" one is D^-1/2 (D - W) D^-1/2.
    """
    # Each instance is a group by itself, so its neighbours may be in the same bag.
    groups = np.arange(instances.shape[0])
    neighbours = find_neighbours(
        lambda rows: compute_distances(instances[rows], instances), groups, n_neighbors
    )
    graph = build_graph(neighbours, 1 / gamma)
    degrees = _compute_degrees(graph)
    laplacian = sparse.diags(degrees) - graph
    if kind == "plain":
        return (laplacian / len(degrees) ** 2).tocsr()
    scale = sparse.diags(1 / np.sqrt(degrees.clip(np.finfo(float).tiny)))
    return (scale @ laplacian @ scale).tocsr()


def run_random_walk(
    graph: Matrix, start: Array, restart: float, *, closed_form: bool = False
) -> Array:
    """Return the fixed point of x = (1 - restart) P x + restart * start, where P = D^-1 A.

    These are equations 2 (iterated) and 3 (closed form) of the RW-SVM paper. An instance with no
    edges keeps its starting value.
    """
    degrees = _compute_degrees(graph)
    is_isolated = degrees < np.finfo(float).tiny
    self_loops = sparse.diags(is_isolated.astype(float))
    transitions = sparse.diags(1 / np.where(is_isolated, 1, degrees)) @ graph + self_loops
    transitions = ((1 - restart) * transitions).tocsr()
    restarts = restart * start
    if closed_form:
        return np.asarray(spsolve(sparse.identity(len(start)) - transitions, restarts))

    scores = start
    while True:  # a contraction, so the change shrinks by (1 - restart) or faster
        previous = scores
        scores = transitions @ scores + restarts
        if not np.abs(scores - previous).max() > WALK_TOLERANCE:  # so that NaN ends it too
            return np.asarray(scores)


def _iter_distance_blocks(points: Matrix, instances: Matrix) -> Iterator[Array]:
    """Yield the squared distances to the instances, from a block of points at a time."""
    for rows in iter_row_blocks(points.shape[0], instances.shape[0]):
        yield compute_distances(points[rows], instances)


def _compute_degrees(graph: Matrix) -> Array:
    return np.asarray(graph.sum(axis=1)).ravel()
