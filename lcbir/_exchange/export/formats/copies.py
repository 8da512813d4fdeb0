"""Copies of the original files, in their folders, each with its RAW or JPEG twin and sidecars."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from lcbir._core.files import load_content
from lcbir._core.paths import sanitize_name
from lcbir._exchange.export.files import OutputFile
from lcbir._exchange.export.formats.base import ExportFormat
from lcbir._exchange.export.formats.tables import make_index
from lcbir._exchange.export.items import ExportItem


def _make_copies(item: ExportItem) -> Iterator[OutputFile]:
    original = item.photo.location.path
    stem = item.stem if item.record.positive_classes else f"irrelevant/{item.stem}"
    suffix = PurePosixPath(sanitize_name(original.name)).suffix
    yield OutputFile(stem + suffix, item.photo.read_original())
    for path in item.find_companions():
        if path.suffix == ".json":  # Takeout's names vary, and this one is always understood
            ending = f"{suffix}.json"
        else:  # such as ".jpg.xmp"; the underscore stands for the stem, so the first dot is kept
            ending = sanitize_name(f"_{path.name.removeprefix(original.stem)}")[1:]
        yield OutputFile(stem + ending, load_content(path))


COPIES = ExportFormat(
    "copies",
    "Copies of the photos",
    "folder",
    " copies.zip",
    make_index,
    _make_copies,
    keeps_folders=True,
    unit="file",
)
