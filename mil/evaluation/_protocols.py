"""The two papers' protocols: which bags train, which tune and which test, and what is scored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from mil._bags import Array
from mil.evaluation._data import BagSplit, LabelledBags, binarize_labels
from mil.evaluation._statistics import Measure

# How many bags of each class IL-SMIL's paper marks on Musk1.
MUSK1_MARKS = 5
# How many it marks on the TREC text sets.
TREC_MARKS = 30
# How many it marks on its other sets.
DEFAULT_MARKS = 10


class BagPredictions(NamedTuple):
    """A model's score for each test bag, and its predicted label, 1 or 0."""

    scores: Array
    predicted: Array

    @classmethod
    def from_scores(cls, scores: Array) -> "BagPredictions":
        """Return the predictions of a model for which a score above zero means positive."""
        return cls(scores, (scores > 0).astype(int))


@dataclass(frozen=True)
class AccuracyProtocol:
    """The RW-SVM paper's protocol: repeated ten-fold cross-validation, scored by accuracy.

    Tuning is by three folds within each fold's training bags.
    """

    seed: int
    n_folds: ClassVar = 10
    n_inner_folds: ClassVar = 3
    default_repeats: ClassVar = 10
    measure: ClassVar = Measure("Accuracy, %", "folds", overlap=1 / 9)

    def check_labels(self, y: Array) -> None:
        """Raise a ValueError if either class has too few bags."""
        _check_class_sizes(y, self.n_folds, "Ten folds need")

    def split(self, y: Array, index: int) -> BagSplit:
        """Return one fold. `index` counts the folds of all repeats, in order."""
        repeat, fold = divmod(index, self.n_folds)
        random_state = int(np.random.default_rng([self.seed, repeat]).integers(2**31))
        splitter = StratifiedKFold(self.n_folds, shuffle=True, random_state=random_state)
        train, test = list(splitter.split(y, y))[fold]
        return BagSplit(train, test)

    def split_for_tuning(self, y: Array, outer: BagSplit) -> Iterator[BagSplit]:
        """Yield the inner folds of a split's training bags."""
        splitter = StratifiedKFold(self.n_inner_folds, shuffle=True, random_state=0)
        for train, held_out in splitter.split(outer.train, y[outer.train]):
            yield BagSplit(outer.train[train], outer.train[held_out])

    def score(self, y: Array, predictions: BagPredictions) -> float:
        """Return the percentage of bags that are labelled correctly."""
        return 100 * float(np.mean(predictions.predicted == y))


@dataclass(frozen=True)
class AucProtocol:
    """The IL-SMIL paper's protocol: rank the other bags from a few marked ones, scored by AUC.

    A *draw* marks `marks` random bags of each class. It ranks all the rest, or about `n_unmarked`
    of them, and a learner may see those without their labels. Tuning is by five folds of the marked
    bags.
    """

    seed: int
    marks: int
    n_unmarked: int | None = None
    n_folds: ClassVar = 1
    n_inner_folds: ClassVar = 5
    default_repeats: ClassVar = 20
    measure: ClassVar = Measure("AUC, %", "draws")

    def check_labels(self, y: Array) -> None:
        """Raise a ValueError if there are too few marks, or too few bags to draw them from."""
        if self.marks < 2:
            raise ValueError(f"marks is {self.marks}: use 2 or more, and 4 bags of each class.")
        _check_class_sizes(y, self.marks + 1, f"{self.marks} marks need")

    def split(self, y: Array, index: int) -> BagSplit:
        """Return the draw with that index."""
        rng = np.random.default_rng([self.seed, index])
        share = 1.0 if self.n_unmarked is None else self.n_unmarked / (len(y) - 2 * self.marks)
        marked = []
        unmarked = []
        for label in (1, 0):
            bags = rng.permutation(np.flatnonzero(y == label))
            rest = bags[self.marks :]
            marked.append(bags[: self.marks])
            unmarked.append(rest[: max(1, round(share * len(rest)))])
        test = np.sort(np.concatenate(unmarked))
        return BagSplit(train=np.sort(np.concatenate(marked)), test=test, unlabelled=test)

    def split_for_tuning(self, y: Array, outer: BagSplit) -> Iterator[BagSplit]:
        """Yield stratified folds of the marked bags. Held-out bags join the unlabelled ones."""
        marked = outer.train
        n_folds = min(self.n_inner_folds, self.marks)
        fold_of_bag = np.empty(len(marked), dtype=int)
        fold_of_bag[np.argsort(y[marked], kind="stable")] = np.arange(len(marked)) % n_folds
        for fold in range(n_folds):
            held_out = marked[fold_of_bag == fold]
            unlabelled = np.union1d(outer.unlabelled, held_out)
            yield BagSplit(marked[fold_of_bag != fold], held_out, unlabelled)

    def score(self, y: Array, predictions: BagPredictions) -> float:
        """Return the percentage of positive-negative pairs in the right order; ties count half."""
        order = np.sign(predictions.scores[y == 1, None] - predictions.scores[y == 0])
        return 50 * float(np.mean(order) + 1)


EvaluationProtocol = AccuracyProtocol | AucProtocol

#: The `Measure` of each protocol, by the protocol's name.
MEASURES = MappingProxyType({"accuracy": AccuracyProtocol.measure, "auc": AucProtocol.measure})


def make_protocol(
    name: str, data: LabelledBags, seed: int, marks: int | None = None
) -> EvaluationProtocol:
    """Return the protocol with that name, having checked that the set is large enough for it."""
    protocol: EvaluationProtocol
    if name == "accuracy":
        protocol = AccuracyProtocol(seed)
    elif name == "auc":
        protocol = AucProtocol(seed, _choose_marks(data) if marks is None else marks)
    else:
        raise ValueError(f"There is no protocol {name!r}: use 'accuracy' or 'auc'.")
    protocol.check_labels(data.y)
    return protocol


def check_repeats(repeats: int | None, protocol_name: str) -> int:
    """Return the number of repeats, which by default is that of the protocol's paper."""
    if repeats is None:
        return (AccuracyProtocol if protocol_name == "accuracy" else AucProtocol).default_repeats
    if not isinstance(repeats, Integral) or repeats < 1:
        raise ValueError(f"repeats is {repeats!r}: use 1 or more.")
    return repeats


def accuracy_folds(y: Iterable[Any], repeats: int = 10, seed: int = 0) -> list[tuple[Array, Array]]:
    """Return the folds of the "accuracy" protocol, for use as scikit-learn's `cv`.

    They are the folds that `compare` uses with the same seed.

    Parameters
    ----------
    y : array-like of shape (bags,)
        Any two labels, with at least ten bags of each.
    repeats : int, default=10
        The number of ten-fold cross-validations.
    seed : int, default=0
        Seeds the shuffling.

    Returns
    -------
    list of (train, test)
        Ten pairs of index arrays for each repeat.

    Examples
    --------
    >>> [len(bags) for bags in accuracy_folds([0, 1] * 10)[0]]
    [18, 2]
    """
    return _list_splits(AccuracyProtocol(seed), y, repeats)


def auc_draws(
    y: Iterable[Any], marks: int = 10, repeats: int = 20, seed: int = 0
) -> list[tuple[Array, Array]]:
    """Return the draws of the "auc" protocol, for use as scikit-learn's `cv`.

    They are the draws that `compare` uses with the same seed and marks.

    Parameters
    ----------
    y : array-like of shape (bags,)
        Any two labels, with more than `marks` bags of each.
    marks : int, default=10
        The number of marked bags of each class.
    repeats : int, default=20
        The number of draws.
    seed : int, default=0
        Seeds the draws.

    Returns
    -------
    list of (marked, unmarked)
        A pair of index arrays for each draw.

    Examples
    --------
    >>> [len(bags) for bags in auc_draws([0, 1] * 10, marks=3)[0]]
    [6, 14]
    """
    return _list_splits(AucProtocol(seed, marks), y, repeats)


def get_paper_marks(benchmark: str) -> int:
    """Return how many bags of each class the IL-SMIL paper marks on a set.

    Parameters
    ----------
    benchmark : str
        One of `mil.datasets.BENCHMARKS`. Any other name gets the paper's usual number.

    Returns
    -------
    int

    Examples
    --------
    >>> get_paper_marks("musk1"), get_paper_marks("fox"), get_paper_marks("tst1")
    (5, 10, 30)
    """
    if benchmark == "musk1":
        return MUSK1_MARKS
    return TREC_MARKS if benchmark.startswith("tst") else DEFAULT_MARKS


def _choose_marks(data: LabelledBags) -> int:
    """Return the paper's number of marks for a set, but never more than half of a class."""
    return min(get_paper_marks(data.benchmark), data.smaller_class_size // 2)


def _list_splits(
    protocol: EvaluationProtocol, y: Iterable[Any], repeats: int
) -> list[tuple[Array, Array]]:
    raw_labels = list(y)
    labels = binarize_labels(raw_labels, len(raw_labels))
    protocol.check_labels(labels)
    splits = (protocol.split(labels, index) for index in range(repeats * protocol.n_folds))
    return [(split.train, split.test) for split in splits]


def _check_class_sizes(y: Array, minimum: int, message_start: str) -> None:
    n_negative, n_positive = np.bincount(y, minlength=2)
    if min(n_negative, n_positive) < minimum:
        raise ValueError(
            f"{message_start} {minimum} bags of each class, and there are {n_positive} positive "
            f"and {n_negative} negative: use a larger set."
        )
