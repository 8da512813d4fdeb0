"""The simplest way round bags: one vector for each, and an ordinary classifier."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from mil._bags import Array, Bags, Matrix, Stack, check_bags, total_variance
from mil._common.base import WholeBagClassifier, labelled
from mil._common.instance_classifier import InstanceClassifier

POOLINGS = "mean", "minmax"
PULL = 0.1


class BagPooler(TransformerMixin, BaseEstimator):
    """Turn each bag into one row: its "mean", or its minima and then its maxima ("minmax").

    Examples
    --------
    >>> BagPooler("minmax").fit_transform([[[0, 5], [2, 1]]]).tolist()
    [[0.0, 1.0, 2.0, 5.0]]
    """

    def __init__(self, pooling: str = "mean") -> None:
        self.pooling = pooling

    def fit(self, bags: Bags, y: Any = None) -> Self:
        if self.pooling not in POOLINGS:
            raise ValueError(f"BagPooler got pooling={self.pooling!r}: use 'mean' or 'minmax'.")
        self.n_features_in_: int = check_bags(bags).instances.shape[1]
        return self

    def transform(self, bags: Bags) -> Matrix:
        check_is_fitted(self)
        return pooled(check_bags(bags, self.n_features_in_), self.pooling)


class PooledSVM(WholeBagClassifier, InstanceClassifier):
    """A classifier on each bag's statistics (Gärtner, Flach, Kowalczyk and Smola, ICML 2002).

    Parameters
    ----------
    pooling : "mean" or "minmax"
        See `BagPooler`.
    classifier : "linear", "poly", "rbf" or a scikit-learn classifier
    C, sharpness : float
        For a kernel's name: the SVM's cost, and its gamma times the pooled bags' total variance.
    """

    def __init__(
        self,
        pooling: str = "minmax",
        classifier: Any = "rbf",
        C: float = 3.0,  # noqa: N803
        sharpness: float = 0.5,
    ) -> None:
        self.pooling = pooling
        self.classifier = classifier
        self.C = C
        self.sharpness = sharpness

    def _ready_svm(self, kernel: str) -> SVC:
        return SVC(kernel=kernel, C=self.C, gamma=self._gamma, coef0=1, class_weight="balanced")

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._expect_choice("pooling", *POOLINGS)
        self._expect_number("C", "sharpness")
        stack, positive = labelled(stack, signs)
        rows = pooled(stack, self.pooling)
        self._gamma = self.sharpness / total_variance(rows)
        self._train(rows, positive)

    def _bag_scores(self, stack: Stack) -> Array:
        return InstanceClassifier._score(self, pooled(stack, self.pooling))  # noqa: SLF001

    def _apart(self, stack: Stack) -> Array:
        """One instance may lie far from every mean, so it only draws its bag's mean towards it."""
        if self.pooling != "mean":
            return super()._apart(stack)
        rows = (1 - PULL) * pooled(stack, "mean")[stack.owner] + PULL * stack.instances
        return InstanceClassifier._score(self, rows)  # noqa: SLF001


def pooled(stack: Stack, pooling: str) -> Matrix:
    rows = stack.instances
    if pooling == "mean":
        return stack.pool(stack.shares(np.ones(rows.shape[0])))
    if not sparse.issparse(rows):
        return np.hstack([np.minimum.reduceat(rows, stack.starts), stack.max(rows)])
    ends = [[bag.min(axis=0), bag.max(axis=0)] for bag in stack.split(rows)]
    return sparse.bmat(ends, "csr")
