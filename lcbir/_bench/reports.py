"""What running one method on one set gives: rows of the table, curves and details.

The fields' names are stored with each run, so renaming one needs a migration.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from mil.evaluation import MEASURES as BAG_MEASURES
from mil.evaluation import Fold, Measure

# What each protocol scores.
MEASURES = {**BAG_MEASURES, "photos": Measure("mAP, %", "searches")}
# The setting of a row ends with this where `il-smil` departs from its paper's text.
KERNEL_READING = "RBF kernel, normalised Laplacian"


@dataclass(frozen=True)
class ResultRow:
    """One row of a run's table.

    `figures` has a percentage for each of the protocol's columns, with "score" first. `seconds` is
    one core's time for one repeat. A row that `uses_test_labels` for tuning is optimistic.
    """

    set: str
    method: str
    setting: str
    figures: dict[str, float | None]
    seconds: float
    uses_test_labels: bool = False


@dataclass(frozen=True)
class ResultCurve:
    """One line of a plot. Curves with the same `set`, `x_title` and `y_title` share a plot."""

    set: str
    name: str
    x_title: str
    y_title: str
    x: Sequence[float]
    y: list[float]
    spread: list[float] | None = None

    @property
    def method(self) -> str:
        """The method that the curve belongs to."""
        return get_series_method(self.name)


@dataclass(frozen=True)
class HighlightExample:
    """A photo with its highlight, as HTML, from a search with that `setting`.

    It is `right` if the photo is relevant and the highlight lies on the object. In a set with no
    boxes, only the first is known.
    """

    setting: str
    right: bool
    html: str


@dataclass(frozen=True)
class MethodDetails:
    """The part of a method's results that is too large to read whenever runs are listed."""

    folds: Sequence[Fold] = ()
    examples: Sequence[HighlightExample] = ()


@dataclass(frozen=True)
class MethodReport:
    """All that one method gave on one set."""

    rows: Sequence[ResultRow]
    curves: Sequence[ResultCurve]
    details: MethodDetails


def get_series_method(name: str) -> str:
    """Return the method in the name of a curve or a bar, which is "method" or "method, setting".

    >>> get_series_method("auto, deep, words")
    'auto'
    """
    return name.partition(", ")[0]
