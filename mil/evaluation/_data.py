"""A set of labelled bags as the protocols see it, and a split of it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from scipy import sparse

from mil._bags import Array, Bags, Stack, check_bags, check_labels
from mil._scaler import BagScaler

Value = TypeVar("Value")
NO_BAGS = np.empty(0, int)


class BagSplit(NamedTuple):
    """The indices of the bags in each part of a split, in ascending order.

    A learner may be given the `unlabelled` bags, but never their labels.
    """

    train: Array
    test: Array
    unlabelled: Array = NO_BAGS


@dataclass(frozen=True)
class LabelledBags:
    """A validated set of bags, each with a label and an id. Make one with `from_bags`.

    Attributes
    ----------
    name : str
        The set's name in tables.
    stack : Stack
        The bags, laid end to end.
    y : ndarray of shape (bags,)
        Each bag's label, 1 or 0.
    ids : sequence of str
        Each bag's id.
    benchmark : str
        Which of `mil.datasets.BENCHMARKS` this is, or "" for any other set.
    """

    name: str
    stack: Stack
    y: Array
    ids: Sequence[str]
    benchmark: str = ""
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def from_bags(
        cls,
        name: str,
        bags: Bags,
        y: Iterable[Any],
        ids: Iterable[object] | None = None,
        *,
        scale: bool = True,
        benchmark: str = "",
    ) -> Self:
        """Validate bags and their labels, and return them as a set.

        Parameters
        ----------
        name : str
            The set's name in tables.
        bags : list of arrays of shape (instances, features)
            The bags, dense or sparse.
        y : array-like of shape (bags,)
            Any two labels, of which the greater is the positive one. Every bag needs one.
        ids : iterable, optional
            An id for each bag; by default its position.
        scale : bool, default=True
            Whether to scale the whole set once with `BagScaler()`, as the papers do. That uses no
            label.
        benchmark : str, default=""
            Which of `mil.datasets.BENCHMARKS` this is, if any. The papers' settings depend on it.

        Returns
        -------
        LabelledBags
        """
        stack = check_bags(BagScaler().fit_transform(list(bags)) if scale else bags)
        bag_ids = list(map(str, range(len(stack)) if ids is None else ids))
        if len(bag_ids) != len(stack):
            raise ValueError(f"There are {len(stack)} bags but {len(bag_ids)} ids: give one each.")
        return cls(name, stack, binarize_labels(y, len(stack)), bag_ids, benchmark)

    @property
    def is_text(self) -> bool:
        """Whether the bags are sparse, in which case they get the papers' settings for text."""
        return bool(sparse.issparse(self.stack.instances))

    @property
    def is_trec(self) -> bool:
        """Whether this is one of the seven TREC text benchmarks, TST1 to TST10."""
        return self.benchmark.startswith("tst")

    @property
    def smaller_class_size(self) -> int:
        """The number of bags in the smaller class."""
        return int(np.bincount(self.y).min())

    def copy_bags(self, indices: Array) -> list[Any]:
        """Return copies of some bags, since a learner may change what it is given."""
        starts = self.stack.starts
        ends = starts + self.stack.sizes
        return [self.stack.instances[starts[index] : ends[index]].copy() for index in indices]

    def locate_bags(self, indices: Array) -> Stack:
        """Return a stack of some bags in which each instance is only its row number in the set.

        The indices must be in ascending order.
        """
        rows = np.flatnonzero(np.isin(self.stack.bag_index, indices))
        return Stack(rows, self.stack.sizes[indices])

    def compute_once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return a value that many folds need. It may be large, so only the latest is cached."""
        if key not in self._cache:
            self._cache.clear()
            self._cache[key] = compute()
        value: Value = self._cache[key]
        return value


def binarize_labels(y: Iterable[Any], n_bags: int) -> Array:
    """Return the labels as 1 and 0, and refuse a bag that has none."""
    _, signs = check_labels(y, n_bags)
    if not signs.all():
        raise ValueError(f"Bag {np.abs(signs).argmin()} has no label: label it, or leave it out.")
    return (signs > 0).astype(int)
