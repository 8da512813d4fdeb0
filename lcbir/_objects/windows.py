"""Parts of a photo that the networks look at, and objects traced in them."""

import numpy as np

from lcbir._core.types import Box, Object
from segmentation.outlines import bounding_box, rings_to_path, trace_contours

Point = tuple[float, float]

WHOLE: Box = 0, 0, 1, 1
# A small thing is looked at in a window that has this many times its size.
SURROUNDINGS = 6
# No window has fewer of the original's pixels along its longer side.
LEAST_PIXELS = 200


def window_for(wanted: Box, size: tuple[int, int]) -> Box:
    """Return the smallest window that holds a box, from so few that they are met again.

    >>> window_for((0.1, 0.7, 0.2, 0.8), (4000, 3000)), window_for((0, 0, 0.1, 0.1), (300, 200))
    ((0.0, 0.625, 0.25, 0.875), (0, 0, 1, 1))
    """
    low, high = np.array(wanted[:2]), np.array(wanted[2:])
    for side in (1 / 16, 1 / 8, 1 / 4, 1 / 2):
        if (high - low).max() <= 0.75 * side and side * max(size) >= LEAST_PIXELS:
            step = side / 4
            x, y = (np.round((low + high - side) / 2 / step) * step).clip(0, 1 - side).tolist()
            return x, y, x + side, y + side
    return WHOLE


def surroundings(box: Box) -> Box:
    corners = np.reshape(box, (2, 2))
    middle = corners.mean(axis=0)
    return bounding_box([middle + SURROUNDINGS * (corners - middle)])


def inside(window: Box, points: Point | Box | np.ndarray) -> np.ndarray:
    """Return points of the image as rows of (x, y) in fractions of a window."""
    extent = np.subtract(window[2:], window[:2])
    return np.asarray((np.reshape(points, (-1, 2)) - window[:2]) / extent)


def outlined(field: np.ndarray, window: Box = WHOLE) -> Object | None:
    """Return the part above 0 of a field over a window of the image, if there is any."""
    corner, extent = np.array(window[:2]), np.subtract(window[2:], window[:2])
    rings = [(corner + extent * ring).round(5) for ring in trace_contours(field)]
    return Object(bounding_box(rings), rings_to_path(rings)) if rings else None
