"""PooledSVM and BagPooler: one vector for each bag, and an ordinary classifier."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from mil._bags import Array, Bags, Matrix, Stack, check_bags
from mil._common.base import WholeBagClassifier, select_labelled
from mil._common.columns import compute_total_variance
from mil._common.instance_classifier import InstanceClassifier

POOLINGS = ("mean", "minmax")
# With mean pooling, an instance by itself may lie far from every mean that the classifier has
# seen. It is therefore scored by its bag's mean, moved this share of the way towards it.
INSTANCE_SHARE = 0.1


class BagPooler(TransformerMixin, BaseEstimator):
    """Turn each bag into one row, so that any scikit-learn classifier can take it.

    Parameters
    ----------
    pooling : {"mean", "minmax"}, default="mean"
        The row is the bag's mean, or its features' minima followed by their maxima.

    Examples
    --------
    >>> BagPooler("minmax").fit_transform([[[0, 5], [2, 1]]]).tolist()
    [[0.0, 1.0, 2.0, 5.0]]
    """

    def __init__(self, pooling: str = "mean") -> None:
        self.pooling = pooling

    def fit(self, bags: Bags, y: Any = None) -> Self:
        """Check the bags, and record their number of features.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags, dense or sparse.
        y : ignored
            Accepted for the sake of pipelines.

        Returns
        -------
        self
            The fitted pooler.
        """
        if self.pooling not in POOLINGS:
            raise ValueError(f"BagPooler got pooling={self.pooling!r}: use 'mean' or 'minmax'.")
        self.n_features_in_: int = check_bags(bags).instances.shape[1]
        return self

    def transform(self, bags: Bags) -> Matrix:
        """Return one row for each bag.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags to pool.

        Returns
        -------
        array of shape (bags, features), or (bags, 2 * features) for "minmax"
            It is sparse if the bags are.
        """
        check_is_fitted(self)
        return pool_bags(check_bags(bags, self.n_features_in_), self.pooling)


class PooledSVM(WholeBagClassifier, InstanceClassifier):
    """A classifier on each bag's statistics (Gärtner, Flach, Kowalczyk and Smola, ICML 2002).

    Parameters
    ----------
    pooling : {"mean", "minmax"}, default="minmax"
        The statistics; see `BagPooler`.
    classifier : {"linear", "poly", "rbf"} or scikit-learn classifier, default="rbf"
        The classifier of pooled bags. A name gives an SVM with that kernel.
    C : float, default=3.0
        That SVM's cost.
    sharpness : float, default=0.5
        That SVM's gamma is sharpness / the pooled bags' total variance.

    Attributes
    ----------
    classifier_ : scikit-learn classifier
        The fitted classifier.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> PooledSVM().fit(bags, [1, 1, 0, 0]).predict(bags).tolist()
    [1, 1, 0, 0]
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

    def _make_svm(self, kernel: str) -> SVC:
        return SVC(kernel=kernel, C=self.C, gamma=self._gamma, coef0=1, class_weight="balanced")

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._check_choice("pooling", *POOLINGS)
        self._check_positive_numbers("C", "sharpness")
        stack, is_positive = select_labelled(stack, signs)
        rows = pool_bags(stack, self.pooling)
        self._gamma = self.sharpness / compute_total_variance(rows)
        self._train(rows, is_positive)

    def _score_bags(self, stack: Stack) -> Array:
        return self._apply_classifier(pool_bags(stack, self.pooling))

    def _score_instances_unshifted(self, stack: Stack) -> Array:
        if self.pooling != "mean":
            return super()._score_instances_unshifted(stack)
        bag_means = pool_bags(stack, "mean")[stack.bag_index]
        rows = (1 - INSTANCE_SHARE) * bag_means + INSTANCE_SHARE * stack.instances
        return self._apply_classifier(rows)


def pool_bags(stack: Stack, pooling: str) -> Matrix:
    """Return one row for each bag: its mean, or its minima followed by its maxima."""
    instances = stack.instances
    if pooling == "mean":
        return stack.pool(stack.normalize(np.ones(stack.n_instances)))
    if not sparse.issparse(instances):
        return np.hstack([np.minimum.reduceat(instances, stack.starts), stack.max(instances)])
    extremes = [[bag.min(axis=0), bag.max(axis=0)] for bag in stack.split(instances)]
    return sparse.bmat(extremes, "csr")
