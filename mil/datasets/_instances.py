"""The table of instances that every format is read into, and its grouping into labelled bags."""

import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mil._bags import Array, Matrix, dense
from mil.datasets._errors import FormatError
from mil.datasets._labels import (
    MISSING_LABELS,
    find_positive_labels,
    is_negative_label,
    normalize_label,
)

# Narrower data is small enough to be dense, and is then scaled column by column.
MAX_DENSE_COLUMNS = 2_000
# With fewer bags of a class, a feature may agree with the labels by chance.
MIN_BAGS_TO_DETECT_LEAKS = 5


@dataclass(frozen=True)
class BagSet:
    """The bags of one file, as `read_set` returns them.

    Attributes
    ----------
    bags : list of arrays of shape (n_instances, n_features)
        The bags, in order of first appearance. Wide, mostly empty data gives CSR matrices.
    y : ndarray of shape (n_bags,)
        1 for a positive bag, and 0 for a negative one.
    ids : list of str
        The bags' names in the file.
    notes : list of str
        What of the file was left out, or may have been meant otherwise.
    """

    bags: list[Matrix]
    y: Array
    ids: list[str]
    notes: list[str]

    def warn(self) -> None:
        """Issue each of the notes as a `UserWarning`."""
        for note in self.notes:
            warnings.warn(note, stacklevel=3)


@dataclass(frozen=True)
class Instances:
    """A file's instances, before they are grouped into bags.

    Attributes
    ----------
    features : array or CSR matrix of shape (n_instances, n_features)
    bag_ids, labels : sequence of str
        Each instance's bag and label, as the file spells them.
    positions : sequence of int
        Where each instance is in the file, for messages.
    position_unit : str
        What the positions count.
    notes : sequence of str
        What the reader left out, or had to assume.
    has_instance_labels : bool
        Whether each label is its instance's, so that a bag is positive if any of them is.
    """

    features: Matrix
    bag_ids: Sequence[str]
    labels: Sequence[str]
    positions: Sequence[int]
    position_unit: str = "line"
    notes: Sequence[str] = ()
    has_instance_labels: bool = False

    def group_into_bags(self, positive: str | None) -> BagSet:
        """Return the bags, with labels of 1 and 0. `positive` is the user's choice, or None."""
        if 0 in self.features.shape:
            raise FormatError("there are no instances with features: check the file.")
        features = self._check_features()
        labels = [normalize_label(label) for label in self.labels]
        rows_by_bag = self._group_rows(labels)
        positive = self._choose_positive_label(labels, positive)

        bags = [features[rows] for rows in rows_by_bag.values()]
        y = np.array(
            [any(labels[row] == positive for row in rows) for rows in rows_by_bag.values()], int
        )
        notes = [*self.notes, *_note_similar_ids(rows_by_bag), *_note_label_leaks(bags, y)]
        return BagSet(bags, y, list(rows_by_bag), notes)

    def _check_features(self) -> Matrix:
        """Return the features, dense unless they are wide and sparse. All must be finite."""
        features = self.features
        if is_wide_and_sparse(features):
            bad_rows = features.tocoo().row[~np.isfinite(features.data)]
        else:
            features = dense(features)
            bad_rows = np.flatnonzero(~np.isfinite(features).all(axis=1))
        if len(bad_rows):
            raise self._make_error(
                bad_rows[0], "a value is missing or infinite: fill it in, or drop the row."
            )
        return features

    def _group_rows(self, labels: Sequence[str]) -> dict[str, list[int]]:
        """Map each bag's id to its rows, checking that they agree on its label."""
        rows_by_bag: dict[str, list[int]] = {}
        for row, raw_id in enumerate(self.bag_ids):
            bag_id = unicodedata.normalize("NFKC", raw_id)
            if not bag_id:
                raise self._make_error(row, "the bag is missing: fill it in.")
            if labels[row] in MISSING_LABELS:
                raise self._make_error(row, "the label is missing: fill it in.")
            rows_by_bag.setdefault(bag_id, []).append(row)
            first = rows_by_bag[bag_id][0]
            if labels[row] != labels[first] and not self.has_instance_labels:
                raise self._make_error(
                    row,
                    f"bag {bag_id!r} has the label {self.labels[row]!r}, but "
                    f"{self.labels[first]!r} at {self._locate(first)}: give each bag one label, "
                    "name the label and bag columns, or head the labels instance_label.",
                )
        return rows_by_bag

    def _choose_positive_label(self, labels: list[str], chosen: str | None) -> str | None:
        """Return the positive label, or None if all bags are negative."""
        classes = list(dict.fromkeys(labels))
        if len(classes) > 2:
            raise self._make_error(
                labels.index(classes[2]),
                f"{classes[2]!r} is a third label, after {classes[0]!r} and {classes[1]!r}: use "
                "two labels, or name the label column.",
            )
        if chosen is not None:
            positive = normalize_label(str(chosen))
            if positive not in classes:
                raise FormatError(f"no bag has the label {chosen!r}: choose among {classes}.")
            return positive
        if len(classes) == 1 and is_negative_label(classes[0]):
            return None
        candidates = find_positive_labels(classes)
        if len(candidates) != 1:
            raise self._make_error(
                0, f"which of the labels {classes} is positive? Name it as `positive` (--positive)."
            )
        return candidates[0]

    def _locate(self, row: int) -> str:
        return f"{self.position_unit} {self.positions[row]}"

    def _make_error(self, row: int, message: str) -> FormatError:
        return FormatError(f"{self._locate(row)}: {message}")


def is_wide_and_sparse(features: Matrix) -> bool:
    """Tell whether features are to stay a sparse matrix."""
    return bool(sparse.issparse(features) and features.shape[1] > MAX_DENSE_COLUMNS)


def _note_similar_ids(bag_ids: Iterable[str]) -> Iterator[str]:
    """Yield a note on each id that differs from an earlier one only by case or a final point."""
    first_spellings: dict[str, str] = {}
    for bag_id in bag_ids:
        first = first_spellings.setdefault(bag_id.casefold().rstrip("."), bag_id)
        if first != bag_id:
            yield f"{first!r} and {bag_id!r} are read as two bags: spell them alike if one."


def _note_label_leaks(bags: Sequence[Matrix], y: Array) -> Iterator[str]:
    """Yield a note on each binary feature whose maximum in each bag tells the bag's label."""
    if sparse.issparse(bags[0]) or np.bincount(y, minlength=2).min() < MIN_BAGS_TO_DETECT_LEAKS:
        return
    instances = np.vstack(bags)
    minima = instances.min(axis=0)
    maxima = instances.max(axis=0)
    is_binary = ((instances == minima) | (instances == maxima)).all(axis=0)
    bag_maxima = np.array([bag.max(axis=0) for bag in bags])
    agrees = (bag_maxima == maxima) == y[:, None]
    # A feature that always disagrees with the label gives it away too.
    predicts_label = (agrees == agrees[0]).all(axis=0)
    for column in np.flatnonzero(is_binary & predicts_label):
        yield (
            f"feature {column + 1} of {len(maxima)} gives every bag's label away: remove it if it "
            "is a label."
        )
