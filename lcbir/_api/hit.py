"""One ranked image."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from lcbir._api.notebook import card
from lcbir._core.types import Box, Object, Photo
from lcbir._objects.finder import ObjectFinder


@dataclass(init=False, unsafe_hash=True)
class Hit:
    """`id` is the content hash. `score` is near 0 for an ordinary image and 1 for a relevant one.

    Boxes are (x0, y0, x1, y1) in fractions of the upright image. `path` is where the file is, or
    was last seen. `taken` is the date in its EXIF, by the camera's clock.
    """

    id: str
    path: Path = field(compare=False)
    score: float
    is_match: bool
    taken: datetime | None = field(compare=False)

    def __init__(self, photo: Photo, score: float, is_match: bool, finder: ObjectFinder) -> None:
        self.id, self.path, self.score, self.is_match = (
            photo.id,
            photo.location.path,
            score,
            is_match,
        )
        self.photo, self._finder, self._highlights = photo, finder, finder.highlights
        self.taken = photo.taken

    def _repr_html_(self) -> str:
        picture = self._finder.thumbnail(self.photo)
        return card(picture, self.mask(), self.path, f"{self.score:z.2f}{' match' * self.is_match}")

    @property
    def box(self) -> Box:
        """The box of the best highlighted piece."""
        return self.boxes[0]

    @cached_property
    def boxes(self) -> list[Box]:
        """The box of every highlighted piece, the best first."""
        return list(self._highlights.pieces(self.photo.number))

    def mask(self) -> np.ndarray:
        """Return the highlight as a 2-D boolean array that spans the upright image."""
        return self._highlights.mask(self.photo.number)

    def objects(self, *, quick: bool = False) -> list[Object]:
        """Return each whole instance of the thing, the best first. It takes a second or so.

        A model downloads on first use. Without it, with classic features, or if `quick`, the
        objects are the highlight's pieces.
        """
        return self._finder.pieces(self.photo) if quick else self._finder.objects(self.photo)
