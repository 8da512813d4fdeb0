"""SIL, MI-SVM and mi-SVM: the SVM baselines that newer learners are compared against.

The three share this module because a pickled learner records the path of its class.
"""

import warnings
from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from mil._bags import Array, Matrix, Stack
from mil._common.base import find_best_threshold, select_labelled
from mil._common.instance_classifier import InstanceClassifier


class _NoisyLabelClassifier(InstanceClassifier):
    """Base class of the learners that give instances their bag's label, at least at first."""

    def _make_svm(self, kernel: str) -> SVC:
        # Most instances of a positive bag are wrongly labelled, and a tight fit would learn them.
        return SVC(kernel=kernel, gamma="auto", coef0=1, class_weight="balanced")


class SIL(_NoisyLabelClassifier):
    """Single-instance learning, in which every instance takes its bag's label.

    Most instances so labelled positive are not, which pushes all scores up. They are therefore
    shifted by `intercept_`, to the threshold that best separates the training bags.

    Parameters
    ----------
    classifier : {"linear", "poly", "rbf"} or scikit-learn classifier, default="rbf"
        The classifier of instances. A name gives an SVM with that kernel.

    Attributes
    ----------
    classifier_ : scikit-learn classifier
        The fitted classifier.
    intercept_ : float
        The shift that is added to its scores.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> SIL().fit(bags, [1, 1, 0, 0]).predict(bags).tolist()
    [1, 1, 0, 0]
    """

    def __init__(self, classifier: Any = "rbf") -> None:
        self.classifier = classifier

    def _fit(self, stack: Stack, signs: Array) -> None:
        stack, is_positive = select_labelled(stack, signs)
        self._train(stack.instances, is_positive[stack.bag_index])
        bag_scores = stack.max(self._apply_classifier(stack.instances))
        self.intercept_ = -find_best_threshold(bag_scores, is_positive)

    def _score(self, instances: Matrix) -> Array:
        return self._apply_classifier(instances) + self.intercept_


class _AlternatingClassifier(InstanceClassifier):
    """Base class of the learners that train and relabel in turn, until the labels repeat."""

    def __init__(self, classifier: Any = "rbf", *, max_iter: int = 50) -> None:
        self.classifier = classifier
        self.max_iter = max_iter

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._check_positive_integers("max_iter")
        stack = stack.select(signs != 0)
        signs = signs[signs != 0]
        positives = stack.select(signs > 0)
        labels = np.ones(positives.n_instances, dtype=bool)
        past_labels: set[bytes] = set()
        while labels.tobytes() not in past_labels:
            if len(past_labels) == self.max_iter:
                message = f"The labels still changed after {self.max_iter} rounds: raise max_iter."
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
                break
            past_labels.add(labels.tobytes())
            self._train_round(stack, signs, positives, labels)
            scores = self._score(positives.instances)
            labels = self._relabel(scores)
            labels[positives.argmax(scores)] = True
        self.n_iter_ = len(past_labels)
        self.witnesses_ = positives.argmax(scores) - positives.starts

    @abstractmethod
    def _train_round(self, stack: Stack, signs: Array, positives: Stack, labels: Array) -> None:
        """Fit `classifier_`, given the present labels of the positive bags' instances."""

    @abstractmethod
    def _relabel(self, scores: Array) -> Array:
        """Return which instances of the positive bags are positive, besides each bag's best."""


class MISVM(_AlternatingClassifier):
    """MI-SVM (Andrews, Tsochantaridis and Hofmann, NIPS 2002): the widest margin between bags.

    Each positive bag is first represented by its mean, and then by its top-scored instance.

    Parameters
    ----------
    classifier : {"linear", "poly", "rbf"} or scikit-learn classifier, default="rbf"
        The classifier of instances. A name gives an SVM with that kernel and C=10.
    max_iter : int, default=50
        The most rounds of training; reaching it gives a `ConvergenceWarning`.

    Attributes
    ----------
    classifier_ : scikit-learn classifier
        The fitted classifier.
    witnesses_ : ndarray of shape (positive bags,)
        For each positive bag in order, the index of its top instance; the earliest wins ties.
    n_iter_ : int
        The number of rounds that were run.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> MISVM("linear").fit(bags, [1, 1, 0, 0]).witnesses_.tolist()
    [1, 0]
    """

    def _train_round(self, stack: Stack, signs: Array, positives: Stack, labels: Array) -> None:
        witnesses = positives.pool(positives.normalize(labels.astype(float)))
        self._train_on_witnesses(stack, signs, witnesses)

    def _relabel(self, scores: Array) -> Array:
        return np.zeros(len(scores), dtype=bool)


# The field tells MI-SVM and mi-SVM apart by their case.
class miSVM(_AlternatingClassifier, _NoisyLabelClassifier):  # noqa: N801
    """mi-SVM (Andrews, Tsochantaridis and Hofmann, NIPS 2002): the widest margin between instances.

    The instances of positive bags start positive and then take the classifier's labels, though
    each bag's top instance stays positive.

    Parameters
    ----------
    classifier : {"linear", "poly", "rbf"} or scikit-learn classifier, default="rbf"
        The classifier of instances. A name gives an SVM with that kernel.
    max_iter : int, default=50
        The most rounds of training; reaching it gives a `ConvergenceWarning`.

    Attributes
    ----------
    classifier_ : scikit-learn classifier
        The fitted classifier.
    witnesses_ : ndarray of shape (positive bags,)
        For each positive bag in order, the index of its top instance; the earliest wins ties.
    n_iter_ : int
        The number of rounds that were run.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> miSVM("linear").fit(bags, [1, 1, 0, 0]).witnesses_.tolist()
    [1, 0]
    """

    def _train_round(self, stack: Stack, signs: Array, positives: Stack, labels: Array) -> None:
        all_labels = (signs > 0)[stack.bag_index]
        all_labels[np.flatnonzero(all_labels)] = labels
        self._train(stack.instances, all_labels)

    def _relabel(self, scores: Array) -> Array:
        return scores > 0
