"""The commands that list, describe, rename and delete collections and searches."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import lcbir
from lcbir import CollectionSummary, LcbirError, SearchSummary
from lcbir._cli.common import (
    CollectionName,
    draw_progress_bar,
    find_directory,
    open_collection,
    open_search,
    say,
)
from lcbir._core.paths import display_path
from lcbir._core.reports import pluralize

if TYPE_CHECKING:
    from lcbir import Collection, Search

OptionalSearch = Annotated[
    str | None, Argument(metavar="SEARCH", help="One of its searches, in place of all of it.")
]
Fields = dict[str, object]


def list_(
    collection: Annotated[
        str | None, Argument(metavar="COLLECTION", help="List its searches instead.")
    ] = None,
) -> None:
    """List the collections, or the searches of one. This changes nothing."""
    if collection is None:
        rows = {name: _summarize_by_name(name) for name in lcbir.Collection.names()}
    else:
        _, summaries = lcbir.Collection.read_summaries(find_directory(collection))
        rows = {summary.name: _summarize_search(summary) for summary in summaries}
    for name, fields in rows.items():
        typer.echo(f"{name}\t{', '.join(_format_fields(fields))}")
    if not rows:
        say(f"There are no {'collections' if collection is None else 'searches'} yet.")


def describe(collection: CollectionName, search: OptionalSearch = None) -> None:
    """Say what a collection holds, or how far a search has come."""
    if search is None:
        fields = _describe_collection(open_collection(collection))
    else:
        fields = _describe_search(open_search(collection, search).summary())
    typer.echo("\n".join(_format_fields(fields)))


def rename(
    collection: CollectionName,
    names: Annotated[
        list[str],
        Argument(metavar="[SEARCH] NEW", help="The new name, after a search's present one."),
    ],
) -> None:
    """Rename a collection, or one of its searches."""
    if len(names) > 2:
        raise LcbirError("Too many names: put quotes round one that has spaces.")
    *search, new = names
    if not search and new in open_collection(collection).searches():
        raise LcbirError(f"{new!r} is a search of this collection: give its new name after it.")
    (open_search(collection, *search) if search else open_collection(collection)).rename(new)
    say(f"Renamed to {new!r}.")


def delete(
    collection: CollectionName,
    search: OptionalSearch = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete a collection, or one of its searches. No file that was added by path is touched."""
    target: Collection | Search
    if search is None:
        target = open_collection(collection)
        description = f"the collection {collection!r}, with its searches and its copies of uploads"
    else:
        target = open_search(collection, search)
        description = f"the search {target.name!r}, with {pluralize(len(target.marks()), 'mark')}"
    if not (yes or sys.stdin.isatty()):
        raise LcbirError(f"This would delete {description}: add --yes to go ahead.")
    if not yes:
        typer.confirm(f"Delete {description}?", abort=True, err=True)
    target.delete()
    say(f"Deleted {description}.")


def _summarize_by_name(name: str) -> Fields:
    try:
        summary, _ = lcbir.Collection.read_summaries(find_directory(name))
        return _summarize_collection(summary)
    except LcbirError as error:
        return {"error": str(error)}


def _summarize_collection(summary: CollectionSummary) -> Fields:
    return {
        "photos": summary.photos - summary.frames,
        "clips": summary.clips or None,
        "kept frames": summary.frames or None,
        "features": summary.features,
        "with words": summary.with_words,
        "searches": len(summary.searches),
    }


def _describe_collection(collection: "Collection") -> Fields:
    if collection.summary().unread_dates:
        with draw_progress_bar() as progress:
            collection.prepare(progress=progress)
    summary = collection.summary()
    return {
        "name": summary.name,
        **_summarize_collection(summary),
        "searches": summary.searches,
        "directory": display_path(collection.directory),
        "folders": list(map(display_path, collection.sources)),
        "with candidate boxes": summary.with_objects or None,
        "missing": len(collection.missing()),
        "dated": summary.dated,
        "first": summary.first_day,
        "last": summary.last_day,
    }


def _summarize_search(summary: SearchSummary) -> Fields:
    return {"words": summary.words, "relevant": summary.relevant, "irrelevant": summary.irrelevant}


def _describe_search(summary: SearchSummary) -> Fields:
    return {
        "name": summary.name,
        **_summarize_search(summary),
        "method": summary.method,
        "objects": summary.objects,
        "external": summary.external,
        "waiting for their photos": summary.waiting or None,
        "unmarked": summary.unmarked,
        "reviewed": summary.reviewed,
        "found by page": summary.found_by_page,
    }


def _format_fields(fields: Fields) -> list[str]:
    """Return "label: value" for each field that has a value."""
    return [
        f"{label}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for label, value in fields.items()
        if value not in (None, [])
    ]
