"""The two papers' protocols on one set, from saved folds to rows and curves."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import joblib
import numpy as np
from scipy import stats
from sklearn.metrics import roc_curve

from lcbir._bench.folds import Fold, Folds
from lcbir._bench.plan import Plan
from lcbir._bench.results import Curve, Row
from lcbir._bench.sets import load_set
from lcbir._util.progress import Progress
from mil.datasets import BENCHMARKS
from mil.evaluation import accuracy, auc

CURVE_MARKS = (5, 10, 20, 30, 40, 50)


class Experiment:
    def __init__(self, name: str, plan: Plan, progress: Progress) -> None:
        self.name, self._plan, self._progress = os.path.basename(name), plan, progress
        self._data = load_set(name, plan, progress)
        self._text_benchmark = name in BENCHMARKS and self._data.is_text
        self._identity = [
            joblib.hash((self._data.stack.instances, self._data.stack.sizes, self._data.y)),
            plan.seed,
        ]
        self._smaller_class = int(np.bincount(self._data.y).min())
        stated = 5 if name == "musk1" else 30 if self._text_benchmark else 10
        self._marks = min(stated, self._smaller_class // 2)

    def run(self, method: str) -> Iterator[Row | Curve]:
        if self._plan.protocol == "accuracy":
            return self._accuracy(method)
        return self._il_smil() if method == "il-smil" else self._fixed_auc(method)

    def _accuracy(self, method: str) -> Iterator[Row | Curve]:
        data, seed, repeats = self._data, self._plan.seed, self._plan.repeats
        tuned = method.startswith("rw-svm")

        def prepare() -> Callable[[int], Fold]:
            if tuned:
                return partial(accuracy.tuned_fold, accuracy.CachedRWSVM(data, method), seed)
            return partial(accuracy.fixed_fold, data, method, seed)

        folds = self._folds(method, ["accuracy", method], repeats * accuracy.FOLDS, prepare)
        right = [np.sum((np.array(fold["scores"]) > 0) == fold["y"]) for fold in folds]
        each = 100 * np.reshape(right, (repeats, -1)).sum(axis=1) / len(data.y)
        interval = float(stats.t.ppf(0.975, repeats - 1) * stats.sem(each)) if repeats > 1 else None
        figures = {"score": float(each.mean()), "spread": interval}
        setting = "nested tuning" if tuned else "fixed parameters"
        yield Row(self.name, method, setting, figures, _seconds(folds) / repeats)
        yield self._roc(method, folds)

    def _fixed_auc(self, method: str) -> Iterator[Row | Curve]:
        def draws(marks: int, others: int | None) -> list[Fold]:
            return self._refitted(method, self._data.learner(method), marks, others)

        folds = draws(self._marks, None)
        yield self._auc_row(method, "fixed parameters", folds)
        yield self._roc(method, folds)
        yield from self._learning_curves(method, draws)

    def _il_smil(self) -> Iterator[Row | Curve]:
        on_tst1 = self._text_benchmark and self.name != "tst1"
        grid = (Experiment("tst1", self._plan, self._progress) if on_tst1 else self).grid()
        best = auc.GRID[int(np.mean([fold["areas"] for fold in grid], axis=0).argmax())]
        learner = self._data.learner("il-smil").set_params(gamma_a=best[0], gamma_i=best[1])

        def draws(marks: int, others: int | None) -> list[Fold]:
            if others is None:
                return self._at_points([best] * self._plan.repeats, marks)
            return self._refitted("il-smil", learner, marks, others)

        where = "TST1's" if on_tst1 else "the"
        setting = (
            f"best grid point on {where} test labels (gamma_a {best[0]:g}, gamma_i {best[1]:g})"
        )
        yield replace(self._auc_row("il-smil", setting, draws(self._marks, None)), flatters=True)
        honest = self._at_points([fold["tuned"] for fold in grid], self._marks)
        searching = 0 if on_tst1 else _seconds(grid)
        yield self._auc_row("il-smil", f"tuned on {where} marked bags", honest, searching)
        yield self._roc("il-smil, tuned on marked bags", honest)
        yield from self._learning_curves("il-smil, best grid point", draws)

    @cached_property
    def _model(self) -> auc.CachedILSMIL:
        return auc.CachedILSMIL(self._data)

    def grid(self) -> list[Fold]:
        return self._draws(
            "il-smil's grid",
            ["grid", self._marks],
            lambda: partial(auc.grid_draw, self._model, self._marks, self._plan.seed),
        )

    def _at_points(self, points: Sequence[auc.Point], marks: int) -> list[Fold]:
        return self._draws(
            "il-smil",
            ["points", points, marks],
            lambda: partial(auc.point_draw, self._model, points, marks, self._plan.seed),
        )

    def _refitted(self, method: str, learner: object, marks: int, others: int | None) -> list[Fold]:
        return self._draws(
            method,
            ["auc", repr(learner), marks, others],
            lambda: partial(auc.fixed_draw, self._data, learner, marks, others, self._plan.seed),
        )

    def _learning_curves(
        self, name: str, draws: Callable[[int, int | None], list[Fold]]
    ) -> Iterator[Curve]:
        """The paper's Figure 2: 5 to 50 marked bags of each class, and 40 to 340 unmarked bags."""
        if not self._plan.curves:
            return
        marks = [n for n in CURVE_MARKS if n <= self._smaller_class // 2]
        rest = len(self._data.y) - 2 * self._marks
        others = np.linspace(rest * 40 / 340, rest, 6).round().astype(int).tolist()
        for title, x, runs in (
            ("Marked bags of each class", marks, [draws(n, None) for n in marks]),
            (
                "Unmarked bags",
                others,
                [draws(self._marks, n if n < rest else None) for n in others],
            ),
        ):
            areas = np.array([_areas(folds) for folds in runs])
            y, spread = areas.mean(axis=1).tolist(), areas.std(axis=1).tolist()
            yield Curve(self.name, name, title, "AUC, %", x, y, spread)

    def _draws(
        self, what: str, key: object, prepare: Callable[[], Callable[[int], Fold]]
    ) -> list[Fold]:
        return self._folds(what, key, self._plan.repeats, prepare)

    def _folds(
        self, what: str, key: object, count: int, prepare: Callable[[], Callable[[int], Fold]]
    ) -> list[Fold]:
        return Folds(self._identity, f"{self.name}, {what}", self._progress).run(
            key, count, prepare
        )

    def _auc_row(
        self, method: str, setting: str, folds: list[Fold], more_seconds: float = 0
    ) -> Row:
        areas = _areas(folds)
        spread = float(np.std(areas, ddof=1)) if len(areas) > 1 else None
        figures = {"score": float(np.mean(areas)), "spread": spread}
        return Row(
            self.name, method, setting, figures, (_seconds(folds) + more_seconds) / len(folds)
        )

    def _roc(self, name: str, folds: list[Fold]) -> Curve:
        """Average the folds' curves vertically, since their scores are on different scales."""
        x = np.linspace(0, 1, 51)
        each = [np.interp(x, *roc_curve(fold["y"], fold["scores"])[:2]) for fold in folds]
        y = np.mean(each, axis=0).tolist()
        return Curve(self.name, name, "False positive rate", "True positive rate", [0, *x], [0, *y])


def _areas(folds: list[Fold]) -> list[float]:
    return [100 * auc.area_under_roc(np.array(f["y"]), np.array(f["scores"])) for f in folds]


def _seconds(folds: list[Fold]) -> float:
    return float(sum(fold["seconds"] for fold in folds))
