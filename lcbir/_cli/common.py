"""What the commands share: their usual arguments, opening a collection, and showing progress."""

import glob
import os
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import lcbir
from lcbir._core.paths import get_collection_directory
from lcbir._core.progress import DOWNLOADING, Pace, Progress

if TYPE_CHECKING:
    from lcbir import Collection, Search

# Output that goes to a file gets a line on the time left after this long, and then this often.
FIRST_LINE_SECONDS = 5
LINE_SECONDS = 30

CollectionName = Annotated[
    str, Argument(metavar="COLLECTION", help="A name, or a path if it holds a separator.")
]
SearchName = Annotated[str, Argument(metavar="SEARCH", help="The name of a saved search.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an existing file.")]
Folder = Annotated[str | None, Option(metavar="PATH", help="Only photos under this folder.")]
Since = Annotated[str | None, Option(metavar="DATE", help="Only photos taken from YYYY-MM-DD.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Only photos taken up to that day.")]
AddedSince = Annotated[str | None, Option(metavar="DATE", help="Only photos added from that day.")]
MinCount = Annotated[int | None, Option(metavar="N", help="Only photos with N objects or more.")]
MaxCount = Annotated[int | None, Option(metavar="N", help="Only matches with at most N objects.")]
Order = Annotated[str, Option(metavar="ORDER", help="score, or date for the oldest first.")]


def find_directory(name: str) -> Path:
    """Return the directory of a collection that is given by its name or its path."""
    return (
        Path(name).expanduser() if "/" in name or os.sep in name else get_collection_directory(name)
    )


def open_collection(name: str, features: str | None = None, create: bool = False) -> "Collection":
    """Open a collection by its name or its path."""
    return lcbir.Collection.open(find_directory(name), features, create=create)


def open_search(collection: str, name: str) -> "Search":
    """Open a search that exists."""
    return open_collection(collection).search(name, create=False)


@contextmanager
def open_or_create_search(collection: "Collection", name: str) -> Iterator["Search"]:
    """Yield a search. If it is new and the block fails, it is deleted again."""
    existing = collection.searches()
    search = collection.search(name)
    try:
        yield search
    except lcbir.LcbirError:
        if search.name not in existing:
            search.delete()
        raise


def parse_threshold(text: str) -> float | None:
    """Return the score that `--threshold` gives, or None for the automatic one."""
    try:
        return None if text.lower() in ("auto", "none") else float(text)
    except ValueError:
        raise lcbir.LcbirError(
            f"--threshold is {text!r}: give a score such as 0.5, or auto."
        ) from None


def expand_patterns(paths: Iterable[str] | None) -> list[str]:
    """Expand patterns such as `*.jpg`, which the shells of Windows leave to the program."""
    expanded: list[str] = []
    for path in paths or ():
        pattern = os.path.expanduser(path).replace("[", "[[]")
        matches = [] if os.path.lexists(path) else sorted(glob.glob(pattern))
        expanded += matches or [path]
    return expanded


def say(message: object) -> None:
    """Write to standard error, leaving standard output to results."""
    typer.echo(str(message), err=True)


def say_skipped(skipped: Iterable[tuple[str, str]]) -> None:
    """Name each file that was skipped, with the reason."""
    for name, reason in skipped:
        say(f"Skipped {name}: {reason}.")


@contextmanager
def draw_progress_bar() -> Iterator[Progress]:
    """Yield a callback that draws a bar in a terminal, and otherwise writes a line at times."""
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
    tasks: dict[tuple[str, int], rich.TaskID] = {}
    pace, next_line_at = Pace(), 0.0

    def show(stage: str, done: int, total: int) -> None:
        nonlocal next_line_at
        pace.record(stage, done, total)
        task = stage, total if stage == DOWNLOADING else 0  # each model is announced
        if task not in tasks:
            while tasks:
                bars.remove_task(tasks.popitem()[1])
            tasks[task] = bars.add_task(stage, total=None)
            next_line_at = time.monotonic() + FIRST_LINE_SECONDS
            if stage == DOWNLOADING:
                console.print(f"Downloading {total:,} MB of a model, once.", highlight=False)
            elif bars.disable:
                say(f"{stage}...")
        elif bars.disable and done and time.monotonic() >= next_line_at:
            next_line_at = time.monotonic() + LINE_SECONDS
            say(stage + pace.describe())
        bars.update(tasks[task], completed=done, total=total or None)

    # Work that is told to end cleans up, as it does after Ctrl-C.
    earlier_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    bars.start()
    try:
        yield show
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
        if not bars.disable:
            bars.stop()
