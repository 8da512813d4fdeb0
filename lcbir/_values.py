"""The plain values that the rooms hand to each other."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from lcbir._errors import LcbirError
from lcbir._util.files import content_id, read_image

# (x0, y0, x1, y1), in fractions of the upright image.
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Place:
    """Where a file is, the name to show for it, and its size and time when it was read."""

    path: Path
    label: str
    stamp: str = ""


@dataclass(frozen=True)
class Photo:
    """One distinct image, with every place where it has been seen. `id` is its content's hash.

    One that is `outside`, as an example from elsewhere or a removed photo is, only teaches.
    """

    number: int
    id: str
    size: tuple[int, int]
    places: tuple[Place, ...]
    outside: bool = False

    @property
    def place(self) -> Place:
        """The first place where the file still is, or else the last one known."""
        return next((p for p in self.places[:-1] if os.path.exists(p.path)), self.places[-1])

    @property
    def missing(self) -> bool:
        return not os.path.exists(self.place.path)

    def original(self) -> bytes:
        """Return the image's file, if it is still the file that was indexed."""
        data = read_image(self.place.path)
        if content_id(data) != self.id:
            raise LcbirError(f"{self.place.label} has changed since it was indexed: rescan it.")
        return data


@dataclass(frozen=True)
class Upload:
    """A temporary file, which is copied into the collection under `name`."""

    path: Path
    name: str


@dataclass(frozen=True)
class Mark:
    """`image` is the id of the marked image, once the mark is saved."""

    relevant: bool
    boxes: tuple[Box, ...] = ()
    image: str = field(default="", compare=False)

    @classmethod
    def checked(cls, relevant: bool, boxes: Sequence[Sequence[float]] = ()) -> Self:
        if relevant not in (True, False):
            raise LcbirError(f"relevant is {relevant!r}: pass True or False, or unmark the image.")
        return cls(bool(relevant), tuple(map(_checked_box, boxes)))


def _checked_box(box: Sequence[float]) -> Box:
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
    matches end. `words` say what is wanted.
    """

    method: str = "auto"
    match: str | None = None
    parameters: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    cut: float | None = None
    words: str | None = None

    def scores_like(self, other: "Settings") -> bool:
        """Tell whether both give the same scores, so that a cut of one holds for the other."""
        ours, theirs = (
            (one.words, one.method, one.match, one.parameters.get(one.method, {}))
            for one in (self, other)
        )
        return ours == theirs


@dataclass(frozen=True)
class Filter:
    """Keeps the images with a file under `folder`, as it is shown, whose name contains `name`."""

    folder: str | None = None
    name: str = ""

    def __bool__(self) -> bool:
        return bool(self.folder or self.name)


@dataclass
class Redescribed:
    """How many images were described, outside examples too, and how many of them without a file."""

    images: int = 0
    without_originals: int = 0

    def __str__(self) -> str:
        lacking = (
            f", {self.without_originals:,} of them from what the collection holds, as their files "
            "cannot be read; redescribe again when they can"
        )
        return f"{self.images:,} described anew{lacking if self.without_originals else ''}."


@dataclass
class Report:
    """Counts of files, and for each skipped one its name and the reason.

    `duplicates` were already in the collection, under that name or another. `unsupported` are
    camera RAW and video, `ignored` are other files that are no images, and `missing` are images
    whose files have gone from the added folders. `removed` files and folders were passed over,
    because the user had taken them out. `redescribed` tells of an older collection's new regions.
    """

    added: int = 0
    duplicates: int = 0
    skipped: list[tuple[str, str]] = field(default_factory=list)
    unsupported: int = 0
    ignored: int = 0
    missing: int = 0
    removed: int = 0
    redescribed: Redescribed | None = None

    def __str__(self) -> str:
        counts = {
            "already there": self.duplicates,
            "skipped": len(self.skipped),
            "unsupported (camera RAW or video)": self.unsupported,
            "not images": self.ignored,
            "missing from disk": self.missing,
            "left out as removed (add one by itself to bring it back)": self.removed,
        }
        rest = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"{self.added:,} added{rest}. {self.redescribed or ''}".rstrip()
