"""The two papers' protocols on one set, from saved folds to rows and curves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import joblib
import numpy as np
from sklearn.metrics import roc_curve

from lcbir._bench.bag_sets import load_set
from lcbir._bench.code import own_code, users_code
from lcbir._bench.folds import Folds
from lcbir._bench.methods import resolved
from lcbir._bench.plan import Plan
from lcbir._bench.pool import Pool
from lcbir._bench.runs import Curve, Details, Found, Row
from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from mil.evaluation import Fold
from mil.evaluation.steps import Data, Method, Ranking, Trial, is_trec, method_for, protocol_for

CURVE_MARKS = 5, 10, 20, 30, 40, 50
# IL-SMIL's paper gives these at their best grid point.
AT_BEST = "il-smil", "MISSL", "EMDD"


class Experiment:
    def __init__(
        self, name: str, title: str, plan: Plan, progress: Progress, tell: Callable[[str], None]
    ) -> None:
        self._plan, self._progress = plan, progress
        data, notes = load_set(name, title, plan, progress)
        self._data = data
        try:
            self._protocol = protocol_for(plan.protocol, data, plan.seed, plan.marks)
        except ValueError as error:
            raise LcbirError(f"{title}: {error}") from error
        if isinstance(self._protocol, Ranking):
            notes[0] += f" {self._protocol.marks} bags of each class are marked."
        for note in notes:
            tell(note)
        self.fingerprint = joblib.hash((data.stack.instances, data.stack.sizes, data.y, data.ids))
        self._pool = Pool(data)

    def close(self) -> None:
        self._pool.close()

    def run(self, name: str) -> Iterator[Found]:
        trial = Trial(method := self._method(name), self._protocol)
        folds, ranking = self._folds(trial), isinstance(self._protocol, Ranking)
        setting = "tuned on the marked bags" if ranking else "nested tuning"
        title, where = name, "the"
        if ranking and name in AT_BEST and method.is_tuned:
            point = self._best_point(name)
            trial, title = Trial(method.at(point), self._protocol), f"{name}, best grid point"
            where = "TST1's" if is_trec(self._data) and self._data.benchmark != "tst1" else "the"
            values = ", ".join(f"{key} {value}" for key, value in point.items())
            best = f"best grid point on {where} test labels ({values})"
            yield replace(self._row(name, best, self._folds(trial)), flatters=True)
        yield self._row(name, setting if method.is_tuned else "fixed parameters", folds)
        yield Details(folds)
        yield self._roc(name, folds)
        if self._plan.curves and isinstance(self._protocol, Ranking):
            yield from self._learning_curves(title, trial.method, self._protocol)

    def peeks(self, name: str) -> list[list[float]]:
        trial = Trial(self._method(name), self._protocol)
        return self._saved(trial, "'s grid", trial.peek)

    def _method(self, name: str) -> Method:
        grid = self._plan.grids.get(name, None if self._plan.tuning else {})
        given = resolved(name, self._plan.protocol)
        try:
            return method_for(name, given, grid, self._data, self._protocol)
        except ValueError as error:
            raise LcbirError(str(error)) from error

    def _best_point(self, name: str) -> Any:
        """As in the paper, the text sets take theirs from the first."""
        source = self
        if is_trec(self._data) and self._data.benchmark != "tst1":
            source = Experiment("tst1", "tst1", self._plan, self._progress, lambda note: None)
        try:
            return self._method(name).stages[0][np.mean(source.peeks(name), axis=0).argmax()]
        finally:
            if source is not self:
                source.close()

    def _learning_curves(self, name: str, method: Method, stated: Ranking) -> Iterator[Curve]:
        """The paper's Figure 2: 5 to 50 marked bags of each class, and 40 to 340 unmarked bags."""
        data, most = self._data, self._data.smaller_class // 2
        marks = sorted({stated.marks, *(n for n in (2, 3, *CURVE_MARKS) if n <= most)})
        marks = [n for n in marks if n >= min(CURVE_MARKS[0], stated.marks) or most < 10]
        rest = len(data.y) - 2 * stated.marks
        others = np.unique(np.linspace(max(2, rest * 40 / 340), rest, 6).round().astype(int))
        for title, protocols in (
            ("Marked bags of each class", {n: replace(stated, marks=n) for n in marks}),
            (
                "Unmarked bags",
                {n: replace(stated, others=n if n < rest else None) for n in others.tolist()},
            ),
        ):
            each = [self._figures(self._folds(Trial(method, one))) for one in protocols.values()]
            y, spread = [one["score"] for one in each], [one["spread"] or 0.0 for one in each]
            yield Curve(data.name, name, title, "AUC, %", list(protocols), y, spread)

    def _folds(self, trial: Trial) -> list[Fold]:
        saved = self._saved(trial, "", partial(_as_saved, trial))
        return [Fold(**fold | {"set": self._data.name}) for fold in saved]

    def _saved(self, trial: Trial, what: str, work: Callable[[Data, int], Any]) -> list[Any]:
        method = trial.method
        code = own_code(photos=False), users_code(method.name)
        key = [code, self.fingerprint, method.name, repr(method.grid), repr(trial.protocol), what]
        folds = Folds(key, f"{self._data.name}, {method.name}{what}", self._progress)
        return folds.run(self._plan.repeats * trial.protocol.folds, partial(self._pool.doing, work))

    def _figures(self, folds: Sequence[Fold]) -> dict[str, Any]:
        scores = [fold.score for fold in folds]
        return {"score": float(np.mean(scores)), "spread": self._protocol.measure.spread(scores)}

    def _row(self, method: str, setting: str, folds: Sequence[Fold]) -> Row:
        seconds = sum(fold.seconds for fold in folds) / self._plan.repeats
        return Row(self._data.name, method, setting, self._figures(folds), seconds)

    def _roc(self, name: str, folds: Sequence[Fold]) -> Curve:
        """Average the folds' curves vertically, since their scores are on different scales."""
        x = np.linspace(0, 1, 51)
        each = [np.interp(x, *roc_curve(fold.y, fold.scores)[:2]) for fold in folds]
        titles = "False positive rate", "True positive rate"
        return Curve(self._data.name, name, *titles, [0, *x], [0, *np.mean(each, axis=0).tolist()])


def _as_saved(trial: Trial, data: Data, index: int) -> dict[str, Any]:
    return asdict(trial.fold(data, index))
