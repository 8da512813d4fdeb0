"""What is said of each exported image."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from lcbir._util.paths import readable
from lcbir._values import Box, Mark, Photo

COLUMNS = "path name id score match mark box_source x0 y0 x1 y1 width height".split()


class Scored(Protocol):
    score: float
    is_match: bool

    @property
    def boxes(self) -> list[Box]: ...

    def mask(self) -> np.ndarray: ...


@dataclass(frozen=True)
class Entry:
    """`hit` is None where nothing can be scored yet, or the image still lacks its words."""

    photo: Photo
    mark: Mark | None
    hit: Scored | None

    @property
    def source(self) -> str | None:
        """Where the boxes come from; an irrelevant image has none."""
        if self.mark and not self.mark.relevant:
            return None
        return "drawn" if self.mark and self.mark.boxes else "predicted"

    @cached_property
    def boxes(self) -> list[Box]:
        if self.source == "predicted" and self.hit:
            return self.hit.boxes
        return list(self.mark.boxes) if self.source and self.mark else []

    def pixels(self, box: Box) -> tuple[int, int, int, int]:
        """Return a box in whole pixels of the upright, full-size image, at least one a side."""
        width, height = self.photo.size
        x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
        return x0, y0, max(round(box[2] * width), x0 + 1), max(round(box[3] * height), y0 + 1)

    def facts(self) -> dict[str, Any]:
        boxes = [self.pixels(box) for box in self.boxes]
        return {
            "path": str(self.photo.place.path),
            "name": self.photo.place.label,
            "id": self.photo.id,
            "score": self.hit and round(self.hit.score, 4),
            "match": self.mark.relevant if self.mark else bool(self.hit and self.hit.is_match),
            "mark": self.mark and ("relevant" if self.mark.relevant else "irrelevant"),
            "box_source": self.source,
            "box": boxes[0] if boxes else None,
            "boxes": boxes,
            "width": self.photo.size[0],
            "height": self.photo.size[1],
        }

    def row(self) -> dict[str, Any]:
        facts = self.facts()
        return facts | dict(zip(("x0", "y0", "x1", "y1"), facts["box"] or [None] * 4, strict=True))

    @property
    def name(self) -> str:
        return readable(self.photo.place.path.name)
