"""An SVM whose kernel comes from one matrix product, several times as fast as libsvm's own."""

from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from mil._bags import Array, Matrix


class GramSVC(ClassifierMixin, BaseEstimator):
    def __init__(self, kernel: str = "rbf", C: float = 10, gamma: float = 1) -> None:  # noqa: N803
        self.kernel = kernel
        self.C = C
        self.gamma = gamma

    def fit(self, rows: Matrix, y: Array) -> Self:
        with config_context(assume_finite=True):
            svm = SVC(kernel="precomputed", C=self.C).fit(self._kernel(rows, rows), y)
        self.support_vectors_ = rows[svm.support_]
        self.dual_coef_, self.intercept_ = svm.dual_coef_[0], svm.intercept_[0]
        return self

    def decision_function(self, rows: Matrix) -> Array:
        kernel = self._kernel(rows, self.support_vectors_)
        return np.asarray(kernel @ self.dual_coef_ + self.intercept_)

    def _kernel(self, rows: Matrix, columns: Matrix) -> Array:
        options = {"filter_params": True, "gamma": self.gamma}
        return np.asarray(pairwise_kernels(rows, columns, self.kernel, **options))
