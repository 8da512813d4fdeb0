"""What a run yields, beside the papers' published figures."""

import csv
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from lcbir._bench.folds import load_json, save_json
from lcbir._bench.plan import Plan
from lcbir._util.paths import home

CITATIONS = {"accuracy": "Wang, Li and Zhang (2006)", "auc": "Jia and Zhang (2008)"}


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
    """One line of the plot that `set`, `x_title` and `y_title` name."""

    set: str
    name: str
    x_title: str
    y_title: str
    x: Sequence[float]
    y: list[float]
    spread: list[float] | None = None


@dataclass
class Results:
    plan: Plan
    rows: list[Row] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    finished: bool = False

    def save(self) -> None:
        save_json(_runs() / f"{self.plan.id}.json", asdict(self))

    @classmethod
    def load(cls, run: str) -> "Results | None":
        saved = load_json(_runs() / f"{run}.json") if run.isalnum() else None
        if saved is None:
            return None
        plan: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in saved["plan"].items()
        }
        for row, following in pairwise(saved["rows"]):  # runs saved before rows said so
            twice = (row["set"], row["method"]) == (following["set"], following["method"])
            row.setdefault("flatters", twice and plan["protocol"] == "auc")
        rows, curves = [Row(**row) for row in saved["rows"]], [Curve(**c) for c in saved["curves"]]
        return cls(Plan(**plan), rows, curves, saved["finished"])

    def table(self, cited: bool = True) -> list[dict[str, Any]]:
        """Return our rows with the paper's figure beside each, then its other methods' rows."""
        protocol, table = self.plan.protocol, []
        published = _published(protocol)
        for name in dict.fromkeys(row.set for row in self.rows):
            ours = [row for row in self.rows if row.set == name]
            theirs = {method: pair for (s, method), pair in published.items() if s == name}
            for row in ours:
                paper = theirs.get(row.method, _paper(None, None)) if published else {}
                cells = {"set": name, "method": row.method, "setting": row.setting}
                table.append(
                    cells | _rounded(row.figures) | paper | {"seconds": round(row.seconds, 1)}
                )
            for method in sorted(theirs.keys() - {row.method for row in ours}) if cited else ():
                setting = f"cited from {CITATIONS[protocol]}"
                cells = {"set": name, "method": method, "setting": setting}
                table.append(dict.fromkeys(table[0]) | cells | theirs[method])
        return table


def latest_run() -> str | None:
    runs = sorted(_runs().glob("*.json"), key=lambda path: path.stat().st_mtime)
    return runs[-1].stem if runs else None


def _runs() -> Path:
    return home() / "benchmarks" / "runs"


def _rounded(figures: dict[str, float | None]) -> dict[str, float | None]:
    return {name: value and round(value, 1) for name, value in figures.items()}


def _paper(score: str | None, spread: str | None) -> dict[str, float | None]:
    return {
        "paper": float(score) if score else None,
        "paper_spread": float(spread) if spread else None,
    }


def _published(protocol: str) -> dict[tuple[str, str], dict[str, float | None]]:
    """A plain MI-SVM or mi-SVM there has the kernel that ours has: RBF, or linear for text."""
    lines = Path(__file__).with_name("published.csv").read_text().splitlines()
    return {
        (row["set"], row["method"]): _paper(row["score"], row["spread"])
        for row in csv.DictReader(lines)
        if row["protocol"] == protocol
    }
