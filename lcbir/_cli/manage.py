"""The commands that list, describe, rename and delete collections and searches."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import lcbir
from lcbir._cli.common import CollectionName, open_collection, open_search, say
from lcbir._core.errors import LcbirError
from lcbir._core.paths import display_path
from lcbir._core.reports import pluralize

if TYPE_CHECKING:
    from lcbir import Collection, Search

MaybeSearch = Annotated[
    str | None, Argument(metavar="[SEARCH]", help="One of its searches, in place of all of it.")
]
Facts = dict[str, Any]


def list_(
    collection: Annotated[
        str | None, Argument(metavar="[COLLECTION]", help="List its searches instead.")
    ] = None,
) -> None:
    """List the collections, or the searches of one. Like any command, it upgrades older ones."""
    if collection is None:
        rows = [_listed(name) for name in lcbir.Collection.names()]
    else:
        opened = open_collection(collection)
        rows = [_of_search(opened.search(name, create=False)) for name in opened.searches()]
    for row in rows:
        name = row.pop("name")
        typer.echo(f"{name}\t{', '.join(_lines(row))}")
    if not rows:
        say(f"There are no {'collections' if collection is None else 'searches'} yet.")


def describe(collection: CollectionName, search: MaybeSearch = None) -> None:
    """Say what a collection holds, or how far a search has come."""
    if search is None:
        facts = _of_collection(opened := open_collection(collection))
        first, last, dated = opened.dates()
        facts |= {
            "searches": opened.searches(),
            "directory": display_path(opened.directory),
            "folders": list(map(display_path, opened.sources)),
            "missing": opened.missing(),
            "dated": dated,
            "first": first,
            "last": last,
        }
    else:
        facts = _of_search(saved := open_search(collection, search))
        pages = saved.tally.pages()
        facts |= {
            "method": saved.settings.method,
            "objects": sum(len(mark.objects) for mark in saved.marks()),
            "outside": sum(photo.external for photo in saved.marked()),
            "unmarked": len(saved.tally.unmarked()),
            "looks": sum(looks for looks, _ in pages),
            "found_by_page": [finds for _, finds in pages],
        }
    typer.echo("\n".join(_lines(facts)))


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
    search: MaybeSearch = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete a collection, or one of its searches. No file that was added by path is touched."""
    doomed: Collection | Search
    if search is None:
        doomed = open_collection(collection)
        what = f"the collection {collection!r}, with its searches and its copies of uploads"
    else:
        doomed = open_search(collection, search)
        what = f"the search {doomed.name!r}, with {pluralize(len(doomed.marks()), 'mark')}"
    if not (yes or sys.stdin.isatty()):
        raise LcbirError(f"This would delete {what}: add --yes to go ahead.")
    if not yes:
        typer.confirm(f"Delete {what}?", abort=True, err=True)
    doomed.delete()
    say(f"Deleted {what}.")


def _listed(name: str) -> Facts:
    try:
        return _of_collection(open_collection(name))
    except LcbirError as error:
        return {"name": name, "error": str(error)}


def _of_collection(opened: "Collection") -> Facts:
    return {
        "name": opened.directory.name,
        "photos": len(opened),
        "features": opened.features,
        "with_words": opened.with_words(),
        "searches": len(opened.searches()),
    }


def _of_search(search: "Search") -> Facts:
    sides = [mark.relevant for mark in search.marks()]
    counts = {"relevant": sides.count(True), "irrelevant": sides.count(False)}
    return {"name": search.name, "words": search.words} | counts


def _lines(facts: Facts) -> list[str]:
    told = {key: value for key, value in facts.items() if value not in (None, [])}
    return [
        f"{key.replace('_', ' ')}: {', '.join(map(str, one)) if isinstance(one, list) else one}"
        for key, one in told.items()
    ]
