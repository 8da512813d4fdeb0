"""What a ranking method is, and what it learns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lcbir._core.threads import single_threaded
from lcbir._ranking.training_set import TrainingSet

# Unmarked images stand in for irrelevant ones until there are this many negative bags.
MIN_NEGATIVES = 16


@dataclass(frozen=True)
class TrainingPlot:
    """A plot of how a learner reached its result. Each series is (x, y), as dots or as a line."""

    title: str
    x_title: str
    y_title: str
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]]
    is_line: bool = False


@dataclass(frozen=True)
class LinearModel:
    """Weights by which an image scores max(region @ `regions`) + whole image @ `whole`.

    Either part may be absent.
    """

    regions: np.ndarray | None
    whole: np.ndarray | None = None
    plot: TrainingPlot | None = None

    def add(self, other: "LinearModel", weight: float) -> "LinearModel":
        """Return this model plus `weight` times another, with the other's plot."""

        def add_part(ours: np.ndarray | None, theirs: np.ndarray | None) -> np.ndarray | None:
            if theirs is None:
                return ours
            return np.asarray((0 if ours is None else ours) + weight * theirs, np.float32)

        regions, whole = add_part(self.regions, other.regions), add_part(self.whole, other.whole)
        return LinearModel(regions, whole, other.plot)


@dataclass(frozen=True)
class Parameter:
    """A number that users may set. It takes whole numbers if its default is one."""

    name: str
    title: str
    default: float
    low: float
    high: float


@dataclass(frozen=True)
class RankingMethod:
    """A way to learn a `LinearModel` from marks.

    Attributes
    ----------
    name, title : str
        What the API and the command line call it, and what the app does.
    learn : callable
        `learn(training_set, **parameters)` returns the model.
    parameters : sequence of Parameter
        What users may set.
    is_compared : bool
        Whether the app's Compare view shows it.
    uses_regions : bool
        False if it looks at whole images alone.
    """

    name: str
    title: str
    learn: Callable[..., LinearModel]
    parameters: Sequence[Parameter] = ()
    is_compared: bool = False
    uses_regions: bool = True

    def fit(self, training_set: TrainingSet, overrides: Mapping[str, float]) -> LinearModel:
        """Learn a model, with `overrides` in place of some parameters' defaults."""
        values = {
            parameter.name: overrides.get(parameter.name, parameter.default)
            for parameter in self.parameters
        }
        with single_threaded():
            return self.learn(training_set, **values)
