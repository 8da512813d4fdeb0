"""The eight orientations of EXIF: applying one to pixels or points, and reading one from XMP.

A *turn* is the rotation or reflection that shows an image of some orientation upright. It has that
orientation's number, so turn 1 changes nothing.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image

from segmentation.media._xmp import read_xmp_values


class Turn(NamedTuple):
    """A turn as Pillow's operation on pixels, and as a matrix on (x, y) about the centre."""

    transpose: Image.Transpose | None
    matrix: list[list[int]]


TURNS = {
    1: Turn(None, [[1, 0], [0, 1]]),
    2: Turn(Image.Transpose.FLIP_LEFT_RIGHT, [[-1, 0], [0, 1]]),
    3: Turn(Image.Transpose.ROTATE_180, [[-1, 0], [0, -1]]),
    4: Turn(Image.Transpose.FLIP_TOP_BOTTOM, [[1, 0], [0, -1]]),
    5: Turn(Image.Transpose.TRANSPOSE, [[0, 1], [1, 0]]),
    6: Turn(Image.Transpose.ROTATE_270, [[0, -1], [1, 0]]),
    7: Turn(Image.Transpose.TRANSVERSE, [[0, -1], [-1, 0]]),
    8: Turn(Image.Transpose.ROTATE_90, [[0, 1], [-1, 0]]),
}


def swaps_axes(turn: int) -> bool:
    """Tell whether a turn exchanges an image's width and height."""
    return turn > 4


def turn_between(old: int, new: int) -> int:
    """Return the turn from an image shown in one orientation to the same shown in another.

    >>> turn_between(6, 6), turn_between(6, 1), turn_between(6, 8)
    (1, 8, 3)
    """
    matrix = (np.array(TURNS[new].matrix) @ np.transpose(TURNS[old].matrix)).tolist()
    return next(number for number, turn in TURNS.items() if turn.matrix == matrix)


def turn_image(image: Image.Image, turn: int) -> Image.Image:
    """Return an image after a turn. Turn 1 returns the image itself, not a copy."""
    transpose = TURNS[turn].transpose
    return image if transpose is None else image.transpose(transpose)


def turn_points(points: np.ndarray, turn: int) -> np.ndarray:
    """Return rows of (x, y), in fractions of the image, after a turn."""
    return np.asarray((points - 0.5) @ np.transpose(TURNS[turn].matrix) + 0.5)


def parse_orientation(value: object) -> int | None:
    """Return a metadata value as an orientation, or None if it is not one of 1 to 8."""
    return next((number for number in TURNS if str(value).strip() == str(number)), None)


def read_xmp_orientation(data: bytes) -> int | None:
    """Return the orientation that an XMP sidecar gives, if it can be read and gives one."""
    return parse_orientation(*read_xmp_values(data, "tiff:Orientation"))
