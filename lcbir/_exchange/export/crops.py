"""A JPEG of each object."""

from collections.abc import Iterator

from lcbir._exchange.export.disk import File
from lcbir._exchange.export.formats import Folder
from lcbir._exchange.export.records import ExportRecord, saved


def _files(entry: ExportRecord, stem: str) -> Iterator[File]:
    if entry.source:
        image = entry.photo.picture()
        for number, one in enumerate(entry.objects, 1):
            suffix, crop = saved(image.crop(entry.pixels(one.box)))
            yield f"{one.source}/{stem}_{number}{suffix}", crop


CROPS = Folder("crops", "Crops of the thing", " crops.zip", _files)
