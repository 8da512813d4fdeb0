"""The command that runs benchmarks."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lcbir._bench.plan import PROTOCOLS, preset
from lcbir._cli.common import progress_bar
from lcbir._errors import LcbirError, check_choice, disk_errors

Text = str | None


def bench(
    sets: Annotated[
        list[str] | None,
        Argument(metavar="[SET]...", help="Names or paths; by default the preset's."),
    ] = None,
    protocol: Annotated[str, Option(help=f"One of {', '.join(PROTOCOLS)}.")] = "accuracy",
    method: Annotated[list[str] | None, Option(help="Repeatable; by default the preset's.")] = None,
    full: Annotated[bool, Option("--full", help="The full preset, not the quick one.")] = False,
    repeats: Annotated[int | None, Option(min=1, help="Repeats, or draws of the marks.")] = None,
    curves: Annotated[bool, Option("--curves", help="With auc, learning curves too.")] = False,
    features: Annotated[
        list[str] | None, Option(help="With photos: {features}; repeatable.")
    ] = None,
    words: Annotated[
        bool,
        Option("--words", help="With photos: compare words, marks and both; downloads 1.5 GB."),
    ] = False,
    seed: Annotated[int, Option(min=0)] = 0,
    data_folder: Annotated[Text, Option(help="Read the twelve sets here; no download.")] = None,
    label_column: Annotated[Text, Option(help="For CSV: a name, or a position from 0.")] = None,
    bag_column: Annotated[Text, Option(help="For CSV: a name, or a position from 0.")] = None,
    positive: Annotated[Text, Option(help="The positive label, if it is not obvious.")] = None,
    decimal: Annotated[Text, Option(help="For CSV: the decimal mark, . or ,")] = None,
    csv: Annotated[Path | None, Option(help="Also write the table to this new file.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print rows and curves as JSON.")] = False,
) -> None:
    """Rerun the papers' experiments, or test retrieval on labelled photos. Runs resume."""
    from rich.console import Console
    from rich.table import Table

    from lcbir._bench.engine import run
    from lcbir._util.spreadsheet import csv_bytes

    check_choice("protocol", protocol, PROTOCOLS)
    if csv and csv.exists():
        raise LcbirError(f"{csv} exists already: name a new file.")
    plan = preset(protocol, full)
    reading = {"label_column": label_column, "bag_column": bag_column}
    reading |= {"positive": positive, "decimal": decimal}
    plan = replace(
        plan,
        sets=tuple(sets or plan.sets),
        methods=tuple(method or plan.methods),
        repeats=repeats or plan.repeats,
        seed=seed,
        curves=curves,
        words=words,
        features=tuple(features or plan.features),
        data_folder=data_folder,
        reading={name: value for name, value in reading.items() if value is not None},
    )
    with progress_bar() as progress:
        results = run(plan, progress)
    rows = results.table()
    if csv:
        with disk_errors():
            csv.write_bytes(csv_bytes(rows, list(rows[0])))
    if as_json:
        typer.echo(json.dumps({"rows": rows, "curves": [asdict(c) for c in results.curves]}))
        return
    table = Table(*rows[0], box=None)
    for row in results.table(cited=False):
        table.add_row(*("" if cell is None else str(cell) for cell in row.values()))
    Console(markup=False, emoji=False, width=200).print(table)
    for curve in (curve for curve in results.curves if curve.spread):
        points = ", ".join(f"{x}: {y:.1f}" for x, y in zip(curve.x, curve.y, strict=True))
        typer.echo(f"{curve.set}, {curve.name}, by {curve.x_title.lower()}: {points}")
