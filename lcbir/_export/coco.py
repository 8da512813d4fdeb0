"""COCO JSON: a box and a polygon for each piece."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import ndimage

from lcbir._export.entries import Entry
from lcbir._export.formats import Document
from lcbir._values import Box
from segmentation.outlines import box_cells, polygons


def _render(entries: Sequence[Entry], label: str) -> bytes:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, entry in enumerate(entries, 1):
        (width, height), path = entry.photo.size, str(entry.photo.place.path)
        images.append({"id": number, "file_name": path, "width": width, "height": height})
        for box in entry.boxes:
            ids = {"id": len(annotations) + 1, "image_id": number, "category_id": 1}
            annotations.append(ids | _annotation(entry, box))
    document = {
        "info": {"description": f"The lcbir search {label}"},
        "licenses": [],
        "categories": [{"id": 1, "name": label}],
        "images": images,
        "annotations": annotations,
    }
    return json.dumps(document).encode()


def _annotation(entry: Entry, box: Box) -> dict[str, Any]:
    x0, y0, x1, y1 = entry.pixels(box)
    lit = entry.hit.mask() if entry.hit else np.zeros((1, 1), bool)
    piece = np.zeros_like(lit)
    cells = box_cells(lit.shape, box)
    piece[cells] = lit[cells]
    if entry.source == "predicted":  # another piece may reach into this one's box
        parts = ndimage.label(piece, np.ones((3, 3)))[0]
        piece = parts == np.bincount(parts[piece]).argmax()
    piece = ndimage.binary_fill_holes(piece)  # COCO's polygons have no holes
    rings = [(ring * entry.photo.size).clip((x0, y0), (x1, y1)) for ring in polygons(piece)]
    shapes = [ring.round(1).ravel().tolist() for ring in rings]
    area = piece.mean() * np.prod(entry.photo.size) if shapes else (x1 - x0) * (y1 - y0)
    return {
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "segmentation": shapes or [[x0, y0, x1, y0, x1, y1, x0, y1]],
        "area": round(float(area), 1),
        "iscrowd": 0,
        "source": entry.source,
        "score": entry.hit and round(entry.hit.score, 4),
    }


COCO = Document("coco", "COCO boxes and masks", " coco.json", _render)
