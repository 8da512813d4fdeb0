"""Scoring any estimator at some points of a grid, by fitting it anew at each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from mil._bags import Array
from mil._common.base import BagClassifier
from mil.evaluation._data import NONE, Data, Split
from mil.evaluation._protocols import Outcome

Point = Mapping[str, Any]


class Refit:
    """A subclass gives the same outcomes sooner, for the parameters that it `handles`."""

    handles: frozenset[str] = frozenset()

    def __init__(self, data: Data, estimator: Any) -> None:
        self.data, self.estimator = data, estimator

    def outcomes(self, split: Split, points: Sequence[Point]) -> Iterator[Outcome]:
        last = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
        others = split.unlabelled if getattr(last, "accepts_unlabelled", False) else NONE
        y = self.data.y[split.train]
        y = np.append(y, np.full(len(others), np.nan)) if len(others) else y
        for point in points:
            model = self.at(point)
            model.fit(self.data.bags(np.append(split.train, others)), y.copy())
            yield self._outcome(model, split.test)

    def at(self, point: Point) -> Any:
        model = clone(self.estimator, safe=False)
        if point:
            model.set_params(**clone(dict(point), safe=False))
        return model

    def _outcome(self, model: Any, test: Array) -> Outcome:
        def said(method: str) -> Array:
            values = np.asarray(getattr(model, method)(self.data.bags(test)), float)
            values = values[:, -1] if values.ndim == 2 and values.shape[1] <= 2 else values
            if values.shape != test.shape or not np.isfinite(values).all():
                raise ValueError(
                    f"{method} gave values of shape {values.shape}, or NaN, for {len(test)} bags: "
                    "return one finite number for each bag."
                )
            return values

        if type(model).predict is BagClassifier.predict:
            return Outcome.of(said("decision_function"))
        predicted = said("predict")
        finer = [name for name in ("decision_function", "predict_proba") if hasattr(model, name)]
        if not np.isin(predicted, (-1, 0, 1)).all():
            raise ValueError("predict gave scores: return the labels that fit was given, 0 or 1.")
        return Outcome(said(finer[0]) if finer else predicted, (predicted > 0).astype(int))
