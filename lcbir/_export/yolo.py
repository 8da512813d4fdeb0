"""YOLO: an image and a text file of boxes for each photo."""

import json
from collections.abc import Iterator

from lcbir._export.entries import Entry
from lcbir._export.formats import QUALITY, File, Folder
from segmentation.media import decode, encode


def _files(entry: Entry, stem: str) -> Iterator[File]:
    """Images are written upright, because trainers differ on whether they honour EXIF."""
    name, image = f"{entry.source or 'irrelevant'}/{stem}", decode(entry.photo.original()).image
    yield f"images/{name}.jpg", encode(image, "JPEG", quality=QUALITY)
    lines = (
        f"0 {(x0 + x1) / 2:.6f} {(y0 + y1) / 2:.6f} {x1 - x0:.6f} {y1 - y0:.6f}\n"
        for x0, y0, x1, y1 in entry.boxes
    )
    yield f"labels/{name}.txt", "".join(lines).encode()


def _description(label: str) -> Iterator[File]:
    names = json.dumps([label], ensure_ascii=False)
    yield "data.yaml", f"train: images\nval: images\nnc: 1\nnames: {names}\n".encode()


YOLO = Folder("yolo", "YOLO boxes and images", " yolo.zip", _files, _description)
