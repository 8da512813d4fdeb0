"""What `lcbir bench` prints and writes."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import typer
from rich.console import Console
from rich.table import Table

from lcbir._bench import published
from lcbir._bench.outputs import OUTPUTS, TABLES, rows_csv
from lcbir._bench.runs import Results
from lcbir._cli.common import say
from lcbir._core.errors import LcbirError, disk_errors


def check_files(files: Mapping[str, Path | None]) -> None:
    """Refuse before the run what would fail after it."""
    paths = [path for path in files.values() if path]
    for path in paths:
        if path.exists() or paths.count(path) > 1:
            raise LcbirError(f"{path} exists already: name a new file.")
        if not path.parent.is_dir():
            raise LcbirError(f"There is no folder {path.parent}: make it, or name another.")


def write_files(results: Results, files: Mapping[str, Path | None]) -> None:
    for kind, path in files.items():
        with disk_errors():
            if path and kind == "rows":
                path.write_bytes(rows_csv(results))
            elif path and (comparison := results.comparison()):
                path.write_bytes(OUTPUTS[kind].make(comparison))


def show(results: Results, table: str | None, as_json: bool) -> None:
    if as_json:
        curves = [asdict(curve) for curve in results.curves]
        said = {
            "settings": asdict(results.plan),
            "versions": results.versions,
            "legend": published.legend(results),
            "notes": results.notes,
        }
        typer.echo(json.dumps({"rows": published.table(results), "curves": curves} | said))
    elif table and (comparison := results.comparison()):
        typer.echo(TABLES[table](comparison), nl=False)
    else:
        _show_rows(results)


def _show_rows(results: Results) -> None:
    rows, headers = published.table(results, cited=False), published.headers(results)
    table = Table(*map(headers.__getitem__, rows[0]), box=None)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row.values()))
    Console(markup=False, emoji=False, width=200).print(table)
    for curve in (curve for curve in results.curves if curve.spread):
        points = ", ".join(f"{x}: {y:.1f}" for x, y in zip(curve.x, curve.y, strict=True))
        typer.echo(f"{curve.set}, {curve.name}, by {curve.x_title.lower()}: {points}")
    say(f"{results.plan}. {published.legend(results)}")
