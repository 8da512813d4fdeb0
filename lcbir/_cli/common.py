"""What the commands share: naming a collection, and showing progress."""

import glob
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import lcbir
from lcbir._core.paths import collection_directory
from lcbir._core.progress import Progress

if TYPE_CHECKING:
    from lcbir import Collection, Search

CollectionName = Annotated[
    str, typer.Argument(metavar="COLLECTION", help="A name, or a path if it holds a separator.")
]
SearchName = Annotated[str, typer.Argument(metavar="SEARCH", help="The name of a saved search.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing file.")]
Folder = Annotated[str | None, typer.Option(help="Only photos under this folder.")]
Since = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only photos taken from YYYY-MM-DD.")
]
Until = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only photos taken up to that day.")
]
AddedSince = Annotated[
    str | None, typer.Option(metavar="DATE", help="Only photos added from then.")
]
Order = Annotated[str, typer.Option(help="score, or date for the oldest first.")]


def directory_of(name: str) -> Path:
    return Path(name).expanduser() if "/" in name or os.sep in name else collection_directory(name)


def open_collection(name: str, features: str | None = None, create: bool = False) -> "Collection":
    return lcbir.Collection.open(directory_of(name), features, create=create)


def open_search(collection: str, name: str) -> "Search":
    return open_collection(collection).search(name, create=False)


def expanded(paths: Iterable[str] | None) -> list[str]:
    """Expand `*.jpg`, which the shells of Windows leave to the program."""
    matches = (
        [path] if os.path.lexists(path) else _matches(path) or [path] for path in paths or ()
    )
    return [one for found in matches for one in found]


def _matches(pattern: str) -> list[str]:
    return sorted(glob.glob(os.path.expanduser(pattern).replace("[", "[[]")))


def say(message: object) -> None:
    """Write to standard error, leaving standard output to results."""
    typer.echo(str(message), err=True)


def say_skipped(skipped: Iterable[tuple[str, str]]) -> None:
    for name, reason in skipped:
        say(f"Skipped {name}: {reason}.")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    current: dict[str, rich.TaskID] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in current:
            while current:
                bars.remove_task(current.popitem()[1])
            current[stage] = bars.add_task(stage, total=None)
            if bars.disable:
                say(f"{stage}...")
        bars.update(current[stage], completed=done, total=total or None)

    # Work that is told to end cleans up, as it does after Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    bars.start()
    try:
        yield show
    finally:
        signal.signal(signal.SIGTERM, earlier)
        if not bars.disable:
            bars.stop()
