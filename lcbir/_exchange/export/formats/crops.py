"""A cropped image of each object."""

from collections.abc import Iterator

from lcbir._exchange.export.files import OutputFile
from lcbir._exchange.export.formats.base import ExportFormat
from lcbir._exchange.export.formats.common import make_image_file
from lcbir._exchange.export.formats.tables import make_index
from lcbir._exchange.export.items import ExportItem


def _make_crops(item: ExportItem) -> Iterator[OutputFile]:
    if not item.objects:
        return
    image = item.photo.read_picture()
    for number, (_, thing) in enumerate(item.objects, 1):
        crop = image.crop(item.to_pixels(thing.box))
        yield make_image_file(f"{thing.source}/{item.stem}_{number}", crop)


CROPS = ExportFormat("crops", "Crops of the thing", "folder", " crops.zip", make_index, _make_crops)
