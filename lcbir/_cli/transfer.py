"""The commands that take a search or its marks from one place to another."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lcbir import LcbirError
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
from lcbir._core.types import MIN_DETECTION_SCORE

if TYPE_CHECKING:
    from lcbir import Search

NewName = Annotated[
    str | None, Option(metavar="SEARCH", help="For the new search; by default its own.")
]


def copy(
    collection: CollectionName,
    searches: Annotated[list[str], Argument(metavar="SEARCH...", help="The searches to copy.")],
    target: Annotated[str, Argument(metavar="TARGET", help="The collection to copy them to.")],
    name: NewName = None,
) -> None:
    """Copy searches' words, marks and boxes to another collection, with photos as examples."""
    if name is not None and len(searches) > 1:
        raise LcbirError("--name is for one search: copy them one by one, or leave it out.")
    source, destination = open_collection(collection), open_collection(target)
    with draw_progress_bar() as progress:
        if name is None:
            copies = source.copy_searches(destination, searches, progress=progress)
        else:
            saved = source.search(searches[0], create=False)
            copies = [saved.copy_to(destination, name=name, progress=progress)]
    for new_search in copies:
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


def import_labels(
    collection: CollectionName,
    path: Annotated[str, Argument(metavar="PATH", help="A data set's folder, zip or label file.")],
    min_score: Annotated[
        float, Option(metavar="SCORE", help="Leave out detections with a lower confidence.")
    ] = MIN_DETECTION_SCORE,
) -> None:
    """Import COCO, YOLO, Pascal VOC, CVAT or MegaDetector labels, with a search for each class."""
    with draw_progress_bar() as progress:
        report = open_collection(collection).import_labels(
            path, min_score=min_score, progress=progress
        )
    say_skipped(report.skipped)
    for line in (*report.notes, report):
        say(line)
    if report.new_searches:
        say(f"New searches: {', '.join(map(repr, report.new_searches))}.")


def _say_new_search(search: "Search") -> None:
    summary = search.summary()
    if summary.has_unused_words:
        say("The words are kept, but count only once the collection has words: index them.")
    marks = pluralize(summary.relevant + summary.irrelevant, "mark")
    say(f"Made the search {search.name!r}, with {marks}.")
    if summary.waiting:
        say(f"Marks on frames of bursts, which count once those are added: {summary.waiting:,}.")
