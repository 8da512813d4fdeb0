"""The plain values that the rooms hand to each other."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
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
class Settings:
    """How a search ranks.

    `match` names a descriptor, or is None for the collection's first. `parameters` holds, for each
    method, those that differ from its defaults. `cut` is the score where the user has said that the
    matches end. So that this holds when the scores change, it is also kept as images: those `above`
    it, those that were `marked`, and the number of the first that came `later`. All others were
    below it. `words` say what is wanted.
    """

    method: str = "auto"
    match: str | None = None
    parameters: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    cut: float | None = None
    words: str | None = None
    above: Sequence[int] | None = None
    marked: Sequence[int] | None = None
    later: int = 0

    def scores_like(self, other: "Settings") -> bool:
        """Tell whether both give the same scores, so that a cut of one holds for the other."""
        ours, theirs = (
            (one.words, one.method, one.match, one.parameters.get(one.method, {}))
            for one in (self, other)
        )
        return ours == theirs


@dataclass(frozen=True)
class Filter:
    """Keeps the images with a file under `folder`, as it is shown, whose name contains `name`.

    They were taken from `since` to `until`, and came in on or after `added_since`.
    """

    folder: str | None = None
    name: str = ""
    since: date | None = None
    until: date | None = None
    added_since: date | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        """Say it as it would follow "photos".

        >>> print(Filter("trap 1", until=date(2024, 5, 1)))
        in trap 1, taken up to 2024-05-01
        """
        phrases = "in {}", "named “{}”", "taken from {}", "taken up to {}", "added since {}"
        pairs = zip(phrases, vars(self).values(), strict=True)
        return ", ".join(phrase.format(value) for phrase, value in pairs if value)
