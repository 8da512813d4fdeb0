"""A run's rows beside the papers' published figures, and what their columns mean."""

import csv
from pathlib import Path
from typing import Any

from lcbir._bench.runs import MEASURES, Results

CITATIONS = {"accuracy": "Wang, Li and Zhang (2006)", "auc": "Jia and Zhang (2008)"}
UNCORRECTED = "± is half the 95% interval over the repeats, which reflects only reshuffling."
NOTES = {
    "accuracy": "The paper's ± is over its ten repeats, and reflects only reshuffling.",
    "auc": "So is the paper's. A best grid point was chosen with test labels, so it flatters, and "
    "stays out of the comparison.",
    "photos": "Each search begins with up to five marks of each kind. On target: highlights that "
    "lie mostly on the object. Found: relevant photos met in five rounds of marking the top 10.",
}


def table(results: Results, cited: bool = True) -> list[dict[str, Any]]:
    """Return our rows with the paper's figure beside each, then its other methods' rows."""
    protocol, rows = results.plan.protocol, list[dict[str, Any]]()
    published = _published(protocol)
    for name in dict.fromkeys(row.set for row in results.rows):
        ours = [row for row in results.rows if row.set == name]
        theirs = {method: pair for (s, method), pair in published.items() if s == name}
        for row in ours:
            paper = theirs.get(row.method, _paper(None, None)) if published else {}
            cells = {"set": name, "method": row.method, "setting": row.setting}
            rows.append(cells | _rounded(row.figures) | paper | {"seconds": round(row.seconds, 1)})
        for method in sorted(theirs.keys() - {row.method for row in ours}) if cited else ():
            cells = {"set": name, "method": method, "setting": f"cited from {CITATIONS[protocol]}"}
            rows.append(dict.fromkeys(rows[0]) | cells | theirs[method])
    return rows


def headers(results: Results) -> dict[str, str]:
    names = "Set", "Method", "Setting", "Paper", "Seconds"
    return {name.lower(): name for name in names} | {
        "score": MEASURES[results.plan.protocol].title,
        "spread": "±",
        "paper_spread": "Paper's ±",
        "on_target": "On target, %",
        "found": "Found, %",
    }


def legend(results: Results) -> str:
    protocol = results.plan.protocol
    spread = MEASURES[protocol].spread_note * (protocol != "photos")
    spread = UNCORRECTED if protocol == "accuracy" and not results.versions else spread
    return f"{spread} {NOTES[protocol]} Seconds are one core's time for one repeat.".strip()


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
