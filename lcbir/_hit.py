"""One ranked image."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lcbir._storage.images import Photo
from lcbir._storage.searches import Box

if TYPE_CHECKING:
    from lcbir._retrieval.ranking import Ranking


@dataclass(frozen=True)
class Hit:
    """`id` is the content hash. `score` is near 0 for an ordinary image and 1 for a relevant one.

    Boxes are (x0, y0, x1, y1) in fractions of the upright image.
    """

    id: str
    score: float
    is_match: bool
    _photo: Photo = field(repr=False, compare=False)
    _ranking: "Ranking" = field(repr=False, compare=False)

    @cached_property
    def path(self) -> Path:
        """Where the file is, or was last seen."""
        return self._photo.place.path

    @property
    def box(self) -> Box:
        """The box of the best highlighted piece."""
        return self.boxes[0]

    @cached_property
    def boxes(self) -> list[Box]:
        """The box of every highlighted piece, the best first."""
        return self._ranking.highlight(self._photo.number)[1]

    def mask(self) -> np.ndarray:
        """Return the highlight as a 2-D boolean array that spans the upright image."""
        return self._ranking.highlight(self._photo.number)[0]
