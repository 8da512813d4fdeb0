"""GraphScaler: features in which a dot product says whether two instances are the same thing."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mil._bags import Array, Bags, check_bags, dense
from mil._common.graph import iter_row_blocks

# A cosine above this means that an instance has met itself among the fitted instances.
SAME_INSTANCE_COSINE = 1 - 1e-5


class GraphScaler(TransformerMixin, BaseEstimator):
    """Whiten instances, then move each towards its nearest neighbours in other bags.

    The move is one step of a random walk, taken by the features. It strengthens what recurs from
    bag to bag and weakens what is particular to one. It uses no labels.

    Parameters
    ----------
    n_components : int, default=192
        The most principal directions to keep. Each is divided by the root of its variance plus the
        mean variance, which tempers the strong directions without amplifying noise.
    n_neighbors : int, default=8
        The number of neighbours of each instance, among the instances seen by `fit`.
    smoothing : float, default=3.0
        The weight of the neighbours' mean, where the instance itself has 1. A neighbour counts by
        its cosine, so an instance that resembles nothing stays where it is.

    Attributes
    ----------
    mean_ : ndarray of shape (features,)
        The mean of the fitted instances.
    components_ : ndarray of shape (features, components)
        The whitening matrix.
    anchors_ : ndarray of shape (instances, components)
        The fitted instances, whitened. Neighbours are drawn from these.
    anchor_bags_ : ndarray of shape (instances,)
        The index of each anchor's bag.

    Examples
    --------
    >>> bags = [[[0, 0, 1], [1, 1, 0]], [[1, 0.9, 0]]]
    >>> [bag.shape for bag in GraphScaler(n_components=2).fit_transform(bags)]
    [(2, 2), (1, 2)]
    """

    def __init__(
        self, *, n_components: int = 192, n_neighbors: int = 8, smoothing: float = 3.0
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing

    def fit(self, bags: Bags, y: Any = None) -> Self:
        """Learn the whitening, and keep the instances as anchors.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags to learn from. Sparse bags are made dense.
        y : ignored
            Accepted for the sake of pipelines.

        Returns
        -------
        self
            The fitted scaler.
        """
        stack = check_bags(bags)
        instances = dense(stack.instances)
        self.mean_ = instances.mean(axis=0).astype(np.float32)
        centred = (instances - self.mean_).astype(float)
        variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
        scaled = directions / np.sqrt(variances + variances.mean() + 1e-12)
        strongest_first = scaled[:, ::-1]
        self.components_ = strongest_first[:, : self.n_components].astype(np.float32)
        self.anchors_ = self._whiten(instances)
        self.anchor_bags_ = stack.bag_index
        return self

    def transform(self, bags: Bags) -> list[Array]:
        """Return the bags whitened and smoothed.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags to transform.

        Returns
        -------
        list of ndarray of shape (instances, components)
            Dense float32 rows of unit length.
        """
        check_is_fitted(self)
        stack = check_bags(bags, len(self.mean_))
        rows = self._whiten(dense(stack.instances))
        if self.smoothing:
            blocks = iter_row_blocks(len(rows), len(self.anchors_))
            means = np.concatenate([self._average_neighbours(rows[block]) for block in blocks])
            rows = _normalize_rows(rows + np.float32(self.smoothing) * means)
        return stack.split(rows)

    def _whiten(self, instances: Array) -> Array:
        return _normalize_rows((instances.astype(np.float32) - self.mean_) @ self.components_)

    def _average_neighbours(self, rows: Array) -> Array:
        """Return the mean of each row's nearest anchors, each weighted by its cosine."""
        row_index = np.arange(len(rows))
        cosines = rows @ self.anchors_.T
        closest = cosines.argmax(axis=1)
        # An instance that meets itself is in a fitted bag, whose instances must not be neighbours.
        for row in np.flatnonzero(cosines[row_index, closest] > SAME_INSTANCE_COSINE):
            cosines[row, self.anchor_bags_ == self.anchor_bags_[closest[row]]] = 0

        total = np.zeros_like(rows)
        for _ in range(self.n_neighbors):  # for so few, faster than a partition
            nearest = cosines.argmax(axis=1)
            total += cosines[row_index, nearest].clip(0)[:, None] * self.anchors_[nearest]
            cosines[row_index, nearest] = 0
        return total / self.n_neighbors


def _normalize_rows(rows: Array) -> Array:
    """Return the rows scaled to length one; a row of zeros stays so."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))
