"""What objects.csv, in a data set that lcbir exported, says beyond its label files.

The boxes always come from the label files, which another tool may have corrected since.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from lcbir._core.types import Box
from lcbir._exchange.labels.dataset_files import DatasetFiles
from lcbir._exchange.labels.listing import MALFORMED, ListedPhoto, parse_coordinates, parse_score
from lcbir._exchange.labels.objects_csv import BOX_COLUMNS, DATASET_COLUMNS, read_object_table
from segmentation.outlines import compute_iou

# A label is still the object that was exported if their boxes have this IoU. An outline's box may
# be a little smaller than its object's.
UNCHANGED_IOU = 0.8


class ExportedObject(NamedTuple):
    """One row of the table. Its box is in pixels."""

    class_name: str
    pixels: Sequence[float]
    source: str
    score: float | None
    is_marked: bool


@dataclass
class ExportedPhoto:
    """The `image_id` and `path` of the photo that a data set's image was made from."""

    image_id: str
    path: str
    objects: list[ExportedObject] = field(default_factory=list)

    def find_object(self, name: str, box: Box, size: tuple[int, int]) -> ExportedObject | None:
        """Return the exported object that a label of some class still is, if any."""
        x0, y0, x1, y1 = np.multiply(box, size * 2).tolist()
        ious = {
            position: compute_iou((x0, y0, x1, y1), (a, b, c, d))
            for position, each in enumerate(self.objects)
            if each.class_name in (name, f"'{name}")  # the table guards against formulas
            for a, b, c, d in [each.pixels]
        }
        best = max(ious, key=ious.__getitem__, default=None)
        return self.objects[best] if best is not None and ious[best] >= UNCHANGED_IOU else None


class Provenance:
    """The exported photos of a data set. It is empty unless lcbir wrote that."""

    def __init__(self, dataset: DatasetFiles) -> None:
        self._by_stem: dict[str, ExportedPhoto] = {}
        path = dataset.root / "objects.csv"
        if not (path.is_file() and path in dataset.files):
            return
        table = read_object_table(path)
        if not set(DATASET_COLUMNS) <= set(table.columns):
            return
        for row in map(table.cells_by_column, table.rows):
            photo = ExportedPhoto(row["id"], row.get("path", ""))
            photo = self._by_stem.setdefault(PurePosixPath(row["file"]).stem, photo)
            try:
                pixels = parse_coordinates(row[column] for column in BOX_COLUMNS)
                score = parse_score(row["score"]) if row.get("score") else None
            except MALFORMED:  # such as the row of a background
                continue
            is_marked = row.get("mark") == "relevant"
            photo.objects.append(
                ExportedObject(row["class"], pixels, row["source"], score, is_marked)
            )

    def find(self, photo: ListedPhoto) -> ExportedPhoto | None:
        """Return what is known of a photo. No two images of an export have one stem."""
        name = PurePosixPath(photo.names[0])
        return self._by_stem.get(name.stem if photo.in_pixels else name.name)
