"""The command that searches a collection."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from lcbir._cli.common import (
    AddedSince,
    CollectionName,
    Folder,
    Order,
    Since,
    Until,
    expanded,
    open_collection,
    progress_bar,
    say,
)
from lcbir._core.errors import LcbirError, check_choice
from lcbir._core.paths import display_path
from lcbir._core.types import Mark

if TYPE_CHECKING:
    from lcbir import Collection, Search


def search(
    collection: CollectionName,
    words: Annotated[str | None, Option(metavar="TEXT", help="What you are looking for.")] = None,
    like: Annotated[list[str] | None, Option(metavar="FILE", help="Shows the thing.")] = None,
    unlike: Annotated[list[str] | None, Option(metavar="FILE", help="Does not show it.")] = None,
    method: Annotated[str, Option(help="{methods}.")] = "auto",
    match: Annotated[str | None, Option(help="{matches}.")] = None,
    top: Annotated[int, Option(min=1, help="How many images to list.")] = 20,
    as_json: Annotated[bool, Option("--json", help="Print one JSON array.")] = False,
    save: Annotated[
        str | None, Option(metavar="SEARCH", help="Save the words and marks in this search.")
    ] = None,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
    order: Order = "score",
) -> None:
    """Rank a collection by words or example photos; --like and --unlike may be repeated."""
    from lcbir._api.filters import ORDERS, sort_photos

    check_choice("order", order, ORDERS)
    opened = open_collection(collection)
    where = opened.narrowed(folder=folder, since=since, until=until, added_since=added_since)
    if not like and not (words or "").strip() and save not in opened.searches():
        raise LcbirError("No image is marked relevant: name one with --like FILE, or give --words.")
    marks = [(file, Mark(True)) for file in expanded(like)]
    marks += [(file, Mark(False)) for file in expanded(unlike)]
    given = {"method": method, "match": match or opened.matches()[0]}
    with progress_bar() as progress:
        if save is None:
            results = opened.results(marks, words=words, progress=progress, **given)
        else:
            with _marked(opened, save, marks, words) as saved:
                results = saved.results(progress=progress, **given)
    hits = sort_photos(results.top(top, where), order)
    for notice in results.notices(where) + [f"No unmarked photo is {where or 'left'}."] * (
        not hits
    ):
        say(notice)
    if as_json:
        keys = ("id", "path", "score", "is_match", "box", "boxes") + ("taken",) * (order == "date")
        typer.echo(json.dumps([{k: getattr(hit, k) for k in keys} for hit in hits], default=str))
    else:
        for hit in hits:
            day = f"{hit.taken.date() if hit.taken else '-'!s:10}  " * (order == "date")
            match = "match" if hit.is_match else "-"
            typer.echo(f"{day}{hit.score:z5.2f}  {match:5}  {display_path(hit.path)}")


@contextmanager
def _marked(
    opened: "Collection", name: str, marks: list[tuple[str, Mark]], words: str | None
) -> Iterator["Search"]:
    """Add to a search. If the command then fails, it leaves the searches as they were."""
    earlier, saved = opened.searches(), opened.search(name)
    said, before = saved.words, {mark.image: mark for mark in saved.marks()}

    def with_boxes(file: str, mark: Mark) -> Mark:
        """Naming a file again must not cost it the boxes that were drawn on it."""
        own = [before[photo.id] for photo in opened.photos([file]) if photo.id in before]
        return own[0] if own and own[0].relevant == mark.relevant else mark

    try:
        saved.update((file, with_boxes(file, mark)) for file, mark in marks)
        if words is not None:
            saved.words = words
        yield saved
    except LcbirError:
        if saved.name not in earlier:
            saved.delete()
        else:
            for _ in range((saved.words != said) + (saved.marks() != list(before.values()))):
                saved.undo()
        raise
