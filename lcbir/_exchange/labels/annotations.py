"""Gathering the labels of a tool that gives boxes in pixels, and may have ignored EXIF."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._exchange.labels.dataset_files import Tree
from lcbir._exchange.labels.photos import LabelledPhotos
from segmentation.media import own_orientation, stored_size, turn_points

Size = tuple[float, float]


class Thing(NamedTuple):
    """`points` are the x and y of its box's corners or its outline, in turn; a tag has none."""

    label: str
    points: Sequence[float] = ()
    difficult: bool = False


@dataclass
class Sheet:
    """One photo's labels. `size` is the frame that they were drawn in, if it is said."""

    size: Size | None
    things: list[Thing] = field(default_factory=list)


class Gathered:
    def __init__(self, tree: Tree, layout: str) -> None:
        self._tree, self._photos = tree, LabelledPhotos(tree.source, layout, [])
        self._sheets: list[tuple[Path, Sheet]] = []

    def sheet(self, photo: Path | None, name: str, size: Iterable[object]) -> Sheet:
        """Begin a photo's labels. Those of one that was not found come to nothing."""
        width, height = (float(str(side or 0)) for side in size)
        sheet = Sheet((width, height) if min(width, height) > 0 else None)
        if photo:
            self._sheets.append((photo, sheet))
        else:
            self.remark("Photos that are listed, but absent or not the only one so named", name)
        return sheet

    def remark(self, what: str, name: str) -> None:
        self._photos.remarks[what].append(name)

    @contextmanager
    def entry(self, source: Path) -> Iterator[None]:
        """Count an entry that makes no sense, and carry on."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError):
            self.remark("Entries that could not be read, and were left out", source.name)

    def photos(self) -> LabelledPhotos:
        photos = self._photos
        photos.files = sorted({photo for photo, _ in self._sheets})
        if not photos.files:
            raise LcbirError(
                f"None of the photos that the {photos.layout} labels list is under "
                f"{self._tree.root}: move them there."
            )
        headers = {photo: _header(photo) for photo in photos.files}
        # Only a photo that lies on its side shows which frame the tool used.
        said = [_is_stored(sheet, *headers[photo]) for photo, sheet in self._sheets]
        for (photo, sheet), stored in zip(self._sheets, said, strict=True):
            size, orientation = headers[photo]
            if stored is None and orientation != 1:
                stored = said.count(True) > said.count(False)
                if not stored and False not in said:
                    self.remark("Turned photos, whose boxes are taken to be upright", photo.name)
            if stored:
                self.remark("Photos whose boxes were turned with them", photo.name)
            frame = sheet.size or (size[::-1] if orientation > 4 and not stored else size)
            self._note(photo, sheet.things, frame, orientation if stored else 1)
        if not self._tree.named:
            for photo in sorted(set(self._tree.photos) - set(photos.files)):
                self.remark("Photos that no label file lists, left out", photo.name)
        return photos

    def _note(self, photo: Path, things: Sequence[Thing], frame: Size, turn: int) -> None:
        for thing in things:
            box = None
            if len(thing.points):
                points = np.reshape(thing.points, (-1, 2)) / frame
                points = turn_points(points, turn) if turn != 1 else points
                corners = np.append(points.min(axis=0), points.max(axis=0))
                box = self._photos.clipped(corners.round(12).tolist(), photo)
            self._photos.note(photo, thing.label, box, thing.difficult)


def numbers(values: Iterable[object]) -> list[float]:
    """Return pairs of finite numbers, or raise `ValueError`."""
    found = [float(str(value).replace(",", ".")) for value in values]
    if len(found) % 2 or not np.isfinite(found).all():
        raise ValueError(found)
    return found


def _header(photo: Path) -> tuple[Size, int]:
    try:
        with photo.open("rb") as first, photo.open("rb") as second:
            return stored_size(first) or (1, 1), own_orientation(second) or 1
    except OSError:  # indexing names it
        return (1, 1), 1


def _is_stored(sheet: Sheet, size: Size, orientation: int) -> bool | None:
    if orientation <= 4 or not sheet.size or size[0] == size[1]:
        return None
    return (sheet.size[0] > sheet.size[1]) == (size[0] > size[1])
