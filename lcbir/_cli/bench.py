"""The command that runs benchmarks."""

import ast
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lcbir._bench.plan import PROTOCOLS, SAMPLE_PHOTOS, preset
from lcbir._cli.common import progress_bar, say
from lcbir._core.errors import LcbirError, check_choice

Text = str | None


def bench(
    sets: Annotated[
        list[str] | None,
        Argument(metavar="[SET]...", help="Names or paths; by default the preset's."),
    ] = None,
    protocol: Annotated[str, Option(help=f"One of {', '.join(PROTOCOLS)}.")] = "accuracy",
    method: Annotated[
        list[str] | None,
        Option(help="One of ours, or your own as package.module:Class; repeatable."),
    ] = None,
    grid: Annotated[
        list[str] | None,
        Option(
            metavar="METHOD.NAME=A,B",
            help="Values to tune among, in place of the method's own; repeatable.",
        ),
    ] = None,
    tuning: Annotated[bool, Option(help="Tune each method within its training bags.")] = True,
    full: Annotated[bool, Option("--full", help="The full preset, not the quick one.")] = False,
    repeats: Annotated[int | None, Option(min=1, help="Repeats, or draws of the marks.")] = None,
    marks: Annotated[int | None, Option(min=2, help="With auc, marked bags of each class.")] = None,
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
    table: Annotated[Text, Option(help="Print sets by methods: csv, markdown or latex.")] = None,
    folds: Annotated[Path | None, Option(help="Write every fold to this new CSV file.")] = None,
    tests: Annotated[
        Path | None, Option(help="Write the paired tests to this new CSV file.")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Write the differences to this new HTML file.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print rows and curves as JSON.")] = False,
) -> None:
    """Compare learners under the papers' protocols, or test retrieval on photos. Runs resume."""
    from lcbir._bench.engine import run
    from lcbir._bench.outputs import TABLES
    from lcbir._cli.bench_output import check_files, show, write_files

    check_choice("protocol", protocol, PROTOCOLS)
    check_choice("table", table or "csv", TABLES)
    check_files(files := {"rows": csv, "folds": folds, "tests": tests, "plot": plot})
    if any(":" in name for name in method or ()):
        sys.path.insert(0, os.getcwd())  # as `python -m` would
    plan = preset(protocol, full)
    reading = {"label_column": label_column, "bag_column": bag_column}
    reading |= {"positive": positive, "decimal": decimal}
    plan = replace(
        plan,
        sets=tuple(map(_located, sets or plan.sets)),
        methods=tuple(dict.fromkeys(method or plan.methods)),
        repeats=repeats or plan.repeats,
        seed=seed,
        curves=curves,
        words=words,
        features=tuple(features or plan.features),
        data_folder=data_folder and os.path.abspath(os.path.expanduser(data_folder)),
        tuning=tuning,
        grids=_grids(grid or []),
        marks=marks,
        reading={name: value for name, value in reading.items() if value is not None},
    )
    with progress_bar() as progress:
        results = run(plan, progress, say=say, imports=True)
    if results.rows:
        show(results, table, as_json)
        write_files(results, files)
    if results.errors:
        raise LcbirError("\n".join(results.errors))


def _located(name: str) -> str:
    """Give a path in full, so that the page can resume its run."""
    from mil.datasets import BENCHMARKS

    ours = name in (*BENCHMARKS, SAMPLE_PHOTOS)
    return os.path.abspath(name) if os.path.exists(name) and not ours else name


def _grids(options: list[str]) -> dict[str, dict[str, list[Any]]]:
    """Read the values as Python would, or else as words.

    >>> _grids(["my.own:Mine.kernel=rbf, None,1e-3"])
    {'my.own:Mine': {'kernel': ['rbf', None, 0.001]}}
    """
    grids: dict[str, dict[str, list[Any]]] = {}
    for option in options:
        target, _, values = option.partition("=")
        method, _, name = target.rpartition(".")
        if not (method and name and values):
            raise LcbirError(f"{option!r} is no grid: write it as in MILES.C=10,100.")
        grids.setdefault(method, {})[name] = [_value(text.strip()) for text in values.split(",")]
    return grids


def _value(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        if isinstance(value := ast.literal_eval(text), int | float | str | None):
            return value
    return text
