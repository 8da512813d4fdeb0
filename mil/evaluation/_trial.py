"""One method under one protocol: tuning within a fold's training bags, and scoring the rest."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.model_selection import ParameterGrid

from mil.evaluation._comparison import Fold
from mil.evaluation._data import Data, Split
from mil.evaluation._fitters.refit import Point, Refit
from mil.evaluation._protocols import Protocol

PlainGrid = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]


class InTurn:
    """Grids that are searched one after another, each with what the earlier ones chose.

    >>> InTurn({"sigma": [1, 10]}, {"restart": [0.1, 0.5]})
    InTurn({'sigma': [1, 10]}, {'restart': [0.1, 0.5]})
    """

    def __init__(self, *grids: PlainGrid) -> None:
        self.grids = grids

    def __repr__(self) -> str:
        return f"InTurn({', '.join(map(repr, self.grids))})"


Grid = PlainGrid | InTurn


@dataclass(frozen=True)
class Method:
    name: str
    estimator: Any
    grid: Grid = field(default_factory=dict)
    shortcut: type[Refit] = Refit

    @property
    def stages(self) -> list[list[Point]]:
        grids = self.grid.grids if isinstance(self.grid, InTurn) else [self.grid]
        return [list(ParameterGrid(grid)) for grid in grids]

    @property
    def is_tuned(self) -> bool:
        return any(len(points) > 1 for points in self.stages)

    def at(self, point: Point) -> Self:
        return replace(self, grid={name: [value] for name, value in point.items()})

    def scorer(self, data: Data) -> Refit:
        varied = {name for points in self.stages for point in points for name in point}
        values = (value for points in self.stages for point in points for value in point.values())
        quick = varied <= self.shortcut.handles and all(isinstance(v, Real) for v in values)
        return (self.shortcut if quick else Refit)(data, self.estimator)


@dataclass(frozen=True)
class Trial:
    method: Method
    protocol: Protocol

    def fold(self, data: Data, index: int) -> Fold:
        started, split = time.perf_counter(), self.protocol.split(data.y, index)
        point = self.tuned(scorer := self.method.scorer(data), split)
        (outcome,) = scorer.outcomes(split, [point])
        return Fold(
            data.name,
            self.method.name,
            *divmod(index, self.protocol.folds),
            score=self.protocol.score(data.y[split.test], outcome),
            parameters={name: _plain(value) for name, value in point.items()},
            train=[data.ids[i] for i in split.train],
            test=[data.ids[i] for i in split.test],
            y=data.y[split.test].tolist(),
            scores=outcome.scores.tolist(),
            predicted=outcome.predicted.tolist(),
            seconds=time.perf_counter() - started,
        )

    def tuned(self, scorer: Refit, split: Split) -> Point:
        """Return the point that does best within the training bags; the earliest wins ties."""
        best: Point = {}
        for stage in self.method.stages:
            points = [{**best, **point} for point in stage]
            inner = self.protocol.inner(scorer.data.y, split) if len(points) > 1 else ()
            totals = np.sum([self._scores(scorer, one, points) for one in inner], axis=0)
            best = points[int(totals.round(9).argmax())]
        return best

    def peek(self, data: Data, index: int) -> list[float]:
        """Score the test bags at every point of a plain grid, as papers do that report the best."""
        split = self.protocol.split(data.y, index)
        return self._scores(self.method.scorer(data), split, self.method.stages[0])

    def _scores(self, scorer: Refit, split: Split, points: Sequence[Point]) -> list[float]:
        y = scorer.data.y[split.test]
        return [self.protocol.score(y, outcome) for outcome in scorer.outcomes(split, points)]


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float | str | None) else repr(value)
