"""What a run yields, and keeping it."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from lcbir._bench.folds import load_json, save_json
from lcbir._bench.plan import Plan, digest
from lcbir._core.errors import LcbirError
from lcbir._core.paths import data_directory
from mil.evaluation import Comparison, Fold
from mil.evaluation.steps import Accuracy, Measure, Ranking, versions

MEASURES = {
    "accuracy": Accuracy.measure,
    "auc": Ranking.measure,
    "photos": Measure("mAP, %", "searches"),
}


@dataclass(frozen=True)
class Row:
    """`figures` are percentages, `score` first. `seconds` is one core's time for one repeat.

    A row that `flatters` was tuned on the test labels.
    """

    set: str
    method: str
    setting: str
    figures: dict[str, float | None]
    seconds: float
    flatters: bool = False


@dataclass(frozen=True)
class Curve:
    """One line of the plot that `set`, `x_title` and `y_title` name. Its method begins `name`."""

    set: str
    name: str
    x_title: str
    y_title: str
    x: Sequence[float]
    y: list[float]
    spread: list[float] | None = None

    @property
    def method(self) -> str:
        return self.name.partition(", ")[0]


@dataclass(frozen=True)
class Example:
    """A highlight in a photo, as HTML, from the search that `setting` names."""

    setting: str
    right: bool
    html: str


@dataclass(frozen=True)
class Details:
    """What is too large to be read whenever runs are listed."""

    folds: Sequence[Fold]
    examples: Sequence[Example] = ()


Found = Row | Curve | Details


@dataclass
class Results:
    """A run that was saved without `versions` has no folds, and an uncorrected interval."""

    id: str
    plan: Plan
    rows: list[Row] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    finished: bool = False
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    started: float = 0
    fingerprints: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, run: str) -> Self | None:
        saved = load_json(path := _runs() / f"{run}.json") if run.isalnum() else None
        if saved is None:
            return None
        plan: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in saved["plan"].items()
        }
        for row, following in pairwise(saved["rows"]):  # runs saved before rows said so
            twice = (row["set"], row["method"]) == (following["set"], following["method"])
            row.setdefault("flatters", twice and plan["protocol"] == "auc")
        rows, curves = [Row(**row) for row in saved["rows"]], [Curve(**c) for c in saved["curves"]]
        own = {"id": run, "plan": Plan(**plan), "rows": rows, "curves": curves}
        return cls(**{"started": path.stat().st_mtime} | saved | own)

    @classmethod
    def all(cls) -> list[Self]:
        """Return the saved runs, the latest first."""
        found = filter(None, (cls.load(path.stem) for path in _runs().glob("*.json")))
        return sorted(found, key=lambda one: -one.started)

    @classmethod
    @contextmanager
    def begun(cls, plan: Plan) -> Iterator[Self]:
        """Hold a plan's run. What it saved before stays until it is done anew."""
        _runs().mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(_runs() / f"{plan.id}.lock", timeout=2).acquire()
        except Timeout:
            raise LcbirError("That run is going on in another program: wait for it.") from None
        with held:
            earlier = cls.load(plan.id) or cls(plan.id, plan)
            results = cls(plan.id, plan, earlier.rows, earlier.curves)
            results.versions, results.started = versions(), time.time()
            results.fingerprints = earlier.fingerprints
            results.save()
            yield results
            results.save()

    def is_running(self) -> bool:
        try:
            with FileLock(_runs() / f"{self.id}.lock", timeout=0):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def save(self) -> None:
        save_json(_runs() / f"{self.id}.json", asdict(self))

    def delete(self) -> None:
        """Its folds stay, so that running it again is quick."""
        shutil.rmtree(_runs() / self.id, ignore_errors=True)
        (_runs() / f"{self.id}.json").unlink(missing_ok=True)

    def meet(self, name: str, fingerprint: str) -> None:
        """Forget what a set gave if its data has changed, so that no table mixes the two."""
        if self.fingerprints.get(name) != fingerprint:
            self.rows = [row for row in self.rows if row.set != name]
            self.curves = [curve for curve in self.curves if curve.set != name]
            self.fingerprints[name] = fingerprint

    def take(self, name: str, method: str, found: Sequence[Found]) -> None:
        """Save what a method gave on a set, in place of what it gave before."""
        for details in (one for one in found if isinstance(one, Details)):
            save_json(self._details_at(name, method), asdict(details))
        self.rows = _replaced(self.rows, [one for one in found if isinstance(one, Row)])
        self.curves = _replaced(self.curves, [one for one in found if isinstance(one, Curve)])
        self.save()

    def details(self, name: str, method: str) -> Details:
        saved = load_json(self._details_at(name, method)) or {"folds": [], "examples": []}
        folds = [Fold(**fold) for fold in saved["folds"]]
        return Details(folds, [Example(**example) for example in saved["examples"]])

    def comparison(self) -> Comparison | None:
        pairs = dict.fromkeys((row.set, row.method) for row in self.rows)
        folds = [fold for pair in pairs for fold in self.details(*pair).folds]
        measure = MEASURES[self.plan.protocol]
        return Comparison(folds, self.plan.seed, self.versions, measure) if folds else None

    def _details_at(self, name: str, method: str) -> Path:
        return _runs() / self.id / f"{digest([name, method])}.json"


def _replaced(old: Sequence[Any], new: Sequence[Any]) -> list[Any]:
    """Put one method's rows or curves for one set where they were, or else last."""
    keys = {(one.set, one.method) for one in new}
    same = [(one.set, one.method) in keys for one in old]
    at, kept = [*same, True].index(True), [o for o, s in zip(old, same, strict=True) if not s]
    return [*kept[:at], *new, *kept[at:]]


def _runs() -> Path:
    return data_directory() / "benchmarks" / "runs"
