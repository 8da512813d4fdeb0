"""Preparing descriptors so that a dot product says whether two instances are the same thing."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mil._bags import Array, Bags, check_bags, dense
from mil._common.graph import BLOCK_CELLS


class GraphScaler(TransformerMixin, BaseEstimator):
    """Whiten instances, then move each towards its nearest neighbours in other bags.

    The move is one step of the random walk, taken by the features. It strengthens what recurs from
    bag to bag and weakens what is particular to one. It uses no labels. Rows come out as dense
    float32 of unit length.

    Parameters
    ----------
    n_components : int
        Most principal directions to keep. Each is divided by the root of its variance plus the
        mean variance, which tempers the strong directions without amplifying noise.
    n_neighbors : int
        Neighbours of each instance, among the instances seen by `fit`.
    smoothing : float
        Weight of the neighbours' mean against the instance's own 1. A neighbour counts by its
        cosine, so an instance that resembles nothing stays where it is.
    """

    def __init__(
        self, *, n_components: int = 192, n_neighbors: int = 8, smoothing: float = 3.0
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing

    def fit(self, bags: Bags, y: Any = None) -> Self:
        stack = check_bags(bags)
        instances = dense(stack.instances)
        self.mean_ = instances.mean(axis=0).astype(np.float32)
        centred = (instances - self.mean_).astype(float)
        variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
        scaled = directions / np.sqrt(variances + variances.mean() + 1e-12)
        self.components_ = scaled[:, ::-1][:, : self.n_components].astype(np.float32)
        self.anchors_, self.anchor_bags_ = self._whiten(instances), stack.owner
        return self

    def transform(self, bags: Bags) -> list[Array]:
        check_is_fitted(self)
        stack = check_bags(bags, len(self.mean_))
        rows = self._whiten(dense(stack.instances))
        if self.smoothing:
            step = max(1, BLOCK_CELLS // len(self.anchors_))
            pulls = [self._pull(rows[start : start + step]) for start in range(0, len(rows), step)]
            rows = unit(rows + np.float32(self.smoothing) * np.concatenate(pulls))
        return stack.split(rows)

    def _whiten(self, instances: Array) -> Array:
        return unit((instances.astype(np.float32) - self.mean_) @ self.components_)

    def _pull(self, rows: Array) -> Array:
        cosines = rows @ self.anchors_.T
        closest = cosines.argmax(axis=1)
        # An instance that meets itself is in a fitted bag, whose instances must not be neighbours.
        for row in np.flatnonzero(cosines[np.arange(len(rows)), closest] > 1 - 1e-5):
            cosines[row, self.anchor_bags_ == self.anchor_bags_[closest[row]]] = 0
        pull = np.zeros_like(rows)
        for _ in range(self.n_neighbors):  # for so few, faster than a partition
            cells = np.arange(len(rows)), cosines.argmax(axis=1)
            pull += cosines[cells].clip(0)[:, None] * self.anchors_[cells[1]]
            cosines[cells] = 0
        return pull / self.n_neighbors


def unit(rows: Array) -> Array:
    """Scale the last axis to length one; zeros stay zeros."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))
