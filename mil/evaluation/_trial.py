"""One method under one protocol: tuning within a fold's training bags, and scoring the rest."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.model_selection import ParameterGrid

from mil.evaluation._comparison import Fold
from mil.evaluation._data import BagSplit, LabelledBags
from mil.evaluation._fitters.refit import GridFitter, GridPoint
from mil.evaluation._protocols import EvaluationProtocol

PlainGrid = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]

# Tuning compares scores to this many decimals, so that rounding noise does not break a tie.
TIE_DECIMALS = 9


class InTurn:
    """Grids that are searched one after another, each with what the earlier ones chose.

    This costs the sum of the grids' sizes, where a joint search would cost their product.

    Parameters
    ----------
    *grids : dict or list of dicts
        Each is as scikit-learn's `param_grid`.

    Examples
    --------
    >>> InTurn({"sigma": [1, 10]}, {"restart": [0.1, 0.5]})
    InTurn({'sigma': [1, 10]}, {'restart': [0.1, 0.5]})
    """

    def __init__(self, *grids: PlainGrid) -> None:
        self.grids = grids

    def __repr__(self) -> str:
        return f"InTurn({', '.join(map(repr, self.grids))})"


Grid = PlainGrid | InTurn


@dataclass(frozen=True)
class TunableMethod:
    """An estimator with the grid that it is tuned on. `Experiment.make_method` returns one.

    Attributes
    ----------
    name : str
        The method's name in tables.
    estimator : object
        The unfitted estimator.
    grid : dict, list of dicts or InTurn
        The values to tune among; `{}` for none.
    fast_fitter : type
        Fits this estimator sooner than refitting does, for the grids that it supports.
    version : str
        Identifies the estimator's code, so that cached folds do not outlive it.
    """

    name: str
    estimator: Any
    grid: Grid = field(default_factory=dict)
    fast_fitter: type[GridFitter] = GridFitter
    version: str = ""

    @property
    def stages(self) -> list[list[GridPoint]]:
        """The points of each grid, in the order in which the grids are searched."""
        grids = self.grid.grids if isinstance(self.grid, InTurn) else [self.grid]
        return [list(ParameterGrid(grid)) for grid in grids]

    @property
    def is_tuned(self) -> bool:
        """Whether there is more than one point to choose from."""
        return any(len(points) > 1 for points in self.stages)

    def fix_parameters(self, point: GridPoint) -> Self:
        """Return this method with a grid of that one point."""
        return replace(self, grid={name: [value] for name, value in point.items()})

    def make_fitter(self, data: LabelledBags) -> GridFitter:
        """Return the fast fitter if it supports the whole grid, and otherwise the general one."""
        is_supported = all(
            name in self.fast_fitter.supported_parameters and isinstance(value, Real)
            for points in self.stages
            for point in points
            for name, value in point.items()
        )
        return (self.fast_fitter if is_supported else GridFitter)(data, self.estimator)


@dataclass(frozen=True)
class MethodTrial:
    """A method under a protocol. It holds no data, so it is cheap to send to a worker."""

    method: TunableMethod
    protocol: EvaluationProtocol

    def run_fold(self, data: LabelledBags, index: int) -> Fold:
        """Tune and fit on one fold's training bags, and return the result on its test bags."""
        started = time.perf_counter()
        split = self.protocol.split(data.y, index)
        fitter = self.method.make_fitter(data)
        point = self.tune(fitter, split)
        (predictions,) = fitter.fit_predict(split, [point])
        repeat, fold = divmod(index, self.protocol.n_folds)
        return Fold(
            set=data.name,
            method=self.method.name,
            repeat=repeat,
            fold=fold,
            score=self.protocol.score(data.y[split.test], predictions),
            parameters={name: _convert_for_json(value) for name, value in point.items()},
            train=[data.ids[bag] for bag in split.train],
            test=[data.ids[bag] for bag in split.test],
            y=data.y[split.test].tolist(),
            scores=predictions.scores.tolist(),
            predicted=predictions.predicted.tolist(),
            seconds=time.perf_counter() - started,
        )

    def tune(self, fitter: GridFitter, split: BagSplit) -> GridPoint:
        """Return the point that does best within the training bags; the earliest wins ties."""
        best: GridPoint = {}
        for stage in self.method.stages:
            points = [{**best, **point} for point in stage]
            if len(points) == 1:
                best = points[0]
                continue
            inner_splits = self.protocol.split_for_tuning(fitter.data.y, split)
            scores = [self._score_points(fitter, inner, points) for inner in inner_splits]
            best = points[int(np.sum(scores, axis=0).round(TIE_DECIMALS).argmax())]
        return best

    def score_grid_on_test_bags(self, data: LabelledBags, index: int) -> list[float]:
        """Return a fold's test score at every point of a plain grid.

        Choosing a point by these uses the test labels, as papers do that report their best point.
        """
        split = self.protocol.split(data.y, index)
        return self._score_points(self.method.make_fitter(data), split, self.method.stages[0])

    def _score_points(
        self, fitter: GridFitter, split: BagSplit, points: Sequence[GridPoint]
    ) -> list[float]:
        y = fitter.data.y[split.test]
        return [
            self.protocol.score(y, predictions) for predictions in fitter.fit_predict(split, points)
        ]


def _convert_for_json(value: Any) -> Any:
    """Return a parameter as a plain Python scalar, or else its repr."""
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, bool | int | float | str | None) else repr(value)
