"""What both papers compare against: MI-SVM, mi-SVM, and ignoring the bags altogether."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from mil._bags import Array, Matrix, Stack
from mil._common.base import best_cut, labelled
from mil._common.instance_classifier import InstanceClassifier


class _NoisyLabels(InstanceClassifier):
    def _ready_svm(self, kernel: str) -> SVC:
        # Most instances of a positive bag are wrongly labelled, and a tight fit would learn them.
        return SVC(kernel=kernel, gamma="auto", coef0=1, class_weight="balanced")


class SIL(_NoisyLabels):
    """Single-instance learning: every instance takes its bag's label.

    Most instances so labelled positive are not, which pushes all scores up. They are therefore
    shifted by `intercept_`, to the cut that best separates the training bags.

    Parameters
    ----------
    classifier : "linear", "poly", "rbf" or a scikit-learn classifier
    """

    def __init__(self, classifier: Any = "rbf") -> None:
        self.classifier = classifier

    def _fit(self, stack: Stack, signs: Array) -> None:
        stack, positive = labelled(stack, signs)
        self._train(stack.instances, positive[stack.owner])
        self.intercept_ = -best_cut(stack.max(super()._score(stack.instances)), positive)

    def _score(self, instances: Matrix) -> Array:
        return super()._score(instances) + self.intercept_


class _Alternating(InstanceClassifier):
    """Trains and relabels in turn, until the labels repeat."""

    def __init__(self, classifier: Any = "rbf", *, max_iter: int = 50) -> None:
        self.classifier = classifier
        self.max_iter = max_iter

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._expect_count("max_iter")
        stack, signs = stack.select(signs != 0), signs[signs != 0]
        positives = stack.select(signs > 0)
        chosen = np.ones(len(positives.owner), dtype=bool)
        seen: set[bytes] = set()
        while chosen.tobytes() not in seen:
            if len(seen) == self.max_iter:
                message = f"The labels still changed after {self.max_iter} rounds: raise max_iter."
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
                break
            seen.add(chosen.tobytes())
            self._train_round(stack, signs, positives, chosen)
            scores = self._score(positives.instances)
            chosen = self._also_positive(scores)
            chosen[positives.argmax(scores)] = True
        self.n_iter_ = len(seen)
        self.witnesses_ = positives.argmax(scores) - positives.starts

    def _train_round(self, stack: Stack, signs: Array, positives: Stack, chosen: Array) -> None:
        raise NotImplementedError

    def _also_positive(self, scores: Array) -> Array:
        raise NotImplementedError


class MISVM(_Alternating):
    """MI-SVM (Andrews, Tsochantaridis and Hofmann, NIPS 2002): the margin between bags.

    Each positive bag is first represented by its mean, and then by its top-scored instance.

    Parameters
    ----------
    classifier : "linear", "poly", "rbf" or a scikit-learn classifier
    max_iter : int
        Most rounds; reaching it gives a `ConvergenceWarning`.
    """

    def _train_round(self, stack: Stack, signs: Array, positives: Stack, chosen: Array) -> None:
        self._train_on_witnesses(stack, signs, positives.pool(positives.shares(1.0 * chosen)))

    def _also_positive(self, scores: Array) -> Array:
        return np.zeros(len(scores), dtype=bool)


class miSVM(_Alternating, _NoisyLabels):  # noqa: N801 - the field tells them apart by case
    """mi-SVM (Andrews, Tsochantaridis and Hofmann, NIPS 2002): the margin between instances.

    The instances of positive bags start positive and then take the classifier's labels, though
    each bag keeps its top one. The parameters are those of `MISVM`.
    """

    def _train_round(self, stack: Stack, signs: Array, positives: Stack, chosen: Array) -> None:
        labels = (signs > 0)[stack.owner]
        labels[np.flatnonzero(labels)] = chosen
        self._train(stack.instances, labels)

    def _also_positive(self, scores: Array) -> Array:
        return scores > 0
