"""A fast fitter for RW-SVM, which takes all distances and kernels from one matrix of products.

Throughout, instances are named by their row numbers in the whole set.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import linear_kernel
from sklearn.svm import SVC

from mil._bags import Array, Stack, dense
from mil._common.graph import NeighbourLists, find_neighbours
from mil._rw_svm import compute_walk_scores
from mil.evaluation._data import BagSplit, LabelledBags
from mil.evaluation._fitters.refit import GridFitter, GridPoint
from mil.evaluation._protocols import BagPredictions


class RWSVMFitter(GridFitter):
    """Fits an `RWSVM` whose classifier is an `SVC`, at many settings of the walk and the SVM."""

    supported_parameters = frozenset(
        {"sigma", "n_neighbors", "restart", "classifier__C", "classifier__gamma"}
    )

    def __init__(self, data: LabelledBags, estimator: Any) -> None:
        super().__init__(data, estimator)
        self._products = data.compute_once(
            "products", lambda: dense(linear_kernel(data.stack.instances))
        )
        self._squared_norms = self._products.diagonal().copy()
        self._neighbours_by_rows: dict[bytes, NeighbourLists] = {}

    def fit_predict(self, split: BagSplit, points: Sequence[GridPoint]) -> Iterator[BagPredictions]:
        train = self.data.locate_bags(split.train)
        test = self.data.locate_bags(split.test)
        learners = [self.make_estimator(point) for point in points]
        is_positive = self.data.y[split.train] == 1
        in_positive_bag = is_positive[train.bag_index]
        negatives = train.instances[~in_positive_bag]
        # The SVM's rows are one witness for each positive bag, and then the negative instances.
        n_witnesses = is_positive.sum()
        is_witness = np.arange(n_witnesses + len(negatives)) < n_witnesses
        neighbours = self._find_neighbours(train, max(learner.n_neighbors for learner in learners))

        @cache
        def find_witnesses(**walk_parameters: Any) -> tuple[int, ...]:
            learner = self.make_estimator(walk_parameters)
            scores = compute_walk_scores(learner, neighbours, in_positive_bag.astype(float))
            return tuple(train.instances[train.argmax(scores)[is_positive]])

        @lru_cache(1)
        def start_kernel(gamma: float) -> Array:
            """Return the SVM's kernel, filled in only among the negatives, which never change."""
            kernel = np.empty((len(is_witness), len(is_witness)))
            kernel[n_witnesses:, n_witnesses:] = self._compute_kernel(negatives, negatives, gamma)
            return kernel

        @cache
        def fit_svm(witnesses: tuple[int, ...], gamma: float, cost: float) -> BagPredictions:
            rows = np.append(witnesses, negatives)
            kernel = start_kernel(gamma)
            witness_kernel = self._compute_kernel(rows[is_witness], rows, gamma)
            kernel[:n_witnesses] = witness_kernel
            kernel[:, :n_witnesses] = witness_kernel.T
            with config_context(assume_finite=True):
                svm = SVC(kernel="precomputed", C=cost).fit(kernel, is_witness)
            test_kernel = self._compute_kernel(rows[svm.support_], test.instances, gamma)
            scores = svm.dual_coef_[0] @ test_kernel + svm.intercept_[0]
            return BagPredictions.from_scores(test.max(scores))

        for learner in learners:
            witnesses = find_witnesses(
                sigma=learner.sigma, n_neighbors=learner.n_neighbors, restart=learner.restart
            )
            yield fit_svm(witnesses, learner.classifier.gamma, learner.classifier.C)

    def _find_neighbours(self, train: Stack, n_neighbors: int) -> NeighbourLists:
        """Return at least that many neighbours of each training instance, searching only once."""
        rows = train.instances

        def get_distances(block: slice) -> Array:
            if self.estimator.affinity == "cosine":
                norms = np.sqrt(self._squared_norms[rows]).clip(1e-12)
                cosines = self._copy_products(rows[block], rows) / np.outer(norms[block], norms)
                return np.asarray(1 - cosines)
            return self._compute_squared_distances(rows[block], rows)

        neighbours = self._neighbours_by_rows.get(rows.tobytes())
        if neighbours is None or neighbours.indices.shape[1] < n_neighbors:
            neighbours = find_neighbours(get_distances, train.bag_index, n_neighbors)
            self._neighbours_by_rows[rows.tobytes()] = neighbours
        return neighbours

    def _copy_products(self, rows: Array, columns: Array) -> Array:
        return np.asarray(self._products.take(rows, axis=0).take(columns, axis=1))

    def _compute_squared_distances(self, rows: Array, columns: Array) -> Array:
        distances = self._copy_products(rows, columns)
        distances *= -2
        distances += self._squared_norms[rows, None]
        distances += self._squared_norms[columns]
        return distances

    def _compute_kernel(self, rows: Array, columns: Array, gamma: float) -> Array:
        """Return the SVM's kernel: RBF, linear, or the cubic (gamma x.y + 1)^3."""
        kernel_name = self.estimator.classifier.kernel
        if kernel_name == "rbf":
            exponents = self._compute_squared_distances(rows, columns)
            exponents *= -gamma
            return np.asarray(np.exp(exponents, out=exponents))
        products = self._copy_products(rows, columns)
        if kernel_name == "linear":
            return products
        products *= gamma
        products += 1
        return np.asarray(products * products * products)
