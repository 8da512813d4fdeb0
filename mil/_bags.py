"""Validation of bags and labels, and the stacked form of bags that the learners work on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a 2-D array or a CSR matrix
Bags: TypeAlias = Iterable[Any]


@dataclass(frozen=True)
class Stack:
    """Bags laid end to end: `sizes[i]` consecutive rows of `instances` are bag i.

    The methods take `values` or `weights` with one entry for each instance.
    """

    instances: Matrix
    sizes: Array

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def n_instances(self) -> int:
        """The number of instances in all bags together."""
        return len(self.bag_index)

    @cached_property
    def starts(self) -> Array:
        """The row at which each bag starts."""
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @cached_property
    def bag_index(self) -> Array:
        """The index of the bag that each instance belongs to."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def select(self, mask: Array) -> Stack:
        """Return the bags where the boolean array `mask` is true."""
        return Stack(self.instances[mask[self.bag_index]], self.sizes[mask])

    def split(self, values: Matrix) -> list[Matrix]:
        """Return the values as a list, with one slice for each bag."""
        bounds = zip(self.starts, self.sizes, strict=True)
        return [values[start : start + size] for start, size in bounds]

    def max(self, values: Array) -> Array:
        """Return each bag's highest value."""
        return np.maximum.reduceat(values, self.starts)

    def argmax(self, values: Array) -> Array:
        """Return the row of each bag's highest value; the earliest wins ties.

        >>> Stack(np.eye(4), np.array([3, 1])).argmax(np.array([0.2, 0.9, 0.9, 0.1])).tolist()
        [1, 3]
        """
        top_rows = np.flatnonzero(values == self.max(values)[self.bag_index])
        return top_rows[np.searchsorted(top_rows, self.starts)]

    def softmax(self, values: Array) -> Array:
        """Return the softmax of the values within each bag."""
        return self.normalize(np.exp(values - self.max(values)[self.bag_index]))

    def normalize(self, weights: Array) -> Array:
        """Return non-negative weights scaled to sum to one within each bag."""
        normalized: Array = weights / np.add.reduceat(weights, self.starts)[self.bag_index]
        return normalized

    def pool(self, weights: Array) -> Matrix:
        """Return each bag's weighted sum of instances."""
        return self.make_pooling_matrix(weights) @ self.instances

    def make_pooling_matrix(self, weights: Array) -> Matrix:
        """Return the sparse (bags, instances) matrix that takes a weighted sum within each bag."""
        n_instances = len(weights)
        row_starts = np.append(self.starts, n_instances)
        return sparse.csr_matrix(
            (weights, np.arange(n_instances), row_starts), shape=(len(self), n_instances)
        )


def check_bags(bags: Bags, n_features: int | None = None) -> Stack:
    """Return the bags as a `Stack`, or raise a ValueError that names the bag at fault.

    It guarantees at least one bag, no empty bag, equal widths and finite floats. If any bag is
    sparse the stack is CSR, and no bag is ever made dense.
    """
    if isinstance(bags, str | bytes) or sparse.issparse(bags) or not isinstance(bags, Iterable):
        raise ValueError(
            f"Expected a list of bags, got {type(bags).__name__}: pass one "
            "(instances, features) array for each bag."
        )
    checked = [_check_bag(bag, index) for index, bag in enumerate(bags)]
    if not checked:
        raise ValueError("There are no bags: pass at least one (instances, features) array.")
    width = n_features or checked[0].shape[1]
    for index, bag in enumerate(checked):
        if bag.shape[1] != width:
            raise ValueError(
                f"Bag {index} has {bag.shape[1]} features per instance, expected {width}: "
                "give every bag the same features."
            )

    sizes = np.array([bag.shape[0] for bag in checked])
    if any(sparse.issparse(bag) for bag in checked):
        stack = Stack(sparse.vstack([sparse.csr_matrix(bag) for bag in checked], "csr"), sizes)
        bad_rows = stack.instances.tocoo().row[~np.isfinite(stack.instances.data)]
    else:
        stack = Stack(np.concatenate(checked), sizes)
        bad_rows = np.flatnonzero(~np.isfinite(stack.instances).all(axis=1))
    if len(bad_rows):
        raise ValueError(
            f"Bag {stack.bag_index[bad_rows[0]]} holds NaN or infinity: fill in or drop those "
            "values."
        )
    return stack


def _check_bag(bag: Any, index: int) -> Matrix:
    """Return one bag as a 2-D table of floats. A dense float32 bag keeps its type."""
    try:
        if sparse.issparse(bag):
            bag = bag.astype(float, copy=False)
        else:
            is_float32 = getattr(bag, "dtype", "") == np.float32
            bag = np.asarray(bag, np.float32 if is_float32 else float)
    except (TypeError, ValueError):
        raise ValueError(
            f"Bag {index} is not a table of numbers: give each instance the same numeric features."
        ) from None
    if bag.ndim != 2 or 0 in bag.shape:
        raise ValueError(
            f"Bag {index} has shape {bag.shape}, expected (instances, features) with at least one "
            "of each: drop an empty bag, and write a single instance as [[...]]."
        )
    return bag


def check_labels(y: Iterable[Any], n_bags: int) -> tuple[Array, Array]:
    """Return the two classes, sorted, and each bag's sign: 1, -1, or 0 for None and NaN.

    >>> classes, signs = check_labels(["yes", None, "no"], 3)
    >>> classes.tolist(), signs.tolist()
    (['no', 'yes'], [1, 0, -1])
    """
    labels = np.asarray(y, dtype=object)
    if labels.shape != (n_bags,):
        raise ValueError(
            f"There are {n_bags} bags but the labels have shape {labels.shape}: give one label "
            "for each bag, and None for an unlabelled one."
        )
    is_labelled = np.array([_is_label(label) for label in labels])
    classes, class_index = np.unique(labels[is_labelled].tolist(), return_inverse=True)
    if len(classes) != 2:
        raise ValueError(
            f"Expected two different labels, found {classes[:5].tolist()}: label at least one "
            "positive and one negative bag, and use None for unlabelled ones."
        )
    signs = np.zeros(n_bags, dtype=int)
    signs[is_labelled] = 2 * class_index - 1
    return classes, signs


def _is_label(label: object) -> bool:
    """Return whether a value is a label, as opposed to None, NaN or pandas's NA."""
    if label is None:
        return False
    # NaN is not equal to itself, and comparing NA gives NA, which is not a bool.
    equals_itself = label == label
    return isinstance(equals_itself, bool | np.bool_) and bool(equals_itself)


def dense(matrix: Matrix) -> Array:
    """Return a sparse or dense matrix as a dense array."""
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)
