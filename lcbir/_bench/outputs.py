"""The files that a run gives, on the page and from the command."""

from collections.abc import Callable
from dataclasses import asdict, fields
from typing import NamedTuple

from lcbir._bench.published import table
from lcbir._bench.runs import Results
from lcbir._core.spreadsheet import csv_bytes
from mil.evaluation import Comparison, Difference

TABLES: dict[str, Callable[[Comparison], str]] = {
    "csv": Comparison.to_csv,
    "markdown": Comparison.to_markdown,
    "latex": Comparison.to_latex,
}
# Lets the plot's camera save a drawing, as a paper needs.
PLOT_CONFIG = {"toImageButtonOptions": {"format": "svg"}}


class Output(NamedTuple):
    title: str
    file: str
    make: Callable[[Comparison], bytes]


def rows_csv(results: Results) -> bytes:
    return csv_bytes(rows := table(results), list(rows[0]))


def _tests(comparison: Comparison) -> bytes:
    return csv_bytes(map(asdict, comparison.tests()), [one.name for one in fields(Difference)])


def _plot(comparison: Comparison) -> bytes:
    return str(comparison.plot_differences().to_html(config=PLOT_CONFIG)).encode()


OUTPUTS = {
    "latex": Output("LaTeX", "table.tex", lambda one: one.to_latex().encode()),
    "markdown": Output("Markdown", "table.md", lambda one: one.to_markdown().encode()),
    "csv": Output("CSV", "table.csv", lambda one: one.to_csv().encode("utf-8-sig")),
    "folds": Output("Every fold", "folds.csv", lambda one: one.folds_to_csv().encode("utf-8-sig")),
    "tests": Output("Paired tests", "tests.csv", _tests),
    "plot": Output("Plot", "differences.html", _plot),
}
