"""The commands that take a search or its marks from one place to another."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lcbir._cli.common import (
    CollectionName,
    Overwrite,
    SearchName,
    open_collection,
    open_search,
    progress_bar,
    say,
    say_skipped,
)
from lcbir._core.errors import LcbirError
from lcbir._core.reports import pluralize

if TYPE_CHECKING:
    from lcbir import Search

Name = Annotated[str | None, Option(help="For the new search; by default its own.")]


def copy(
    collection: CollectionName,
    search: SearchName,
    target: Annotated[str, Argument(metavar="TARGET", help="The collection to copy it to.")],
    name: Name = None,
) -> None:
    """Copy a search's words, marks and boxes to another collection, with its photos as examples."""
    saved, there = open_search(collection, search), open_collection(target)
    with progress_bar() as progress:
        made = saved.copy_to(there, name=name, progress=progress)
    _tell(made)


def save(
    collection: CollectionName,
    search: SearchName,
    out: Annotated[str, Argument(metavar="FILE", help="The file to write, such as dogs.lcbir.")],
    overwrite: Overwrite = False,
) -> None:
    """Save a search and its marked photos to one file."""
    with progress_bar() as progress:
        open_search(collection, search).save(out, overwrite=overwrite, progress=progress)
    say(f"Wrote {out}.")


def load(
    collection: CollectionName,
    file: Annotated[str, Argument(metavar="FILE", help="What `lcbir save` wrote.")],
    name: Name = None,
) -> None:
    """Load a saved search into a collection, as a new one."""
    with progress_bar() as progress:
        made = open_collection(collection).load_search(file, name=name, progress=progress)
    _tell(made)


def import_(
    collection: CollectionName,
    search: Annotated[str, Argument(metavar="SEARCH", help="It is made if it is new.")],
    file: Annotated[str, Argument(metavar="FILE", help="An exported CSV, or one name a line.")],
    irrelevant: Annotated[
        bool, Option("--irrelevant", help="A list's photos do not show the thing.")
    ] = False,
) -> None:
    """Mark the photos that a file lists."""
    earlier = (opened := open_collection(collection)).searches()
    saved = opened.search(search)
    try:
        report = saved.import_marks(file, relevant=not irrelevant)
    except LcbirError:
        if saved.name not in earlier:
            saved.delete()
        raise
    say_skipped(report.skipped)
    say(f"{report}{f' The search {saved.name!r} is new.' * (saved.name not in earlier)}")


def _tell(made: "Search") -> None:
    from lcbir._exchange.archive import NO_WORDS

    if made.lacks_words():
        say(NO_WORDS)
    say(f"Made the search {made.name!r}, with {pluralize(len(made.marks()), 'mark')}.")
