"""The command that searches a collection."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from lcbir import LcbirError, RankingWarning
from lcbir._cli.common import (
    AddedSince,
    CollectionName,
    Folder,
    MaxCount,
    MinCount,
    Order,
    Since,
    Until,
    draw_progress_bar,
    expand_patterns,
    open_collection,
    open_or_create_search,
    parse_threshold,
    say,
)
from lcbir._core.paths import display_path
from lcbir._core.text import format_span

if TYPE_CHECKING:
    from lcbir import Hit, Search

JSON_KEYS = "id", "path", "score", "is_match", "box", "boxes", "taken"
CLIP_KEYS = "span", "time"
WORDS_HELP = "What you are looking for. It may have and, or, without, no and numbers."


def search(
    collection: CollectionName,
    words: Annotated[str | None, Option(metavar="TEXT", help=WORDS_HELP)] = None,
    like: Annotated[
        list[str] | None, Option(metavar="FILE", help="A photo or a clip that shows the thing.")
    ] = None,
    unlike: Annotated[
        list[str] | None, Option(metavar="FILE", help="A photo or a clip that does not show it.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="{methods}; by default the saved one, or auto.")
    ] = None,
    match: Annotated[str | None, Option(metavar="NAME", help="Match by {descriptors}.")] = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many photos to list.")] = 20,
    as_json: Annotated[bool, Option("--json", help="Print one JSON array.")] = False,
    save: Annotated[
        str | None,
        Option(
            metavar="SEARCH", help="Rank by this search, adding the marks and setting the words."
        ),
    ] = None,
    threshold: Annotated[
        str | None, Option(metavar="SCORE", help="Where the matches end, or auto; --save keeps it.")
    ] = None,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
    min_count: MinCount = None,
    max_count: MaxCount = None,
    order: Order = "score",
) -> None:
    """Rank a collection by words or example photos; --like and --unlike may be repeated."""
    opened = open_collection(collection)
    score = parse_threshold(threshold or "auto")
    if not like and not (words or "").strip() and save not in opened.searches():
        with draw_progress_bar() as progress:
            names = (
                opened.suggest_words(3, progress=progress) if opened.summary().with_words else []
            )
        examples = f", such as {' or '.join(names)}" if names else ""
        raise LcbirError(
            f"No photo is marked relevant: name one with --like FILE, or give --words{examples}."
        )
    relevant, irrelevant = expand_patterns(like), expand_patterns(unlike)
    with draw_progress_bar() as progress, warnings.catch_warnings():
        warnings.simplefilter("ignore", RankingWarning)  # the notices repeat them
        options: dict[str, Any] = {
            "method": method,
            "limit": top,
            "match": match,
            "folder": folder,
            "since": since,
            "until": until,
            "added_since": added_since,
            "min_count": min_count,
            "max_count": max_count,
            "order": order,
            "progress": progress,
        }
        if save is None:
            hits = opened.rank(words, relevant, irrelevant, threshold=score, **options)
        else:
            with open_or_create_search(opened, save) as saved, _undo_on_error(saved):
                saved.mark_all(relevant, irrelevant)
                if words is not None:
                    # New words drop the threshold for good, so try them before they are saved.
                    marked = [mark.image for mark in saved.marks() if mark.relevant]
                    opened.rank(words, marked, threshold=score, **options)
                    saved.words = words
                if threshold is not None:
                    saved.rank(**options)  # a mistake in them must not cost the old threshold
                    saved.threshold = score
                hits = saved.rank(**options)
    is_split = hits.reading is not None and not hits.reading.is_plain
    if is_split:
        say(f"Read as {hits.reading}.")
    for notice in hits.notices:
        say(notice)
    if as_json:
        keys = [*JSON_KEYS, "part_boxes"] if is_split else JSON_KEYS
        rows = [
            {key: getattr(hit, key) for key in [*keys, *(CLIP_KEYS if hit.span else ())]}
            for hit in hits
        ]
        typer.echo(json.dumps(rows, default=str))
    else:
        for hit in hits:
            typer.echo(_format_hit(hit, with_date=order == "date"))


def _format_hit(hit: "Hit", with_date: bool) -> str:
    line = f"{hit.score:z5.2f}  {'match' if hit.is_match else '-':5}  {display_path(hit.path)}"
    line += f"  {format_span(hit.span)}" if hit.span else ""
    day = str(hit.taken.date()) if hit.taken else "-"
    return f"{day:10}  {line}" if with_date else line


@contextmanager
def _undo_on_error(search: "Search") -> Iterator[None]:
    """If the block fails, take back the one change of marks and the one of words that it made."""
    words, marks = search.words, search.marks()
    try:
        yield
    except LcbirError:
        if search.words != words:
            search.undo()
        if search.marks() != marks:
            search.undo()
        raise
