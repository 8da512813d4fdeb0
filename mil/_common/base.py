"""The learners' base classes, and their helpers for labels and thresholds."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from mil._bags import Array, Bags, Matrix, Stack, check_bags, check_labels

# Distances square the features and add them up, so a feature must stay well below the square
# root (the power 0.5) of the largest float.
MAX_FEATURE_POWER = 0.4


class BagClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Base class of the learners, in which a bag's score is that of its best instance.

    A subclass implements `_fit` and `_score`. The greater of the two labels, `classes_[1]`, is the
    positive one.
    """

    # Tells `mil.evaluation` that `fit` may be given bags without labels.
    accepts_unlabelled = True

    def fit(self, bags: Bags, y: Iterable[Any]) -> Self:
        """Learn from bags and their labels.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The training bags, dense or sparse.
        y : array-like of shape (bags,)
            Any two labels, of which the greater is the positive one. None or NaN leaves a bag
            unlabelled.

        Returns
        -------
        self
            The fitted learner.
        """
        stack, signs = self._check_training_data(bags, y)
        self._fit(stack, signs)
        return self

    def instance_scores(self, bags: Bags) -> list[Array]:
        """Return a score for every instance.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags to score.

        Returns
        -------
        list of ndarray of shape (instances,)
            One array for each bag. A score above zero means positive.
        """
        stack = self._check_test_bags(bags)
        return stack.split(self._score_instances(stack))

    def decision_function(self, bags: Bags) -> Array:
        """Return a score for every bag, which is the highest of its instances' scores.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags to score.

        Returns
        -------
        ndarray of shape (bags,)
            A score above zero means positive.
        """
        return self._score_bags(self._check_test_bags(bags))

    def predict(self, bags: Bags) -> Array:
        """Return a label for every bag.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The bags to classify.

        Returns
        -------
        ndarray of shape (bags,)
            The positive label where a bag scores above zero, and the negative one elsewhere.
        """
        is_positive = self.decision_function(bags) > 0
        return np.asarray(self.classes_[is_positive.astype(int)])

    @abstractmethod
    def _fit(self, stack: Stack, signs: Array) -> None:
        """Learn from validated bags. A sign is 1, -1, or 0 for an unlabelled bag."""

    @abstractmethod
    def _score(self, instances: Matrix) -> Array:
        """Return the score of each row, without regard to the bag that it is in."""

    def _score_instances(self, stack: Stack) -> Array:
        return self._score(stack.instances)

    def _score_bags(self, stack: Stack) -> Array:
        return stack.max(self._score(stack.instances))

    def _check_training_data(self, bags: Bags, y: Iterable[Any]) -> tuple[Stack, Array]:
        """Return the stacked bags and their signs, and set `classes_` and `n_features_in_`."""
        stack = check_bags(bags)
        largest = abs(stack.instances).max()
        if largest > np.finfo(stack.instances.dtype).max ** MAX_FEATURE_POWER:
            raise ValueError(
                f"A feature is as large as {largest:.3g}, so distances would overflow: scale the "
                "bags first, as BagScaler does."
            )
        self.classes_, signs = check_labels(y, len(stack))
        self.n_features_in_: int = stack.instances.shape[1]
        return stack, signs

    def _check_test_bags(self, bags: Bags) -> Stack:
        check_is_fitted(self)
        return check_bags(bags, self.n_features_in_)

    def _check_parameter(self, name: str, is_valid: bool, expectation: str) -> None:
        """Raise a ValueError that names the parameter and what is expected, unless it is valid."""
        if not is_valid:
            raise ValueError(
                f"{type(self).__name__} got {name}={getattr(self, name)!r}: use {expectation}."
            )

    def _check_choice(self, name: str, *choices: str) -> None:
        self._check_parameter(name, getattr(self, name) in choices, " or ".join(map(repr, choices)))

    def _check_positive_integers(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            is_valid = isinstance(value, Integral) and int(value) > 0
            self._check_parameter(name, is_valid, "1, 2, 3 or more")

    def _check_positive_numbers(self, *names: str, allow_zero: bool = False) -> None:
        expectation = "zero or a positive number" if allow_zero else "a positive number"
        for name in names:
            value = getattr(self, name)
            is_in_range = isinstance(value, Real) and 0 <= float(value) < np.inf
            self._check_parameter(name, is_in_range and (allow_zero or value != 0), expectation)


class WholeBagClassifier(BagClassifier):
    """Base class of the learners that score a bag as a whole, by overriding `_score_bags`.

    To score instances, each is scored as a bag by itself. A bag's instance scores are then shifted
    so that the highest equals the bag's score.
    """

    def _score(self, instances: Matrix) -> Array:
        return self._score_bags(Stack(instances, np.ones(instances.shape[0], int)))

    def _score_instances(self, stack: Stack) -> Array:
        scores = self._score_instances_unshifted(stack)
        shifts = self._score_bags(stack) - stack.max(scores)
        return np.asarray(scores + shifts[stack.bag_index])

    def _score_instances_unshifted(self, stack: Stack) -> Array:
        """Return scores that rank the instances within each bag."""
        return self._score(stack.instances)


def select_labelled(stack: Stack, signs: Array) -> tuple[Stack, Array]:
    """Return the bags that have a label, and a boolean array of which of them are positive."""
    is_labelled = signs != 0
    return stack.select(is_labelled), signs[is_labelled] > 0


def compute_balanced_weights(is_positive: Array) -> Array:
    """Return a weight for each bag, such that each class's weights sum to one half."""
    class_sizes = np.where(is_positive, is_positive.sum(), (~is_positive).sum())
    return np.asarray(0.5 / class_sizes)


def find_best_threshold(scores: Array, is_positive: Array) -> float:
    """Return the threshold with the best balanced accuracy.

    That is zero if no other does better, and otherwise lies midway between two scores.

    >>> find_best_threshold(np.array([-1.0, 3.0]), np.array([False, True]))
    0.0
    >>> find_best_threshold(np.array([1.0, 3.0]), np.array([False, True]))
    2.0
    """
    distinct = np.unique(scores)
    thresholds = np.append(0.0, (distinct[1:] + distinct[:-1]) / 2)

    def compute_share_rejected(mask: Array) -> Array:
        return np.asarray(np.searchsorted(np.sort(scores[mask]), thresholds, "right") / mask.sum())

    true_negative_rate = compute_share_rejected(~is_positive)
    false_negative_rate = compute_share_rejected(is_positive)
    return float(thresholds[np.argmax(true_negative_rate - false_negative_rate)])
