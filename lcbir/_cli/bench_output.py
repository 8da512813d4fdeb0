"""What `lcbir bench` prints and writes."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import typer
from rich.console import Console
from rich.table import Table

from lcbir._bench.outputs import RESULT_FILES, TABLE_FORMATS
from lcbir._bench.published import get_column_titles, make_table, write_legend
from lcbir._bench.runs import BenchmarkRun
from lcbir._cli.common import say
from lcbir._core.errors import LcbirError, translate_disk_errors

# The table may be this many characters wide, whatever the terminal's width, before cells wrap.
TABLE_WIDTH = 200


def check_output_files(files: Mapping[str, Path]) -> None:
    """Refuse, before the run, a path that could not be written after it."""
    paths = list(files.values())
    for path in paths:
        if path.exists() or paths.count(path) > 1:
            raise LcbirError(f"{path} exists already: name a new file.")
        if not path.parent.is_dir():
            raise LcbirError(f"There is no folder {path.parent}: make it, or name another.")


def write_output_files(run: BenchmarkRun, files: Mapping[str, Path]) -> None:
    """Write the files, whose paths are given by their names in `RESULT_FILES`."""
    comparison = run.load_comparison() if files else None
    if comparison is None:
        return
    for kind, path in files.items():
        if RESULT_FILES[kind].needs_two_methods and not comparison.tests():
            say(f"{path} is empty of results, as paired tests need two methods on one set.")
        with translate_disk_errors():
            path.write_bytes(RESULT_FILES[kind].render(comparison))


def print_run(run: BenchmarkRun, table_format: str | None, as_json: bool) -> None:
    """Print a run as JSON, as a table of sets by methods, or by default as its rows."""
    if as_json:
        _print_json(run)
    elif table_format and (comparison := run.load_comparison()):
        typer.echo(TABLE_FORMATS[table_format](comparison), nl=False)
    else:
        _print_rows(run)


def _print_json(run: BenchmarkRun) -> None:
    document = {
        "rows": make_table(run),
        "curves": [asdict(curve) for curve in run.curves],
        "settings": asdict(run.plan),
        "versions": run.versions,
        "legend": write_legend(run),
        "notes": run.notes,
    }
    typer.echo(json.dumps(document))


def _print_rows(run: BenchmarkRun) -> None:
    """Print the rows and any learning curves, and then the legend on standard error."""
    rows = make_table(run, include_cited=False)
    titles = get_column_titles(run)
    table = Table(*(titles[column] for column in rows[0]), box=None)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row.values()))
    Console(markup=False, emoji=False, width=TABLE_WIDTH).print(table)

    learning_curves = [curve for curve in run.curves if curve.spread]
    for curve in learning_curves:
        points = ", ".join(f"{x}: {y:.1f}" for x, y in zip(curve.x, curve.y, strict=True))
        typer.echo(f"{curve.set}, {curve.name}, by {curve.x_title.lower()}: {points}")
    say(f"{run.plan}. {write_legend(run)}")
