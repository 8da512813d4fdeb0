"""The list of saved runs.

A run is `runs/ID.json`, with its plan, rows and curves. Its folds and examples are in `runs/ID/`,
in a file for each set and method.
"""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import Timeout

from lcbir._bench.migrations import FORMAT
from lcbir._bench.plan import BenchmarkPlan, hash_json
from lcbir._bench.reports import (
    MEASURES,
    HighlightExample,
    MethodDetails,
    MethodReport,
    ResultCurve,
    ResultRow,
)
from lcbir._bench.storage import (
    get_benchmark_folder,
    list_run_files,
    load_json,
    make_run_lock,
    save_json,
)
from lcbir._core.errors import LcbirError
from mil.evaluation import Comparison, Fold, get_versions

Entry = TypeVar("Entry", bound=ResultRow | ResultCurve)

# How long starting a run waits for its lock, which `is_running` takes for a moment to test it.
LOCK_WAIT_SECONDS = 2


@dataclass
class BenchmarkRun:
    """A plan, and the results that it has given so far.

    Attributes
    ----------
    id : str
        The plan's id when the run was made.
    plan, rows, curves
        What was asked for, and its results.
    finished : bool
        Whether every method ran on every set without an error.
    notes, errors : list of str
        What was read or left out, and what failed.
    versions : dict
        The versions of Python and the libraries. It is empty in a run that has no saved folds, and
        whose intervals are uncorrected.
    started : float
        When the run was last started, as a Unix time.
    fingerprints : dict
        A hash of the data that each set had when it was run.
    """

    id: str
    plan: BenchmarkPlan
    rows: list[ResultRow] = field(default_factory=list)
    curves: list[ResultCurve] = field(default_factory=list)
    finished: bool = False
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    started: float = 0
    fingerprints: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, run_id: str) -> Self | None:
        """Return a saved run, or None if it is missing, damaged or in another format.

        This never writes. `migrate_runs` brings older formats up to date.
        """
        if not run_id.isalnum():  # it may come from a page's address
            return None
        saved = load_json(_get_run_file(run_id))
        if not isinstance(saved, dict) or saved.pop("format", None) != FORMAT:
            return None
        saved["id"] = run_id
        saved["plan"] = _parse_plan(saved["plan"])
        saved["rows"] = [ResultRow(**row) for row in saved["rows"]]
        saved["curves"] = [ResultCurve(**curve) for curve in saved["curves"]]
        return cls(**saved)

    @classmethod
    def load_all(cls) -> list[Self]:
        """Return the saved runs, the latest first."""
        runs = filter(None, (cls.load(path.stem) for path in list_run_files()))
        return sorted(runs, key=lambda run: -run.started)

    @classmethod
    @contextmanager
    def start(cls, plan: BenchmarkPlan) -> Iterator[Self]:
        """Yield a plan's run, locked against other programs, and save it at the end.

        The results of an earlier start stay until they are replaced.
        """
        get_benchmark_folder("runs").mkdir(parents=True, exist_ok=True)
        try:
            held_lock = make_run_lock(plan.id, LOCK_WAIT_SECONDS).acquire()
        except Timeout:
            raise LcbirError("That run is going on in another program: wait for it.") from None
        with held_lock:
            earlier = cls.load(plan.id) or cls(plan.id, plan)
            run = cls(
                plan.id,
                plan,
                earlier.rows,
                earlier.curves,
                versions=get_versions(),
                started=time.time(),
                fingerprints=earlier.fingerprints,
            )
            run.save()
            yield run
            run.save()

    def is_running(self) -> bool:
        """Return whether any program, this one included, is working on the run."""
        try:
            with make_run_lock(self.id, timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # as on a read-only disk, where nothing can be running
            return False

    def save(self) -> None:
        save_json(_get_run_file(self.id), {"format": FORMAT} | asdict(self))

    def delete(self) -> None:
        """Delete the run. Its folds stay in the cache, so that running it again is quick."""
        shutil.rmtree(self._details_folder, ignore_errors=True)
        _get_run_file(self.id).unlink(missing_ok=True)

    def record_fingerprint(self, set_name: str, fingerprint: str) -> None:
        """Note a set's data. If that has changed, drop its results, so no table mixes the two."""
        if self.fingerprints.get(set_name) != fingerprint:
            self.rows = [row for row in self.rows if row.set != set_name]
            self.curves = [curve for curve in self.curves if curve.set != set_name]
            self.fingerprints[set_name] = fingerprint

    def record_report(self, set_name: str, method: str, report: MethodReport) -> None:
        """Save what a method gave on a set, in place of what it gave before."""
        save_json(self._get_details_file(set_name, method), asdict(report.details))
        self.rows = _replace_entries(self.rows, report.rows)
        self.curves = _replace_entries(self.curves, report.curves)
        self.save()

    def load_details(self, set_name: str, method: str) -> MethodDetails:
        """Return a method's folds and examples on a set; there are none if they were not saved."""
        saved = load_json(self._get_details_file(set_name, method))
        if not saved:
            return MethodDetails()
        return MethodDetails(
            [Fold(**fold) for fold in saved["folds"]],
            [HighlightExample(**example) for example in saved["examples"]],
        )

    def load_comparison(self) -> Comparison | None:
        """Return all the run's folds as a `Comparison`, or None if it has none."""
        pairs = dict.fromkeys((row.set, row.method) for row in self.rows)
        folds = [fold for pair in pairs for fold in self.load_details(*pair).folds]
        if not folds:
            return None
        return Comparison(folds, self.plan.seed, self.versions, MEASURES[self.plan.protocol])

    @property
    def _details_folder(self) -> Path:
        return get_benchmark_folder("runs") / self.id

    def _get_details_file(self, set_name: str, method: str) -> Path:
        return self._details_folder / f"{hash_json([set_name, method])}.json"


def _get_run_file(run_id: str) -> Path:
    return get_benchmark_folder("runs") / f"{run_id}.json"


def _parse_plan(saved: dict[str, Any]) -> BenchmarkPlan:
    """Return a plan from its JSON, in which tuples have become lists."""
    settings: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()
    }
    return BenchmarkPlan(**settings)


def _replace_entries(old: Sequence[Entry], new: Sequence[Entry]) -> list[Entry]:
    """Return `old` with `new` in the place of the entries of its set and method, or else last."""
    keys = {(entry.set, entry.method) for entry in new}
    replaced = [index for index, entry in enumerate(old) if (entry.set, entry.method) in keys]
    entries = [entry for entry in old if (entry.set, entry.method) not in keys]
    position = replaced[0] if replaced else len(entries)
    entries[position:position] = new
    return entries
