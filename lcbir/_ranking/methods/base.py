"""What a method is, and what it learns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lcbir._core.threads import single_threaded
from lcbir._ranking.training_set import TrainingSet

# Other images stand in for irrelevant ones until there are this many.
NEGATIVE_BAGS = 16


@dataclass(frozen=True)
class Trace:
    """A plot of how a learner got there: each series is (x, y), drawn `joined` or as dots."""

    title: str
    x_title: str
    y_title: str
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]]
    joined: bool = False


@dataclass(frozen=True)
class LinearModel:
    """An image scores max(region @ `regions`) + whole @ `whole`; either part may be absent."""

    regions: np.ndarray | None
    whole: np.ndarray | None = None
    trace: Trace | None = None

    def plus(self, other: "LinearModel", weight: float) -> "LinearModel":
        """Return the weighted sum, which has the other's trace."""

        def added(ours: np.ndarray | None, theirs: np.ndarray | None) -> np.ndarray | None:
            if theirs is None:
                return ours
            return np.asarray((0 if ours is None else ours) + weight * theirs, np.float32)

        return LinearModel(
            added(self.regions, other.regions), added(self.whole, other.whole), other.trace
        )


@dataclass(frozen=True)
class Parameter:
    """A number that users may set. Whole numbers, if the default is one."""

    name: str
    title: str
    default: float
    low: float
    high: float


@dataclass(frozen=True)
class RankingMethod:
    """`learn(examples, **parameters)` fits it. The app can set those `compared` side by side.

    One that is not `local` looks at whole images alone.
    """

    name: str
    title: str
    learn: Callable[..., LinearModel]
    parameters: Sequence[Parameter] = ()
    compared: bool = False
    local: bool = True

    def fit(self, examples: TrainingSet, chosen: Mapping[str, float]) -> LinearModel:
        values = {one.name: chosen.get(one.name, one.default) for one in self.parameters}
        with single_threaded():
            return self.learn(examples, **values)
