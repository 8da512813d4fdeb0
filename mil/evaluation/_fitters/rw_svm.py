"""RW-SVM on parts of a set, with all distances and kernels cut from one matrix of products."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import linear_kernel
from sklearn.svm import SVC

from mil._bags import Array, Stack, dense
from mil._common.graph import neighbours
from mil._rw_svm import walk_scores
from mil.evaluation._data import Data, Split
from mil.evaluation._fitters.refit import Point, Refit
from mil.evaluation._protocols import Outcome


class CachedRWSVM(Refit):
    handles = frozenset({"sigma", "n_neighbors", "restart", "classifier__C", "classifier__gamma"})

    def __init__(self, data: Data, estimator: Any) -> None:
        super().__init__(data, estimator)
        self._all = data.shared("products", lambda: dense(linear_kernel(data.stack.instances)))
        self._squares, self._kind = self._all.diagonal().copy(), estimator.classifier.kernel
        self._nearest: dict[bytes, tuple[Array, Array]] = {}

    def outcomes(self, split: Split, points: Sequence[Point]) -> Iterator[Outcome]:
        train, test = self.data.rows(split.train), self.data.rows(split.test)
        positive, learners = self.data.y[split.train] == 1, [self.at(point) for point in points]
        negatives = train.instances[~positive[train.owner]]
        labels = np.arange(positive.sum() + len(negatives)) < positive.sum()
        near = self._neighbours(train, max(learner.n_neighbors for learner in learners))
        measure = self._squared if self._kind == "rbf" else self._products

        @cache
        def witnesses(**walk: Any) -> tuple[int, ...]:
            scores = walk_scores(self.at(walk), *near, 1.0 * positive[train.owner])
            return tuple(train.instances[train.argmax(scores)[positive]])

        @lru_cache(1)
        def among_negatives(gamma: float) -> Array:
            kernel = np.empty((len(labels), len(labels)))
            block = kernel[-len(negatives) :, -len(negatives) :]
            block[:] = self._kernel(measure(negatives, negatives), gamma)
            return kernel

        @cache
        def outcome(chosen: tuple[int, ...], gamma: float, cost: float) -> Outcome:
            rows, kernel = np.append(chosen, negatives), among_negatives(gamma)
            kernel[: len(chosen)] = edge = self._kernel(measure(rows[labels], rows), gamma)
            kernel[:, : len(chosen)] = edge.T
            with config_context(assume_finite=True):
                svm = SVC(kernel="precomputed", C=cost).fit(kernel, labels)
            across = self._kernel(measure(rows[svm.support_], test.instances), gamma)
            return Outcome.of(test.max(svm.dual_coef_[0] @ across + svm.intercept_[0]))

        for one in learners:
            chosen = witnesses(sigma=one.sigma, n_neighbors=one.n_neighbors, restart=one.restart)
            yield outcome(chosen, one.classifier.gamma, one.classifier.C)

    def _neighbours(self, train: Stack, count: int) -> tuple[Array, Array]:
        rows, key = train.instances, train.instances.tobytes()

        def distances_from(part: slice) -> Array:
            if self.estimator.affinity == "cosine":
                lengths = np.sqrt(self._squares[rows]).clip(1e-12)
                cosines = self._products(rows[part], rows) / np.outer(lengths[part], lengths)
                return np.asarray(1 - cosines)
            return self._squared(rows[part], rows)

        if key not in self._nearest or self._nearest[key][0].shape[1] < count:
            self._nearest[key] = neighbours(distances_from, train.owner, count)
        return self._nearest[key]

    def _products(self, rows: Array, columns: Array) -> Array:
        return np.asarray(self._all.take(rows, axis=0).take(columns, axis=1))

    def _squared(self, rows: Array, columns: Array) -> Array:
        squared = self._products(rows, columns)
        squared *= -2
        squared += self._squares[rows, None]
        squared += self._squares[columns]
        return squared

    def _kernel(self, measured: Array, gamma: float) -> Array:
        if self._kind == "linear":
            return measured
        measured *= -gamma if self._kind == "rbf" else gamma
        if self._kind == "rbf":
            return np.asarray(np.exp(measured, out=measured))
        measured += 1
        return np.asarray(measured * measured * measured)
