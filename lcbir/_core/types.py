"""The plain values that the rooms hand to each other."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from lcbir._core.errors import LcbirError
from lcbir._core.files import (
    Content,
    file_signature,
    hash_content,
    load_content,
    pixel_limit,
    read_errors,
)

if TYPE_CHECKING:
    import numpy as np
    from PIL import Image

# (x0, y0, x1, y1), in fractions of the upright image.
Box = tuple[float, float, float, float]
ObjectSource = Literal["predicted", "confirmed", "drawn"]
IMAGE_ID = "^[0-9a-f]{64}$"
NUMBER = r"\d{1,4}(\.\d{1,2})?"
OUTLINE = rf"^(M{NUMBER} {NUMBER}( {NUMBER} {NUMBER}){{2,}}Z)*$"


@dataclass(frozen=True)
class Location:
    """Where a file is, the name to show for it, and its size and time when it was read.

    A sidecar's size and time follow in the `stamp`, after a space.
    """

    path: Path
    label: str
    stamp: str = field(default="", compare=False)

    def unchanged(self) -> bool:
        with suppress(OSError):
            return self.stamp.partition(" ")[0] == file_signature(os.stat(self.path))
        return False


@dataclass(frozen=True)
class Photo:
    """One distinct image, with every place where it has been seen. `id` is its content's hash.

    One that is `outside`, as an example from elsewhere or a removed photo is, only teaches.
    `orientation` is a sidecar's, which takes the place of the file's own.
    """

    number: int
    id: str
    size: tuple[int, int]
    locations: tuple[Location, ...]
    external: bool = False
    taken: datetime | None = field(default=None, compare=False)
    orientation: int | None = None

    @property
    def location(self) -> Location:
        """The first place where the file still is, unchanged if any is."""
        if len(self.locations) == 1:
            return self.locations[0]
        return max(self.locations, key=lambda p: (p.unchanged(), os.path.exists(p.path)))

    @property
    def missing(self) -> bool:
        return not os.path.exists(self.location.path)

    def time(self) -> datetime:
        """Return what sorts photos by date, those with none last."""
        return self.taken or datetime.max

    def original(self) -> Content:
        """Return the image's file, from any place that still holds what was indexed."""
        errors = []
        for place in dict.fromkeys([self.location, *self.locations]):
            try:
                if hash_content(content := load_content(place.path)) == self.id:
                    return content
                raise LcbirError(
                    f"{place.label} has changed since it was indexed: restore it, or rescan and "
                    "use what it holds now."
                )
            except LcbirError as error:
                errors.append(error)
        raise errors[0]

    def picture(self, side: int | None = None) -> "Image.Image":
        """Return the upright image, reduced to at most `side` pixels a side."""
        from segmentation.media import UnreadableImageError, decode

        limit = max(pixel_limit(), self.size[0] * self.size[1])  # it was let in under some limit
        try:
            with read_errors(self.location.path):
                # Boxes lie on the picture as it was indexed, even if an earlier lcbir misread it.
                content, side = self.original(), min(side or limit, max(self.size))
                found = decode(content, side, limit, self.orientation)
                crosswise = found.size != self.size == found.size[::-1]
                return (decode(content, side, limit, 1) if crosswise else found).image
        except UnreadableImageError as error:
            raise LcbirError(f"{self.location.label}: {error}.") from error


@dataclass(frozen=True)
class Upload:
    """A temporary file, which is copied into the collection under `name`."""

    path: Path
    name: str


@dataclass(frozen=True)
class Object:
    """One whole instance of the thing. Its `source` is "predicted", "confirmed" or "drawn".

    `outline` is an SVG path in a 1000 x 1000 frame over the image, or "" for a bare box. It is
    `quick` if it follows the image's regions, and no model traced it. Only a predicted object has
    a `score`, which is near 1 if it is as good as the relevant images' best regions.
    """

    box: Box
    outline: str = field(default="", repr=False)
    source: str = "drawn"
    quick: bool = False
    score: float | None = field(default=None, compare=False)
    shape: tuple[int, ...] = field(default=(192, 192), compare=False, repr=False)

    def mask(self, shape: tuple[int, ...] | None = None) -> "np.ndarray":
        """Return a 2-D boolean array that spans the upright image, as a hit's mask does.

        Give a `shape` of (rows, columns) for another resolution.
        """
        from segmentation.outlines import rasterize_path  # so that `lcbir --help` loads no NumPy

        return rasterize_path(self.outline, self.box, shape or self.shape)


@dataclass(frozen=True)
class Mark:
    """`image` is the id of the marked image, once the mark is saved."""

    relevant: bool
    objects: tuple[Object, ...] = ()
    image: str = field(default="", compare=False)

    @property
    def boxes(self) -> tuple[Box, ...]:
        return tuple(one.box for one in self.objects)

    @classmethod
    def checked(cls, relevant: bool, boxes: Iterable[Sequence[float] | Object] = ()) -> Self:
        if relevant not in (True, False):
            raise LcbirError(f"relevant is {relevant!r}: pass True or False, or unmark the image.")
        return cls(bool(relevant), tuple(map(_checked_object, boxes)))


def _checked_object(given: Sequence[float] | Object) -> Object:
    if not isinstance(given, Object):
        return Object(check_box(given))
    source = "drawn" if given.source == "drawn" else "confirmed"
    return replace(given, box=check_box(given.box), source=source, score=None)


def check_box(box: Sequence[float]) -> Box:
    try:
        x0, y0, x1, y1 = map(float, box)
    except (TypeError, ValueError):
        x0 = y0 = x1 = y1 = 0.0
    if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
        raise LcbirError(
            f"{box!r} is no box: give (x0, y0, x1, y1) as fractions from 0 to 1 of the width and "
            "height, with x0 < x1 and y0 < y1."
        )
    return x0, y0, x1, y1


@dataclass(frozen=True)
class Threshold:
    """Where the user has said that a search's matches end.

    Scores change with every mark, so the threshold also records which images lay on each side
    of it. All images that are not listed here, and are older than `first_new_image`, were below.

    Attributes
    ----------
    score : float
        The score at which it was placed.
    above : sequence of int or None
        The unmarked images that reached it. With None, the threshold stays at `score`.
    marked : sequence of int
        The images that were marked at the time, and so were on neither side.
    first_new_image : int
        The number of the first image that was added afterwards.
    """

    score: float
    above: Sequence[int] | None = None
    marked: Sequence[int] = ()
    first_new_image: int = 0


@dataclass(frozen=True)
class Settings:
    """How a search ranks.

    Attributes
    ----------
    method : str
        The name of the ranking method.
    match : str or None
        The descriptor to match by; None is the collection's default.
    parameters : mapping
        For each method, the parameters that differ from its defaults.
    words : str or None
        The text query.
    threshold : Threshold or None
        The user's threshold; with None it is estimated from the marks and words.
    """

    method: str = "auto"
    match: str | None = None
    parameters: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    words: str | None = None
    threshold: Threshold | None = None

    def scores_like(self, other: "Settings") -> bool:
        """Tell whether both give the same scores, so that one's threshold holds for the other."""
        ours, theirs = (
            (each.words, each.method, each.match, each.parameters.get(each.method, {}))
            for each in (self, other)
        )
        return ours == theirs
