"""The commands that work on a collection."""

import json
import os
from typing import Annotated

import typer
from typer import Argument, Option

from lcbir._cli.common import CollectionName, directory_of, open_collection, progress_bar, say
from lcbir._errors import LcbirError, check_choice


def index(
    collection: CollectionName,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Images, folders and zips.")],
    features: Annotated[str | None, Option(help="deep (for a new collection) or classic.")] = None,
    device: Annotated[str, Option(help="auto, cpu or gpu.")] = "auto",
    workers: Annotated[int | None, Option(min=1, help="Processes; by default one a core.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
) -> None:
    """Add photos to a collection, making it if it is new."""
    from lcbir._indexing.add import ready_model
    from lcbir._util.paths import DATABASE, typed_path

    if not any(os.path.exists(typed_path(path)) for path in paths):
        raise LcbirError(f"There is no file or folder {paths[0]}: check the path.")
    with progress_bar() as progress:
        if (features or "deep") == "deep" and not (directory_of(collection) / DATABASE).exists():
            # Without the model, no deep collection is left in the way of a classic one.
            ready_model("deep", "cpu", progress)
        opened = open_collection(collection, features, create=True)
        report = opened.add(
            paths, progress=progress, device=device, scheduler=scheduler, workers=workers
        )
        for name, reason in report.skipped:
            say(f"Skipped {name}: {reason}.")
        opened.prepare(progress=progress)
    say(f"{report} The collection has {len(opened):,} images.")
    if not report.added + report.duplicates:
        raise LcbirError("No image could be read there: name JPEG, PNG or other ordinary images.")


def search(
    collection: CollectionName,
    like: Annotated[list[str] | None, Option(metavar="FILE", help="Shows the thing.")] = None,
    unlike: Annotated[list[str] | None, Option(metavar="FILE", help="Does not show it.")] = None,
    method: Annotated[str, Option(help="auto, il-smil, rw-svm or whole-image.")] = "auto",
    match: Annotated[str | None, Option(help="content or appearance.")] = None,
    top: Annotated[int, Option(min=1, help="How many images to list.")] = 20,
    as_json: Annotated[bool, Option("--json", help="Print one JSON array.")] = False,
    save: Annotated[
        str | None, Option(metavar="SEARCH", help="Add the marks to this saved search.")
    ] = None,
) -> None:
    """Rank a collection by example photos; --like and --unlike may be repeated."""
    from lcbir._search import METHODS, Settings, fit, image_number
    from lcbir._storage.searches import Mark
    from lcbir._util.paths import readable

    check_choice("method", method, METHODS)
    opened = open_collection(collection)
    if not like and save not in opened.searches():
        raise LcbirError("No image is marked relevant: name one with --like FILE.")
    marks: dict[int, Mark] = {}
    for files, mark in ((like, Mark(True)), (unlike, Mark(False))):
        for file in files or ():
            if marks.setdefault(image_number(opened, file), mark) != mark:
                raise LcbirError(f"{file} is given with both --like and --unlike: choose one.")
    if save is not None:
        saved = opened.search(save)._marks
        before = saved.all()
        # Naming a file again must not cost it the box that was drawn on it.
        saved.change(
            {
                n: m
                for n, m in marks.items()
                if not (n in before and before[n].relevant == m.relevant)
            }
        )
        marks = saved.all()
    with progress_bar() as progress:
        hits = fit(opened, marks, Settings(method, match), progress).top(top)
    if as_json:
        keys = ("id", "path", "score", "is_match", "box", "boxes")
        typer.echo(json.dumps([{k: getattr(hit, k) for k in keys} for hit in hits], default=str))
    else:
        for hit in hits:
            typer.echo(
                f"{hit.score:5.2f}  {'match' if hit.is_match else '-':5}  {readable(hit.path)}"
            )


def export(
    collection: CollectionName,
    search: Annotated[str, Argument(metavar="SEARCH", help="The name of a saved search.")],
    out: Annotated[str, Argument(metavar="OUT", help="The file, folder or .zip to write.")],
    kind: Annotated[
        str, Option("--format", help="csv, json, coco, yolo, crops or copies.")
    ] = "csv",
    marked: Annotated[bool, Option("--marked", help="The marked images, not the matches.")] = False,
    top: Annotated[int | None, Option(min=1, help="The best N unmarked images instead.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing file.")] = False,
) -> None:
    """Export a saved search: by default its matches, with the images marked relevant."""
    if marked and top:
        raise LcbirError("--marked and --top choose different images: give one of them.")
    saved = open_collection(collection).search(search, create=False)
    which = "marked" if marked else "top" if top else "matches"
    with progress_bar() as progress:
        skipped = saved.export(
            out, kind, which=which, top=top or 0, overwrite=overwrite, progress=progress
        )
    for _, reason in skipped:
        say(f"Left out {reason}")
    say(f"Wrote {out}.")
