"""The fitter that works for any estimator, by fitting it anew at each point of a grid."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from mil._bags import Array
from mil._common.base import BagClassifier
from mil.evaluation._data import NO_BAGS, BagSplit, LabelledBags
from mil.evaluation._protocols import BagPredictions

# A point of a grid: a value for each parameter, by name.
GridPoint = Mapping[str, Any]

# The methods that an estimator may rank bags with, the preferred one first.
RANKING_METHODS = ("decision_function", "predict_proba")


class GridFitter:
    """Fits an estimator on a split at several grid points, and predicts the test bags at each.

    A subclass gives the same predictions sooner, for one learner, by sharing work between the
    points. It is used only for grids that vary nothing but its `supported_parameters`.
    """

    supported_parameters: frozenset[str] = frozenset()

    def __init__(self, data: LabelledBags, estimator: Any) -> None:
        self.data = data
        self.estimator = estimator

    def fit_predict(self, split: BagSplit, points: Sequence[GridPoint]) -> Iterator[BagPredictions]:
        """Yield the predictions for the test bags at each point, in order."""
        final_step = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
        accepts_unlabelled = getattr(final_step, "accepts_unlabelled", False)
        unlabelled = split.unlabelled if accepts_unlabelled else NO_BAGS
        y = self.data.y[split.train]
        if len(unlabelled):
            y = np.append(y, np.full(len(unlabelled), np.nan))
        for point in points:
            model = self.make_estimator(point)
            model.fit(self.data.copy_bags(np.append(split.train, unlabelled)), y.copy())
            yield self._predict(model, split.test)

    def make_estimator(self, point: GridPoint) -> Any:
        """Return an unfitted copy of the estimator, with the point's parameters."""
        model = clone(self.estimator, safe=False)
        if point:
            model.set_params(**clone(dict(point), safe=False))
        return model

    def _predict(self, model: Any, test: Array) -> BagPredictions:
        """Return a fitted model's labels for the test bags, with the finest scores that it has."""
        if type(model).predict is BagClassifier.predict:  # the labels follow from the scores
            return BagPredictions.from_scores(self._call(model, "decision_function", test))
        predicted = self._call(model, "predict", test)
        if not np.isin(predicted, (-1, 0, 1)).all():
            raise ValueError("predict gave scores: return the labels that fit was given, 0 or 1.")
        ranking_method = next((name for name in RANKING_METHODS if hasattr(model, name)), None)
        scores = self._call(model, ranking_method, test) if ranking_method else predicted
        return BagPredictions(scores, (predicted > 0).astype(int))

    def _call(self, model: Any, method: str, test: Array) -> Array:
        """Return what a model's method gives for the test bags, as one finite number for each."""
        values = np.asarray(getattr(model, method)(self.data.copy_bags(test)), float)
        if values.ndim == 2 and values.shape[1] <= 2:
            values = values[:, -1]  # the positive class's column
        if values.shape != test.shape or not np.isfinite(values).all():
            raise ValueError(
                f"{method} gave values of shape {values.shape}, or NaN, for {len(test)} bags: "
                "return one finite number for each bag."
            )
        return values
