"""RW-SVM's protocol: repeated 10-fold cross-validation, with nested 3-fold tuning of the SVM."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import linear_kernel
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from mil._bags import Array, Stack, dense
from mil._rw_svm import walk_scores
from mil.evaluation.data import Data

FOLDS, INNER_FOLDS = 10, 3
# The paper gives its grid's size, 5 x 5, but not its values. Gammas are multiples of 1 / the mean
# squared distance between instances, so that one grid serves every set.
COSTS, LINEAR_COSTS = (0.1, 1.0, 10.0, 100.0, 1000.0), (0.01, 0.1, 1.0, 10.0, 100.0)
GAMMAS = (1 / 16, 1 / 4, 1.0, 2.0, 4.0)


def split(y: Array, seed: int, index: int) -> tuple[Array, Array]:
    """Return the training and test bags of fold `index % 10` of repeat `index // 10`."""
    repeat, fold = divmod(index, FOLDS)
    state = int(np.random.default_rng([seed, repeat]).integers(2**31))
    train, test = list(StratifiedKFold(FOLDS, shuffle=True, random_state=state).split(y, y))[fold]
    return train, test


def fixed_fold(data: Data, method: str, seed: int, index: int) -> dict[str, Any]:
    train, test = split(data.y, seed, index)
    scores = (
        data.learner(method).fit(data.bags(train), data.y[train]).decision_function(data.bags(test))
    )
    return {"y": data.y[test].tolist(), "scores": scores.tolist()}


def tuned_fold(walk: "CachedRWSVM", seed: int, index: int) -> dict[str, Any]:
    y = walk.data.y
    train, test = split(y, seed, index)
    point = walk.tune(train)
    (scores,) = walk.scores(train, test, [point])
    return {"y": y[test].tolist(), "scores": scores.tolist(), "gamma": point[0], "C": point[1]}


class CachedRWSVM:
    """RW-SVM on parts of a set, with all distances and kernels cut from one matrix of products."""

    def __init__(self, data: Data, method: str) -> None:
        self.data, self.learner = data, data.learner(method)
        self.products = dense(linear_kernel(data.stack.instances))
        self.squares = self.products.diagonal().copy()
        spread = max(2 * float(self.squares.mean() - self.products.mean()), 1e-12)
        if self.learner.classifier == "linear":
            self.grid = list(product([1.0], LINEAR_COSTS))
        else:
            self.grid = list(product([gamma / spread for gamma in GAMMAS], COSTS))

    def tune(self, train: Array) -> tuple[float, float]:
        """Return the (gamma, C) that is right most often within `train`; the earliest wins ties."""
        y, correct = self.data.y, np.zeros(len(self.grid))
        for inner, held in StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=0).split(
            train, y[train]
        ):
            each = self.scores(train[inner], train[held], self.grid)
            correct += [np.sum((scores > 0) == y[train[held]]) for scores in each]
        return self.grid[int(correct.argmax())]

    def scores(
        self, train: Array, test: Array, grid: Sequence[tuple[float, float]]
    ) -> Iterator[Array]:
        """Walk once among `train`, and yield the test bags' scores at each (gamma, C)."""
        chosen, labels = self._training_instances(train)
        unseen = self.data.rows(test)
        tested = Stack(unseen, self.data.stack.sizes[test])
        measure = self._squared if self.learner.classifier == "rbf" else self._products
        within, across, last = measure(chosen, chosen), measure(unseen, chosen), None
        for gamma, cost in grid:
            if gamma != last:
                kernel, last = self._kernel(within, gamma), gamma
            with config_context(assume_finite=True):
                svm = SVC(kernel="precomputed", C=cost).fit(kernel, labels)
            values = self._kernel(across[:, svm.support_], gamma) @ svm.dual_coef_[0]
            yield tested.max(values + svm.intercept_[0])

    def _training_instances(self, train: Array) -> tuple[Array, Array]:
        rows, positive = self.data.rows(train), self.data.y[train] == 1
        stack = Stack(rows, self.data.stack.sizes[train])

        def distances_from(part: slice) -> Array:
            if self.learner.affinity == "cosine":  # text, whose rows have unit length
                return 1 - self._products(rows[part], rows)
            return self._squared(rows[part], rows)

        walked = walk_scores(self.learner, distances_from, stack, 1.0 * positive[stack.owner])
        chosen = np.append(rows[stack.argmax(walked)[positive]], rows[~positive[stack.owner]])
        return chosen, (np.arange(len(chosen)) < positive.sum()).astype(int)

    def _products(self, rows: Array, columns: Array) -> Array:
        return np.asarray(self.products.take(rows, axis=0).take(columns, axis=1))

    def _squared(self, rows: Array, columns: Array) -> Array:
        squared = self._products(rows, columns)
        squared *= -2
        squared += self.squares[rows, None]
        squared += self.squares[columns]
        return squared

    def _kernel(self, measured: Array, gamma: float) -> Array:
        if self.learner.classifier == "rbf":
            return np.exp(-gamma * measured)
        if self.learner.classifier == "poly":
            base = gamma * measured + 1
            return base * base * base
        return measured
