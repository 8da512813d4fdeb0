"""A faster SVM, for the baselines that fit many of them."""

from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from mil._bags import Array, Matrix


class GramSVC(ClassifierMixin, BaseEstimator):
    """An SVM whose kernel comes from one matrix product, several times as fast as libsvm's."""

    def __init__(self, kernel: str = "rbf", C: float = 10, gamma: float = 1) -> None:  # noqa: N803
        self.kernel = kernel
        self.C = C
        self.gamma = gamma

    def fit(self, rows: Matrix, y: Array) -> Self:
        """Learn from labelled rows, of which only the support vectors are stored."""
        with config_context(assume_finite=True):
            svm = SVC(kernel="precomputed", C=self.C).fit(self._compute_kernel(rows, rows), y)
        self.support_vectors_ = rows[svm.support_]
        self.dual_coef_ = svm.dual_coef_[0]
        self.intercept_ = svm.intercept_[0]
        return self

    def decision_function(self, rows: Matrix) -> Array:
        """Return each row's score; above zero is positive."""
        kernel = self._compute_kernel(rows, self.support_vectors_)
        return np.asarray(kernel @ self.dual_coef_ + self.intercept_)

    def _compute_kernel(self, rows: Matrix, columns: Matrix) -> Array:
        return np.asarray(
            pairwise_kernels(rows, columns, self.kernel, filter_params=True, gamma=self.gamma)
        )
