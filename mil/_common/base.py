"""What every learner shares: a bag's score is that of its best instance."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from mil._bags import Array, Bags, Matrix, Stack, check_bags, check_labels


class BagClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Base of the learners. The greater of the two labels, `classes_[1]`, is the positive one."""

    # Tells `mil.evaluation` that `fit` may be given bags without labels.
    accepts_unlabelled = True

    def fit(self, bags: Bags, y: Iterable[Any]) -> Self:
        """Learn from bags and their labels; None or NaN leaves a bag unlabelled."""
        self._fit(*self._check_training(bags, y))
        return self

    def instance_scores(self, bags: Bags) -> list[Array]:
        """Return one array of scores for each bag; above zero is positive."""
        stack = self._check_unseen(bags)
        return stack.split(self._instance_scores(stack))

    def decision_function(self, bags: Bags) -> Array:
        """Return each bag's highest instance score."""
        return self._bag_scores(self._check_unseen(bags))

    def predict(self, bags: Bags) -> Array:
        """Return the positive label for each bag that has an instance scored above zero."""
        positive = self.decision_function(bags) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    @abstractmethod
    def _fit(self, stack: Stack, signs: Array) -> None: ...

    @abstractmethod
    def _score(self, instances: Matrix) -> Array: ...

    def _instance_scores(self, stack: Stack) -> Array:
        return self._score(stack.instances)

    def _bag_scores(self, stack: Stack) -> Array:
        return stack.max(self._score(stack.instances))

    def _check_training(self, bags: Bags, y: Iterable[Any]) -> tuple[Stack, Array]:
        stack = check_bags(bags)
        if (largest := abs(stack.instances).max()) > np.finfo(stack.instances.dtype).max ** 0.4:
            raise ValueError(
                f"A feature is as large as {largest:.3g}, so distances would overflow: scale the "
                "bags first, as BagScaler does."
            )
        self.classes_, signs = check_labels(y, len(stack))
        self.n_features_in_: int = stack.instances.shape[1]
        return stack, signs

    def _check_unseen(self, bags: Bags) -> Stack:
        check_is_fitted(self)
        return check_bags(bags, self.n_features_in_)

    def _expect(self, name: str, holds: bool, expectation: str) -> None:
        if not holds:
            raise ValueError(
                f"{type(self).__name__} got {name}={getattr(self, name)!r}: use {expectation}."
            )

    def _expect_choice(self, name: str, *choices: str) -> None:
        self._expect(name, getattr(self, name) in choices, " or ".join(map(repr, choices)))

    def _expect_count(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            self._expect(name, isinstance(value, Integral) and int(value) > 0, "1, 2, 3 or more")

    def _expect_number(self, *names: str, zero: bool = False) -> None:
        for name in names:
            value = getattr(self, name)
            finite = isinstance(value, Real) and 0 <= float(value) < np.inf
            wanted = "zero or a positive number" if zero else "a positive number"
            self._expect(name, finite and (zero or value != 0), wanted)


class WholeBagClassifier(BagClassifier):
    """Base of the learners that score a bag as a whole, by their own `_bag_scores`.

    Instances are scored apart, and then shifted so that the best has its bag's score.
    """

    def _score(self, instances: Matrix) -> Array:
        return self._bag_scores(Stack(instances, np.ones(instances.shape[0], int)))

    def _instance_scores(self, stack: Stack) -> Array:
        alone = self._apart(stack)
        return np.asarray(alone + (self._bag_scores(stack) - stack.max(alone))[stack.owner])

    def _apart(self, stack: Stack) -> Array:
        return self._score(stack.instances)


def labelled(stack: Stack, signs: Array) -> tuple[Stack, Array]:
    """Return the bags that have a label, and which of them are positive."""
    return stack.select(signs != 0), signs[signs != 0] > 0


def balanced(positive: Array) -> Array:
    """Return weights that sum to one, and to a half in each class."""
    return np.asarray(0.5 / np.where(positive, positive.sum(), (~positive).sum()))


def best_cut(scores: Array, positive: Array) -> float:
    """Return a threshold with the best balanced accuracy: zero if it is one, else mid-gap.

    >>> best_cut(np.array([-1.0, 3.0]), np.array([False, True]))
    0.0
    >>> best_cut(np.array([1.0, 3.0]), np.array([False, True]))
    2.0
    """
    distinct = np.unique(scores)
    cuts = np.append(0.0, (distinct[1:] + distinct[:-1]) / 2)
    rejected, missed = (
        np.searchsorted(np.sort(scores[side]), cuts, "right") / side.sum()
        for side in (~positive, positive)
    )
    return float(cuts[np.argmax(rejected - missed)])
