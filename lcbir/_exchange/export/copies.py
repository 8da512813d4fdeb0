"""The original files, each with its RAW or JPEG twin, and a sidecar that turns it."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from lcbir._core.files import load_content
from lcbir._core.paths import safe_name
from lcbir._exchange.export.disk import File
from lcbir._exchange.export.formats import Folder
from lcbir._exchange.export.records import ExportRecord


def _files(entry: ExportRecord, stem: str) -> Iterator[File]:
    folder = "" if entry.source else "irrelevant/"
    yield f"{folder}{stem}{PurePosixPath(safe_name(entry.name)).suffix}", entry.photo.original()
    for path in entry.companions():
        ending = path.name.removeprefix(entry.photo.location.path.stem)
        yield f"{folder}{stem}{safe_name(f'_{ending}')[1:]}", load_content(path)


COPIES = Folder("copies", "Copies of the photos", " copies.zip", _files)
