"""The command line.

Each command calls the documented API. They import what they need late, so that `--help` is instant.
"""

import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated

import typer

from lcbir._cli.bench import bench
from lcbir._cli.count import count
from lcbir._cli.export import dataset, export, tag
from lcbir._cli.help import CommandWithChoices
from lcbir._cli.indexing import index, redescribe, remove
from lcbir._cli.manage import delete, describe, list_, rename
from lcbir._cli.search import search
from lcbir._cli.serve import serve
from lcbir._cli.transfer import copy, import_, import_labels, load, save
from lcbir._core.errors import LcbirError, translate_disk_errors

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(serve, index, search, export, dataset, count, tag, copy, save, load, import_, import_labels),
    *(list_, describe, rename, delete, remove, redescribe, bench),
):
    app.command(command.__name__.rstrip("_").replace("_", "-"), cls=CommandWithChoices)(command)


def _print_version(show_version: bool) -> None:
    if show_version:
        typer.echo(f"lcbir {version('lcbir')}")
        raise typer.Exit


@app.callback()
def _add_global_options(
    show_version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version and exit."
        ),
    ] = False,
) -> None:
    """Find the photos that contain a thing, and outline it. With no command: serve."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command, by default the one in `sys.argv`. A mistake exits with one sentence."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (
        arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")
    ):
        arguments.insert(0, "serve")
    for stream in (sys.stdout, sys.stderr):
        # Redirected on Windows, they would have a code page that lacks most of the world's names.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
    try:
        with translate_disk_errors(), _flush_output():
            app(arguments, prog_name="lcbir")
    except LcbirError as error:
        print(str(error).encode(errors="replace").decode(), file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:  # as in `lcbir search ... | head`
        os._exit(0)


@contextmanager
def _flush_output() -> Iterator[None]:
    """Let a standard output that takes no more fail here, and not again as Python exits."""
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise
