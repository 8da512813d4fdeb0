"""The papers' protocols on one set: `mil.evaluation` runs the folds, and this reports them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from lcbir._bench.bag_sets import load_bag_set
from lcbir._bench.code import hash_user_code, is_user_method
from lcbir._bench.plan import BenchmarkPlan
from lcbir._bench.reports import KERNEL_READING, MethodDetails, MethodReport, ResultCurve, ResultRow
from lcbir._bench.storage import open_fold_cache
from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from lcbir._core.reports import pluralize
from mil.evaluation import (
    Experiment,
    Fold,
    FoldError,
    TunableMethod,
    average_roc_curves,
    load_estimator,
)

# The IL-SMIL paper reports these methods at their best grid point, so they get such a row too.
BEST_POINT_METHODS = ("il-smil", "il-smil-as-written", "MISSL", "EMDD")
# As in that paper, all the TREC text sets take their best grid point from this one.
TREC_TUNING_SET = "tst1"


def resolve_method(method: str) -> Any:
    """Return a built-in method's name as it is, or import the user's estimator."""
    if not is_user_method(method):
        return method
    try:
        return load_estimator(method)
    except ValueError as error:
        raise LcbirError(str(error)) from error


class PaperBenchmark:
    """One set of bags, loaded and ready for a plan's methods. Close it to stop its workers."""

    def __init__(
        self,
        name: str,
        title: str,
        plan: BenchmarkPlan,
        progress: Progress,
        add_note: Callable[[str], None],
    ) -> None:
        self._title = title
        self._plan = plan
        self._progress = progress
        data, summary, remarks = load_bag_set(name, title, plan, progress)
        try:
            self._experiment = Experiment(
                data,
                plan.protocol,
                repeats=plan.repeats,
                seed=plan.seed,
                marks=plan.marks,
                cache=open_fold_cache(for_photos=False),
                progress=progress,
            )
        except ValueError as error:
            raise LcbirError(f"{title}: {error}") from error
        self.fingerprint = self._experiment.fingerprint
        if self._experiment.marks:
            summary += f" Each class has {pluralize(self._experiment.marks, 'marked bag')}."
        for note in (summary, *remarks):
            add_note(note)

    def close(self) -> None:
        self._experiment.close()

    def run_method(self, name: str) -> MethodReport:
        """Return a method's rows, its ROC curve, its folds and perhaps its learning curves."""
        try:
            return self._report(self._make_method(name))
        except FoldError as error:
            raise LcbirError(str(error)) from error

    def find_best_point(self, name: str) -> Mapping[str, Any]:
        """Return the point of a method's grid that does best on this set's test labels."""
        return self._experiment.find_best_point(self._make_method(name))

    def _make_method(self, name: str) -> TunableMethod:
        grid = self._plan.grids.get(name, None if self._plan.tuning else {})
        estimator = resolve_method(name)
        try:
            return self._experiment.make_method(name, estimator, grid, hash_user_code(name))
        except ValueError as error:
            raise LcbirError(str(error)) from error

    def _report(self, method: TunableMethod) -> MethodReport:
        is_auc = self._plan.protocol == "auc"
        folds = self._experiment.run_folds(method)
        if method.is_tuned:
            setting = "tuned on the marked bags" if is_auc else "nested tuning"
        else:
            setting = "fixed parameters"
        rows = [self._make_row(method, setting, folds)]
        x, y = average_roc_curves((fold.y, fold.scores) for fold in folds)
        axes = ("False positive rate", "True positive rate")
        curves = [ResultCurve(self._title, method.name, *axes, x, y)]

        by_series = {method.name: method}
        if is_auc and method.name in BEST_POINT_METHODS and method.is_tuned:
            best, setting = self._fix_at_best_point(method)
            by_series[f"{method.name}, best grid point"] = best
            best_folds = self._experiment.run_folds(best)
            rows.insert(0, self._make_row(best, setting, best_folds, uses_test_labels=True))
        if is_auc and self._plan.curves:
            for series, each in by_series.items():
                curves += self._run_learning_curves(each, series)
        return MethodReport(rows, curves, MethodDetails(folds))

    def _fix_at_best_point(self, method: TunableMethod) -> tuple[TunableMethod, str]:
        """Return the method at its best grid point, and that setting in words."""
        data = self._experiment.data
        if data.is_trec and data.benchmark != TREC_TUNING_SET:
            tuning_set = PaperBenchmark(
                TREC_TUNING_SET, TREC_TUNING_SET, self._plan, self._progress, lambda note: None
            )
            with closing(tuning_set):
                point = tuning_set.find_best_point(method.name)
            labels = f"{TREC_TUNING_SET.upper()}'s test labels"
        else:
            point = self.find_best_point(method.name)
            labels = "the test labels"
        values = ", ".join(f"{name} {value}" for name, value in point.items())
        return method.fix_parameters(point), f"best grid point on {labels} ({values})"

    def _run_learning_curves(self, method: TunableMethod, name: str) -> list[ResultCurve]:
        y_title = self._experiment.measure.title
        return [
            ResultCurve(
                self._title, name, curve.x_title, y_title, curve.x, curve.means, curve.spreads
            )
            for curve in self._experiment.run_learning_curves(method)
        ]

    def _make_row(
        self,
        method: TunableMethod,
        setting: str,
        folds: Sequence[Fold],
        uses_test_labels: bool = False,
    ) -> ResultRow:
        if method.name == "il-smil" and (reading := _name_reading(method)):
            setting = f"{setting}; {reading}"
        scores = [fold.score for fold in folds]
        figures = {
            "score": float(np.mean(scores)),
            "spread": self._experiment.measure.compute_spread(scores),
        }
        seconds = sum(fold.seconds for fold in folds) / self._plan.repeats
        return ResultRow(self._title, folds[0].method, setting, figures, seconds, uses_test_labels)


def _name_reading(method: TunableMethod) -> str | None:
    """Return the reading of its paper that an IL-SMIL has, if that is one of our two."""
    points = [method.estimator.get_params() | dict(point) for point in method.stages[0]]
    choices = {(point["kernel"], point["laplacian"]) for point in points}
    names = {("rbf", "normalized"): KERNEL_READING, ("linear", "plain"): "as written"}
    return names.get(choices.pop()) if len(choices) == 1 else None
