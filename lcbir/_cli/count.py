"""The command that counts objects."""

from typing import Annotated

from typer import Argument, Option

from lcbir._cli.common import (
    AddedSince,
    CollectionName,
    Folder,
    Overwrite,
    Since,
    Until,
    draw_progress_bar,
    open_collection,
    say,
)
from lcbir._core.reports import pluralize


def count(
    collection: CollectionName,
    out: Annotated[str, Argument(metavar="OUT", help="The CSV file to write; - prints it.")],
    search: Annotated[
        list[str] | None, Option(metavar="NAME", help="A class; by default every search.")
    ] = None,
    by: Annotated[
        list[str] | None, Option(metavar="GROUP", help="Sum by event, folder, day or hour.")
    ] = None,
    gap: Annotated[
        float, Option(metavar="MINUTES", help="The longest pause within an event.")
    ] = 30,
    overwrite: Overwrite = False,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
) -> None:
    """Count the objects of each class in each photo; --search and --by may be repeated."""
    from lcbir._exchange.counts.table import check_csv_output
    from lcbir._exchange.output import parse_output

    opened = open_collection(collection)
    check_csv_output(parse_output(out), overwrite)  # now, as counting may take long
    with draw_progress_bar() as progress:
        counts = opened.count(
            search or None,
            by=[name.strip() for names in by or () for name in names.split(",")],
            gap=gap,
            folder=folder,
            since=since,
            until=until,
            added_since=added_since,
            progress=progress,
        )
    counts.write(out, overwrite=overwrite)
    for note in counts.notes:
        say(note)
    say(f"Wrote {out}: {pluralize(len(counts), 'row')} of {', '.join(map(repr, counts.classes))}.")
