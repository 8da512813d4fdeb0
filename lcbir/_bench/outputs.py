"""The files that a run gives, on the page and from the command."""

from collections.abc import Callable
from dataclasses import asdict, fields
from typing import NamedTuple

from lcbir._bench.published import make_table
from lcbir._bench.runs import BenchmarkRun
from lcbir._core.spreadsheet import encode_csv
from mil.evaluation import Comparison, Difference

# The forms in which the command can print the table of sets by methods.
TABLE_FORMATS: dict[str, Callable[[Comparison], str]] = {
    "csv": Comparison.to_csv,
    "markdown": Comparison.to_markdown,
    "latex": Comparison.to_latex,
}
# Lets a plot's camera button save a vector drawing, as a paper needs.
PLOT_CONFIG = {"toImageButtonOptions": {"format": "svg"}}
# UTF-8 with the byte-order mark that Excel needs.
CSV_ENCODING = "utf-8-sig"


class ResultFile(NamedTuple):
    """A file that can be made from a run's folds. `title` is the label of its button."""

    title: str
    file_name: str
    render: Callable[[Comparison], bytes]
    needs_two_methods: bool = False


def render_rows_csv(run: BenchmarkRun) -> bytes:
    """Return the run's table as CSV, with the papers' figures."""
    rows = make_table(run)
    return encode_csv(rows, list(rows[0]))


def _render_latex(comparison: Comparison) -> bytes:
    return comparison.to_latex().encode()


def _render_markdown(comparison: Comparison) -> bytes:
    return comparison.to_markdown().encode()


def _render_table_csv(comparison: Comparison) -> bytes:
    return comparison.to_csv().encode(CSV_ENCODING)


def _render_folds_csv(comparison: Comparison) -> bytes:
    return comparison.folds_to_csv().encode(CSV_ENCODING)


def _render_tests_csv(comparison: Comparison) -> bytes:
    return encode_csv(map(asdict, comparison.tests()), [field.name for field in fields(Difference)])


def _render_plot(comparison: Comparison) -> bytes:
    return str(comparison.plot_differences().to_html(config=PLOT_CONFIG)).encode()


RESULT_FILES = {
    "latex": ResultFile("LaTeX", "table.tex", _render_latex),
    "markdown": ResultFile("Markdown", "table.md", _render_markdown),
    "csv": ResultFile("CSV", "table.csv", _render_table_csv),
    "folds": ResultFile("Every fold", "folds.csv", _render_folds_csv),
    "tests": ResultFile("Paired tests", "tests.csv", _render_tests_csv, needs_two_methods=True),
    "plot": ResultFile("Plot", "differences.html", _render_plot, needs_two_methods=True),
}
