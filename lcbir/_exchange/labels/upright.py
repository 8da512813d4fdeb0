"""Bringing labels into fractions of the upright photo.

A labelling tool may have ignored a photo's EXIF orientation. Its pixels are then those that are
stored, and must be rotated with the photo.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lcbir._core.types import Box
from lcbir._exchange.labels.listing import Label, ListedPhoto, Notes, Size
from segmentation.media import read_orientation, read_stored_size, swaps_axes, turn_points

# Boxes are rounded to this many decimals, which drops only floating-point noise.
BOX_DECIMALS = 12
# A box that passes its photo's edge by less than this share is clipped without a note.
CLIPPING_TOLERANCE = 0.01


class StoredGeometry(NamedTuple):
    """A photo's size as its pixels are stored, and the EXIF orientation that shows it upright."""

    size: Size
    orientation: int


# The geometry of a photo whose labels are in fractions, for which it does not matter.
UPRIGHT = StoredGeometry((1, 1), 1)


class UprightLabel(NamedTuple):
    """A label, with its box and the rings of its outline in fractions of the upright photo.

    The box is None for a tag, and for a box that covers nothing of the photo.
    """

    label: Label
    box: Box | None
    rings: list[np.ndarray]


def read_geometry(path: Path, upright_size: Size = (1, 1)) -> StoredGeometry:
    """Read a photo's header. If that fails, it is taken to be stored upright, at some size."""
    try:
        with path.open("rb") as file:
            size = read_stored_size(file)
        with path.open("rb") as file:
            orientation = read_orientation(file)
    except OSError:
        size = orientation = None
    return StoredGeometry(size, orientation or 1) if size else StoredGeometry(upright_size, 1)


def turn_upright(
    photos: Sequence[ListedPhoto], geometries: Sequence[StoredGeometry], notes: Notes
) -> Iterator[list[UprightLabel]]:
    """Yield the labels of each photo, given the geometry of each, and note what was changed."""
    # Photos that cannot show whether the tool ignored EXIF follow the majority of the rest.
    votes = list(map(_was_exif_ignored, photos, geometries))
    n_ignored, n_applied = votes.count(True), votes.count(False)
    for photo, geometry, exif_ignored in zip(photos, geometries, votes, strict=True):
        name = photo.file.name if photo.file else photo.names[0]
        if exif_ignored is None and photo.in_pixels and geometry.orientation != 1:
            exif_ignored = n_ignored > n_applied
            if n_ignored == n_applied == 0:
                notes.add("Rotated photos, whose boxes are taken to be upright", name)
        if exif_ignored:
            notes.add("Photos whose boxes were rotated with them", name)
        is_swapped = swaps_axes(geometry.orientation) and not exif_ignored
        canvas = photo.size or (geometry.size[::-1] if is_swapped else geometry.size)
        scale = canvas if photo.in_pixels else (1, 1)
        turn = geometry.orientation if exif_ignored else 1
        yield [_convert(label, scale, turn, notes, name) for label in photo.labels]


def _convert(label: Label, scale: Size, turn: int, notes: Notes, name: str) -> UprightLabel:
    def to_fractions(coordinates: Sequence[float]) -> np.ndarray:
        points = np.reshape(coordinates, (-1, 2)) / scale
        return points if turn == 1 else turn_points(points, turn)

    if not label.points:
        return UprightLabel(label, None, [])
    points = to_fractions(label.points)
    corners = np.append(points.min(axis=0), points.max(axis=0)).round(BOX_DECIMALS)
    x0, y0, x1, y1 = clipped = corners.clip(0, 1).tolist()
    if not (x0 < x1 and y0 < y1):
        return UprightLabel(label, None, [])
    if np.abs(corners - clipped).max() > CLIPPING_TOLERANCE:
        notes.add("Boxes that were clipped to their photo", name)
    rings = [to_fractions(polygon).clip(0, 1) for polygon in label.polygons]
    return UprightLabel(label, (x0, y0, x1, y1), rings)


def _was_exif_ignored(photo: ListedPhoto, geometry: StoredGeometry) -> bool | None:
    """Tell whether the tool drew on the stored pixels, or return None if the photo cannot show it.

    Only an oblong photo that is stored on its side can, by the size that the label file gives it.
    """
    width, height = geometry.size
    if not swaps_axes(geometry.orientation) or not photo.size or width == height:
        return None
    return (photo.size[0] > photo.size[1]) == (width > height)
