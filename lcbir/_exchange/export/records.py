"""What is said of each exported image."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from PIL import Image

from lcbir._core.paths import display_path, safe_name
from lcbir._core.types import Box, Mark, Object, Photo
from segmentation.media import encode

COLUMNS = "path name id score match mark box_source x0 y0 x1 y1 width height taken".split()
CORNERS = "x0", "y0", "x1", "y1"
QUALITY, LONGEST_JPEG = 95, 65_500


class Scored(Protocol):
    score: float
    is_match: bool


@dataclass(frozen=True)
class ExportRecord:
    """`hit` is None where nothing can be scored yet, or the image still lacks its words.

    `relative` names the file from the folder that was added. `predict()` finds the objects, and
    `outline(box)` traces a bare box; both are slow. `companions()` are the files that a copy needs
    beside it.
    """

    photo: Photo
    mark: Mark | None
    hit: Scored | None
    relative: str
    predict: Callable[[], Sequence[Object]]
    outline: Callable[[Box], Object]
    companions: Callable[[], Sequence[Path]]

    @property
    def source(self) -> str | None:
        """Where the objects come from; an irrelevant image has none."""
        if self.mark and not self.mark.relevant:
            return None
        sources = {one.source for one in self.mark.objects} if self.mark else set()
        return "drawn" if "drawn" in sources else "confirmed" if sources else "predicted"

    @cached_property
    def objects(self) -> Sequence[Object]:
        if self.source == "predicted":
            return self.predict()
        return self.mark.objects if self.source and self.mark else ()

    @cached_property
    def outlined(self) -> Sequence[Object]:
        """The objects, for a format that has masks."""
        return [one if one.outline else self.outline(one.box) for one in self.objects]

    def is_slow(self, masks: bool) -> bool:
        """Tell whether the networks would have to look at the photo."""
        return self.source == "predicted" or (masks and not all(o.outline for o in self.objects))

    def pixels(self, box: Box) -> tuple[int, int, int, int]:
        """Return a box in whole pixels of the upright, full-size image, at least one a side."""
        width, height = self.photo.size
        x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
        return x0, y0, max(round(box[2] * width), x0 + 1), max(round(box[3] * height), y0 + 1)

    def upright(self) -> tuple[str, bytes]:
        """Return the image saved anew, because trainers differ on whether they honour EXIF."""
        return saved(self.photo.picture())

    def facts(self) -> dict[str, Any]:
        boxes = [self.pixels(one.box) for one in self.objects]
        return {
            "path": str(self.photo.location.path),
            "name": self.photo.location.label,
            "id": self.photo.id,
            "score": self.hit and round(self.hit.score, 4),
            "match": self.mark.relevant if self.mark else bool(self.hit and self.hit.is_match),
            "mark": self.mark and ("relevant" if self.mark.relevant else "irrelevant"),
            "box_source": self.source,
            "box": boxes[0] if boxes else None,
            "boxes": boxes,
            "width": self.photo.size[0],
            "height": self.photo.size[1],
            "taken": self.photo.taken and str(self.photo.taken),
        }

    def row(self) -> dict[str, Any]:
        facts = self.facts()
        return facts | dict(zip(CORNERS, facts["box"] or [None] * 4, strict=True))

    @property
    def name(self) -> str:
        return display_path(self.photo.location.path.name)

    @property
    def stem(self) -> str:
        return PurePosixPath(safe_name(self.name)).stem


def saved(image: Image.Image) -> tuple[str, bytes]:
    """Return a suffix and a file: a JPEG, unless the image is longer than one can be."""
    if max(image.size) > LONGEST_JPEG:
        return ".png", encode(image, "PNG")
    return ".jpg", encode(image, "JPEG", quality=QUALITY)


def provenance(one: Object) -> dict[str, Any]:
    return {"source": one.source, "quick": one.quick, "score": one.score and round(one.score, 4)}


def quick_note(objects: Iterable[Object]) -> list[str]:
    """Return a sentence on the objects that no model outlined, if there are any."""
    count = sum(one.quick for one in objects)
    note = f"Objects that are pieces of the quick highlight, and may be fragments: {count:,}."
    return [note] if count else []
