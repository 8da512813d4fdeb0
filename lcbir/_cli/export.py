"""The commands that export one search, or several as a data set, or tag its photos."""

from typing import Annotated

from typer import Argument, Option

from lcbir._cli.common import (
    AddedSince,
    CollectionName,
    Folder,
    Order,
    Overwrite,
    SearchName,
    Since,
    Until,
    open_collection,
    open_search,
    progress_bar,
    say,
    say_skipped,
)
from lcbir._core.errors import LcbirError, check_choice
from lcbir._core.reports import ExportReport

# Finding objects in so many photos takes minutes.
MANY = 100
Quick = Annotated[
    bool, Option("--quick", help="Predict with the quick highlight: instant, but in fragments.")
]


def export(
    collection: CollectionName,
    search: SearchName,
    out: Annotated[
        str, Argument(metavar="OUT", help="The file, folder or .zip to write; - prints it.")
    ],
    kind: Annotated[str, Option("--format", help="{formats}.")] = "csv",
    marked: Annotated[bool, Option("--marked", help="The marked images, not the matches.")] = False,
    top: Annotated[int | None, Option(min=1, help="The best N unmarked images instead.")] = None,
    quick: Quick = False,
    overwrite: Overwrite = False,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
    order: Order = "score",
) -> None:
    """Export a saved search: by default its matches, with the images marked relevant."""
    from lcbir._exchange.export import FORMATS, parse_output

    if marked and top:
        raise LcbirError("--marked and --top choose different images: give one of them.")
    check_choice("format", kind, FORMATS)
    saved = (opened := open_collection(collection)).search(search, create=False)
    where = opened.narrowed(folder=folder, since=since, until=until, added_since=added_since)
    which = "marked" if marked else "top" if top else "matches"
    with progress_bar() as progress:
        entries = saved.entries(
            which, top=top or 0, where=where, order=order, quick=quick, progress=progress
        )
        if (slow := sum(one.is_slow(FORMATS[kind].masks) for one in entries)) > MANY and not quick:
            say(f"Objects are to be found in {slow:,} photos; --quick would not wait for them.")
        report = FORMATS[kind].export(entries, saved.name, parse_output(out), overwrite, progress)
    _tell(report, f"{out}, as {kind}")


def dataset(
    collection: CollectionName,
    out: Annotated[str, Argument(metavar="OUT", help="The folder or .zip to write.")],
    search: Annotated[
        list[str] | None, Option(metavar="NAME", help="A class; by default every search.")
    ] = None,
    kind: Annotated[str, Option("--format", help="{layouts}.")] = "coco",
    matches: Annotated[bool, Option("--matches", help="The unmarked matches too.")] = False,
    val: Annotated[float, Option(help="The share of photos held out for validation.")] = 0.2,
    quick: Quick = False,
    overwrite: Overwrite = False,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
) -> None:
    """Export the marked photos of several searches for training; --search may be repeated."""
    opened, which = open_collection(collection), "matches" if matches else "marked"
    with progress_bar() as progress:
        report = opened.export_dataset(
            out,
            kind,
            search or None,
            which,
            val,
            quick=quick,
            overwrite=overwrite,
            progress=progress,
            folder=folder,
            since=since,
            until=until,
            added_since=added_since,
        )
    for name, lacking in report.unchecked:
        say(f"Not checked for {lacking}, which it matches: {name}")
    _tell(report, f"{out}, as {kind}")


def tag(
    collection: CollectionName,
    search: SearchName,
    matches: Annotated[bool, Option("--matches", help="The unmarked matches too.")] = False,
    short_names: Annotated[
        bool, Option("--short-names", help="Make photo.xmp, not photo.jpg.xmp.")
    ] = False,
    hierarchies: Annotated[
        bool, Option("--hierarchies", help="Add it to a sidecar's hierarchical keywords too.")
    ] = False,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
) -> None:
    """Write a search's name as a keyword in XMP sidecars beside the photos marked relevant."""
    with progress_bar() as progress:
        report = open_search(collection, search).tag(
            "matches" if matches else "marked",
            short_names=short_names,
            hierarchies=hierarchies,
            progress=progress,
            folder=folder,
            since=since,
            until=until,
            added_since=added_since,
        )
    say_skipped(report.skipped)
    for line in (*report.notes, report):
        say(line)
    if not report.tagged + report.unchanged:
        raise LcbirError("No photo got the keyword: mark some that are in folders on disk.")


def _tell(report: ExportReport, where: str) -> None:
    for _, reason in report.skipped:
        say(f"Left out {reason}")
    for note in report.notes:
        say(note)
    say(f"Wrote {where}: {report}")
