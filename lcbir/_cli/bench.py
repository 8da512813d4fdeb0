"""`lcbir bench`, the command that runs benchmarks."""

import ast
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lcbir._bench.code import is_user_method
from lcbir._bench.plan import MIN_CLASS_PHOTOS, PROTOCOLS, SAMPLE_PHOTOS, make_preset
from lcbir._cli.common import draw_progress_bar, say
from lcbir._core.errors import LcbirError, check_choice


def bench(
    sets: Annotated[
        list[str] | None,
        Argument(metavar="SET", help="Names or paths; by default the preset's."),
    ] = None,
    protocol: Annotated[str, Option(help=f"One of {', '.join(PROTOCOLS)}.")] = "accuracy",
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A built-in method, or package.module:Class; repeatable."),
    ] = None,
    grid: Annotated[
        list[str] | None,
        Option(
            metavar="METHOD.NAME=A,B",
            help="Values to tune among, in place of the method's usual grid; repeatable.",
        ),
    ] = None,
    tuning: Annotated[bool, Option(help="Tune each method within its training bags.")] = True,
    full: Annotated[bool, Option("--full", help="The full preset, not the quick one.")] = False,
    repeats: Annotated[int | None, Option(min=1, help="Repeats, or draws of the marks.")] = None,
    marks: Annotated[int | None, Option(min=2, help="With auc: marked bags of each class.")] = None,
    curves: Annotated[bool, Option("--curves", help="With auc: learning curves too.")] = False,
    features: Annotated[
        list[str] | None, Option(metavar="NAME", help="With photos: {features}; repeatable.")
    ] = None,
    words: Annotated[
        bool,
        Option("--words", help="With photos: compare words, marks and both; downloads 1.5 GB."),
    ] = False,
    objects: Annotated[
        bool, Option("--objects", help="With photos: score the objects' boxes too; slow.")
    ] = False,
    min_photos: Annotated[
        int, Option(min=MIN_CLASS_PHOTOS, help="With photos: skip a class in fewer photos.")
    ] = MIN_CLASS_PHOTOS,
    max_share: Annotated[
        float, Option(min=0, max=1, help="With photos: skip a class in a larger share of them.")
    ] = 1.0,
    seed: Annotated[int, Option(min=0, help="Seeds the folds, or the draws of the marks.")] = 0,
    data_folder: Annotated[
        str | None, Option(help="Read the papers' twelve sets here, and download nothing.")
    ] = None,
    label_column: Annotated[
        str | None, Option(help="For CSV: a name, or a position from 0.")
    ] = None,
    bag_column: Annotated[str | None, Option(help="For CSV: a name, or a position from 0.")] = None,
    positive: Annotated[
        str | None, Option(help="The positive label, if it is not obvious.")
    ] = None,
    decimal: Annotated[str | None, Option(help="For CSV: the decimal mark, . or ,")] = None,
    table: Annotated[
        str | None, Option(help="Print sets by methods: csv, markdown or latex.")
    ] = None,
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
    # Imported late, so that `lcbir --help` does not wait for NumPy.
    from lcbir._bench.engine import run_plan
    from lcbir._bench.migrations import migrate_runs
    from lcbir._bench.outputs import TABLE_FORMATS
    from lcbir._cli.bench_output import check_output_files, print_run, write_output_files

    check_choice("protocol", protocol, PROTOCOLS)
    if table:
        check_choice("table", table, TABLE_FORMATS)
    output_files = _drop_unset(folds=folds, tests=tests, plot=plot)
    check_output_files(output_files)
    if any(map(is_user_method, method or ())):
        sys.path.insert(0, os.getcwd())  # as `python -m` would

    preset = make_preset(protocol, full)
    plan = replace(
        preset,
        sets=tuple(map(_make_absolute, sets or preset.sets)),
        methods=tuple(dict.fromkeys(method or preset.methods)),
        repeats=repeats or preset.repeats,
        seed=seed,
        curves=curves,
        features=tuple(features or preset.features),
        data_folder=os.path.abspath(os.path.expanduser(data_folder)) if data_folder else None,
        reading=_drop_unset(
            label_column=label_column, bag_column=bag_column, positive=positive, decimal=decimal
        ),
        words=words,
        objects=objects,
        tuning=tuning,
        grids=_parse_grids(grid or []),
        marks=marks,
        min_photos=min_photos,
        max_share=max_share,
    )
    migrate_runs()
    with draw_progress_bar() as progress:
        run = run_plan(plan, progress, on_note=say, allow_user_code=True)
    if run.rows:
        print_run(run, table, as_json)
        write_output_files(run, output_files)
    if run.errors:
        raise LcbirError("\n".join(run.errors))


def _drop_unset(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _make_absolute(name: str) -> str:
    """Return a set's path in full, so that the page can resume its run. A name stays as it is."""
    from mil.datasets import BENCHMARKS

    is_built_in = name in (*BENCHMARKS, SAMPLE_PHOTOS)
    return os.path.abspath(name) if os.path.exists(name) and not is_built_in else name


def _parse_grids(options: list[str]) -> dict[str, dict[str, list[Any]]]:
    """Return the `--grid` options as the values of each parameter of each method.

    >>> _parse_grids(["my.module:Mine.kernel=rbf, None,1e-3"])
    {'my.module:Mine': {'kernel': ['rbf', None, 0.001]}}
    """
    grids: dict[str, dict[str, list[Any]]] = {}
    for option in options:
        target, _, values = option.partition("=")
        method, _, parameter = target.rpartition(".")
        if not (method and parameter and values):
            raise LcbirError(f"{option!r} is no grid: write it as in MILES.C=10,100.")
        parsed = [_parse_value(text.strip()) for text in values.split(",")]
        grids.setdefault(method, {})[parameter] = parsed
    return grids


def _parse_value(text: str) -> Any:
    """Return a number, a quoted string or None as Python would read it, and other text as it is."""
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval(text)
        if isinstance(value, int | float | str | None):
            return value
    return text
