"""A JPEG of each piece."""

from collections.abc import Iterator

from lcbir._export.entries import Entry
from lcbir._export.formats import QUALITY, File, Folder
from segmentation.media import decode, encode


def _files(entry: Entry, stem: str) -> Iterator[File]:
    if entry.boxes:
        image = decode(entry.photo.original()).image
        for number, box in enumerate(entry.boxes, 1):
            crop = encode(image.crop(entry.pixels(box)), "JPEG", quality=QUALITY)
            yield f"{entry.source}/{stem}_{number}.jpg", crop


CROPS = Folder("crops", "Crops of the thing", " crops.zip", _files)
