"""The commands that export one search, or several as a data set, or tag its photos."""

import os
from pathlib import PurePath
from typing import Annotated

from typer import Argument, Option

from lcbir import ExportReport, LcbirError
from lcbir._cli.common import (
    AddedSince,
    CollectionName,
    Folder,
    MaxCount,
    MinCount,
    Order,
    Overwrite,
    SearchName,
    Since,
    Until,
    draw_progress_bar,
    open_collection,
    open_search,
    parse_threshold,
    say,
    say_skipped,
)

Quick = Annotated[
    bool, Option("--quick", help="Predict with the quick highlight: instant, but in fragments.")
]
WithMatches = Annotated[bool, Option("--matches", help="The unmarked matches too.")]


def export(
    collection: CollectionName,
    search: SearchName,
    out: Annotated[
        str, Argument(metavar="OUT", help="The file, folder or .zip to write; - prints it.")
    ],
    export_format: Annotated[
        str | None,
        Option("--format", metavar="NAME", help="{formats}; by default csv, or json for a .json."),
    ] = None,
    marked: Annotated[bool, Option("--marked", help="The marked photos, not the matches.")] = False,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="The best N unmarked photos instead.")
    ] = None,
    rest: Annotated[
        bool, Option("--rest", help="The photos below the threshold, and the irrelevant, instead.")
    ] = False,
    threshold: Annotated[
        str | None, Option(metavar="SCORE", help="Set the search's threshold first; or auto.")
    ] = None,
    quick: Quick = False,
    overwrite: Overwrite = False,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
    min_count: MinCount = None,
    max_count: MaxCount = None,
    order: Order = "score",
) -> None:
    """Export a saved search: by default its matches, with the photos marked relevant."""
    chosen = [name for name, flag in {"marked": marked, "top": top, "rest": rest}.items() if flag]
    if len(chosen) > 1:
        raise LcbirError(
            f"--{chosen[0]} and --{chosen[1]} choose different photos: give one of them."
        )
    export_format = export_format or _infer_format(out)
    saved = open_search(collection, search)
    if threshold is not None:
        saved.threshold = parse_threshold(threshold)
        say(f"The threshold of {saved.name!r} is now {threshold}.")
    with draw_progress_bar() as progress:
        report = saved.export(
            out,
            export_format,
            which=chosen[0] if chosen else "matches",
            top=top or 0,
            quick=quick,
            overwrite=overwrite,
            folder=folder,
            since=since,
            until=until,
            added_since=added_since,
            min_count=min_count,
            max_count=max_count,
            order=order,
            progress=progress,
        )
    _say_report(report, out, export_format)


def dataset(
    collection: CollectionName,
    out: Annotated[str, Argument(metavar="OUT", help="The folder or .zip to write.")],
    search: Annotated[
        list[str] | None, Option(metavar="NAME", help="A class; by default all with photos.")
    ] = None,
    export_format: Annotated[
        str, Option("--format", metavar="NAME", help="{dataset_formats}.")
    ] = "coco",
    matches: WithMatches = False,
    val: Annotated[
        float, Option(metavar="SHARE", help="The share of photos held out for validation.")
    ] = 0.2,
    keep_unchecked: Annotated[
        bool, Option("--keep-unchecked", help="Keep photos that match a class and lack its box.")
    ] = False,
    quick: Quick = False,
    overwrite: Overwrite = False,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
) -> None:
    """Export the marked photos of several searches for training; --search may be repeated."""
    with draw_progress_bar() as progress:
        report = open_collection(collection).export_dataset(
            out,
            export_format,
            search or None,
            "matches" if matches else "marked",
            val,
            keep_unchecked=keep_unchecked,
            quick=quick,
            overwrite=overwrite,
            progress=progress,
            folder=folder,
            since=since,
            until=until,
            added_since=added_since,
        )
    _say_report(report, out, export_format)


def tag(
    collection: CollectionName,
    search: SearchName,
    matches: WithMatches = False,
    keyword: Annotated[
        str | None, Option(metavar="TEXT", help="The keyword; by default the search's name.")
    ] = None,
    short_names: Annotated[
        bool, Option("--short-names", help="Make photo.xmp, for Lightroom, not photo.jpg.xmp.")
    ] = False,
    folder: Folder = None,
    since: Since = None,
    until: Until = None,
    added_since: AddedSince = None,
) -> None:
    """Write a keyword in the XMP sidecars of the relevant photos; the irrelevant ones lose it."""
    with draw_progress_bar() as progress:
        report = open_search(collection, search).tag(
            "matches" if matches else "marked",
            keyword=keyword,
            short_names=short_names,
            progress=progress,
            folder=folder,
            since=since,
            until=until,
            added_since=added_since,
        )
    say_skipped(report.skipped)
    for line in (*report.notes, report):
        say(line)
    if not report.tagged + report.unchanged + report.untagged + report.not_for_lightroom:
        raise LcbirError("No photo got the keyword: mark some that are in your own folders.")
    if report.tagged + report.untagged and not short_names:
        say(
            "darktable overwrites a changed sidecar, unless you first turn on its preference "
            '"look for updated XMP files on startup".'
        )


def _infer_format(out: str) -> str:
    """Return the table format that suits a file's name."""
    suffix = PurePath(out).suffix.lower()
    if suffix == ".zip" or out.endswith(("/", os.sep)):
        raise LcbirError(f"Say what {out} should hold, as with --format copies or --format crops.")
    return "json" if suffix == ".json" else "csv"


def _say_report(report: ExportReport, out: str, export_format: str) -> None:
    left_out = {name for name, _ in report.skipped}
    for name, class_name in report.unchecked:
        if name not in left_out:
            say(f"Not checked for {class_name}, which it matches: {name}")
    for _, reason in report.skipped:
        say(f"Left out {reason}")
    for note in report.notes:
        say(note)
    say(f"Wrote {out}, as {export_format}: {report}")
