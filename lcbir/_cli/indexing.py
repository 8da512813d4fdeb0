"""The commands that change which photos a collection holds, and how they are described."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lcbir import LcbirError
from lcbir._cli.common import (
    CollectionName,
    draw_progress_bar,
    expand_patterns,
    find_directory,
    open_collection,
    say,
    say_skipped,
)
from lcbir._core.paths import DATABASE, parse_path
from lcbir._core.reports import describe_contents, pluralize

if TYPE_CHECKING:
    from lcbir import Collection

Device = Annotated[str, Option(metavar="NAME", help="auto, cpu or gpu.")]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes; by default one a core.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")]


def index(
    collection: CollectionName,
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH", help="Images, folders and zips.")
    ] = None,
    features: Annotated[
        str | None,
        Option(metavar="NAME", help="For a new collection: {features}; by default the first."),
    ] = None,
    words: Annotated[
        bool,
        Option("--words", help="Allow searching by words; downloads 1.5 GB once. Needs no PATH."),
    ] = False,
    objects: Annotated[
        bool,
        Option("--objects", help="Find all photos' candidate boxes now; downloads 613 MB once."),
    ] = False,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Add photos to a collection, making it if it is new."""
    paths = expand_patterns(paths)
    if not (paths or words or objects):
        raise LcbirError("Nothing is named: give photos, folders or zips, or --words or --objects.")
    if paths and not any(os.path.exists(parse_path(path)) for path in paths):
        raise LcbirError(f"There is no file or folder {paths[0]}: check the path.")
    is_new = not (find_directory(collection) / DATABASE).exists()
    opened = open_collection(collection, features, create=bool(paths))
    _say_device(opened.features, device, scheduler)
    with _handle_stop(opened, is_new=is_new), draw_progress_bar() as progress:
        options: dict[str, Any] = {"device": device, "scheduler": scheduler, "workers": workers}
        if words:
            opened.index_words(progress=progress, **options)
        report = opened.add(paths, progress=progress, **options) if paths else None
        if report:
            say_skipped(report.skipped)
            for folder in report.exports:
                say(f"Left out {folder}, which lcbir exported.")
            for name, warning in report.warnings:
                say(f"Added {name}, but {warning}.")
        opened.prepare(progress=progress)
        if objects:
            opened.index_objects(progress=progress, **options)
    summary = opened.summary()
    with_words = (
        ""
        if summary.with_words is None
        else f", {summary.with_words:,}{' images' if summary.clips else ''} with words"
    )
    with_objects = f", {summary.with_objects:,} with candidate boxes" if objects else ""
    contents = describe_contents(summary.photos - summary.frames, summary.clips, "clip")
    contents += f" ({pluralize(summary.frames, 'kept frame')})" if summary.clips else ""
    counts = f"{contents}{with_words}{with_objects}"
    say(f"{report or ''} The collection has {counts}.".lstrip())
    if report and not report.added + report.duplicates + report.removed + report.paired:
        raise LcbirError("No image could be read there: name JPEG, PNG or other ordinary images.")


def remove(
    collection: CollectionName,
    images: Annotated[
        list[str] | None, Argument(metavar="IMAGE", help="Paths or ids of photos.")
    ] = None,
    folder: Annotated[
        str | None,
        Option(metavar="PATH", help="All photos under this folder, or from this zip or upload."),
    ] = None,
    missing: Annotated[
        bool,
        Option("--missing", help="Photos whose files are gone; connect all drives first."),
    ] = False,
) -> None:
    """Take photos out of a collection. Their files are not touched, and their marks still count."""
    if not (images or folder or missing):
        raise LcbirError("Nothing is named: give photos, --folder FOLDER or --missing.")
    opened = open_collection(collection)
    count = opened.remove(expand_patterns(images), folder=folder, missing=missing)
    say(f"{count:,} removed. The collection has {pluralize(len(opened), 'photo')}.")


def redescribe(
    collection: CollectionName,
    features: Annotated[
        str | None,
        Option(metavar="NAME", help="{features}; by default its own, or a stopped run's."),
    ] = None,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Extract all features again, keeping marks and searches. A stopped run resumes."""
    opened = open_collection(collection)
    _say_device(features or opened.features, device, scheduler)
    with _handle_stop(opened), draw_progress_bar() as progress:
        report = opened.redescribe(
            features, progress=progress, device=device, scheduler=scheduler, workers=workers
        )
    say(f"{report} The collection has {opened.features} features.")
    # After a stop from here on, the same command would start over, so it is not suggested.
    with draw_progress_bar() as progress:
        opened.prepare(progress=progress)


@contextmanager
def _handle_stop(collection: "Collection", *, is_new: bool = False) -> Iterator[None]:
    """Say what Ctrl-C has left, and delete a new collection that was stopped before any photo.

    Left behind, an empty collection would keep its name from being used with other features.
    """
    try:
        yield
    except (LcbirError, KeyboardInterrupt) as error:
        message = "Stopped. The finished photos are kept, and the same command goes on from there."
        if is_new and not len(collection):
            collection.delete()
            message = "Stopped before any photo was indexed, so no collection was made."
        if isinstance(error, KeyboardInterrupt):
            say(message)
        raise


def _say_device(features: str, device: str, scheduler: str | None) -> None:
    from segmentation.extractors import EXTRACTORS
    from segmentation.models import expects_gpu, explain_missing_gpu

    has_network = features in EXTRACTORS and EXTRACTORS[features].model
    if device == "auto" and not scheduler and has_network and expects_gpu():
        reason = explain_missing_gpu()
        say(f"Using the processor, and no GPU: {reason}." if reason else "Using the GPU.")
