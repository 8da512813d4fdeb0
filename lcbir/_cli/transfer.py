"""The commands that take a search or its marks from one place to another."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lcbir._cli.common import (
    CollectionName,
    Overwrite,
    SearchName,
    draw_progress_bar,
    open_collection,
    open_search,
    say,
    say_skipped,
)
from lcbir._core.reports import pluralize

if TYPE_CHECKING:
    from lcbir import Search

NewName = Annotated[
    str | None, Option(metavar="SEARCH", help="For the new search; by default its own.")
]


def copy(
    collection: CollectionName,
    search: SearchName,
    target: Annotated[str, Argument(metavar="TARGET", help="The collection to copy it to.")],
    name: NewName = None,
) -> None:
    """Copy a search's words, marks and boxes to another collection, with its photos as examples."""
    saved, destination = open_search(collection, search), open_collection(target)
    with draw_progress_bar() as progress:
        new_search = saved.copy_to(destination, name=name, progress=progress)
    _say_new_search(new_search)


def save(
    collection: CollectionName,
    search: SearchName,
    out: Annotated[str, Argument(metavar="FILE", help="The file to write, such as dogs.lcbir.")],
    overwrite: Overwrite = False,
) -> None:
    """Save a search and its marked photos to one file."""
    with draw_progress_bar() as progress:
        report = open_search(collection, search).save(out, overwrite=overwrite, progress=progress)
    for note in report.notes:
        say(note)
    say(f"Wrote {out}.")


def load(
    collection: CollectionName,
    file: Annotated[str, Argument(metavar="FILE", help="What `lcbir save` wrote.")],
    name: NewName = None,
) -> None:
    """Load a saved search into a collection, as a new one."""
    with draw_progress_bar() as progress:
        new_search = open_collection(collection).load_search(file, name=name, progress=progress)
    _say_new_search(new_search)


def import_(
    collection: CollectionName,
    search: Annotated[str, Argument(metavar="SEARCH", help="It is made if it is new.")],
    file: Annotated[str, Argument(metavar="FILE", help="An exported CSV, or one name a line.")],
    irrelevant: Annotated[
        bool, Option("--irrelevant", help="A list's photos do not show the thing.")
    ] = False,
) -> None:
    """Mark the photos that a file lists."""
    opened = open_collection(collection)
    existing = opened.searches()
    saved = opened.search(search)
    report = saved.import_marks(file, relevant=not irrelevant)
    say_skipped(report.skipped)
    say(report if saved.name in existing else f"{report} The search {saved.name!r} is new.")


def _say_new_search(search: "Search") -> None:
    summary = search.summary()
    if summary.has_unused_words:
        say("The words are kept, but count only once the collection has words: index them.")
    marks = pluralize(summary.relevant + summary.irrelevant, "mark")
    say(f"Made the search {search.name!r}, with {marks}.")
    if summary.waiting:
        say(f"Marks on frames of bursts, which count once those are added: {summary.waiting:,}.")
