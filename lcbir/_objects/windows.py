"""Windows: the crops of a photo that the networks look at, so that a small thing has detail.

A window is a box in fractions of the photo, like any other.
"""

import numpy as np

from lcbir._core.types import Box, Object
from segmentation.outlines import find_bounding_box, rings_to_path, trace_contours

Point = tuple[float, float]

WHOLE_PHOTO: Box = 0, 0, 1, 1
# Four windows that cover the photo. They overlap, so that a small thing is whole in one of them.
TILES: tuple[Box, ...] = (0, 0, 0.6, 0.6), (0.4, 0, 1, 0.6), (0, 0.4, 0.6, 1), (0.4, 0.4, 1, 1)
# A photo with fewer pixels along its longer side has nothing more to show in tiles.
MIN_TILED_SIDE = 400
# Any other window's sides are one of these shares of the photo's. Having few sizes and positions
# lets nearby clicks share a window, and so its cached embeddings.
WINDOW_SIZES = 1 / 16, 1 / 8, 1 / 4, 1 / 2
# Its position is a multiple of this share of its size.
WINDOW_STRIDE = 1 / 4
# A box takes up at most this share of a window, so that rounding the position cuts none of it off.
MAX_WINDOW_SHARE = 1 - WINDOW_STRIDE
# No window has fewer of the original's pixels along its longer side.
MIN_WINDOW_PIXELS = 200
# A thing is looked at with its context, in a box of this many times its size.
CONTEXT_SCALE = 6
# An outline's coordinates, in fractions of the photo, are rounded to this many decimals.
OUTLINE_DECIMALS = 5


def choose_window(box: Box, photo_size: tuple[int, int]) -> Box:
    """Return the smallest window that holds a box, in a photo of (width, height) pixels.

    >>> choose_window((0.1, 0.7, 0.2, 0.8), (4000, 3000))
    (0.0, 0.625, 0.25, 0.875)
    >>> choose_window((0, 0, 0.1, 0.1), (300, 200))
    (0, 0, 1, 1)
    """
    top_left = np.array(box[:2])
    bottom_right = np.array(box[2:])
    for size in WINDOW_SIZES:
        holds_box = (bottom_right - top_left).max() <= MAX_WINDOW_SHARE * size
        if holds_box and size * max(photo_size) >= MIN_WINDOW_PIXELS:
            stride = size * WINDOW_STRIDE
            centred_corner = (top_left + bottom_right - size) / 2
            x, y = (np.round(centred_corner / stride) * stride).clip(0, 1 - size).tolist()
            return x, y, x + size, y + size
    return WHOLE_PHOTO


def add_context(box: Box) -> Box:
    """Return a box enlarged about its centre by `CONTEXT_SCALE`. It may pass the photo's edge."""
    corners = np.reshape(box, (2, 2))
    centre = corners.mean(axis=0)
    return find_bounding_box([centre + CONTEXT_SCALE * (corners - centre)])


def to_window_coordinates(window: Box, points: Point | Box | np.ndarray) -> np.ndarray:
    """Return points of the photo, or a box's corners, as rows of (x, y) in fractions of a window.

    >>> to_window_coordinates((0.5, 0.5, 1, 1), (0.75, 1)).tolist()
    [[0.5, 1.0]]
    """
    extent = np.subtract(window[2:], window[:2])
    return np.asarray((np.reshape(points, (-1, 2)) - window[:2]) / extent)


def trace_object(logits: np.ndarray, window: Box = WHOLE_PHOTO) -> Object | None:
    """Return the object where a grid of logits over a window is above 0, or None if nowhere."""
    corner = np.array(window[:2])
    extent = np.subtract(window[2:], window[:2])
    rings = [(corner + extent * ring).round(OUTLINE_DECIMALS) for ring in trace_contours(logits)]
    return Object(find_bounding_box(rings), rings_to_path(rings)) if rings else None
