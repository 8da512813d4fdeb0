"""Between a box and the cells of a mask."""

from collections.abc import Sequence

import numpy as np

Box = tuple[float, float, float, float]


def box_cells(shape: tuple[int, ...], box: Box) -> tuple[slice, slice]:
    """Return the rows and columns that a box covers, at least one of each."""
    height, width = shape
    x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
    x1, y1 = max(round(box[2] * width), x0 + 1), max(round(box[3] * height), y0 + 1)
    return slice(y0, y1), slice(x0, x1)


def box_of(shape: tuple[int, ...], cells: tuple[slice, ...]) -> Box:
    """Return the box of some rows and columns."""
    (height, width), (y, x) = shape, cells
    return x.start / width, y.start / height, x.stop / width, y.stop / height


def corners(box: Box) -> np.ndarray:
    """Return a box as a ring of (x, y)."""
    return np.array(box, float)[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def bounding_box(rings: Sequence[np.ndarray]) -> Box:
    points = np.vstack(rings)
    (x0, y0), (x1, y1) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return x0, y0, x1, y1


def box_iou(one: Box, other: Box) -> float:
    """Return intersection over union.

    >>> box_iou((0, 0, 1, 0.5), (0.5, 0, 1, 1)), box_iou((0, 0, 0.1, 0.1), (0.2, 0.2, 1, 1))
    (0.3333333333333333, 0.0)
    """
    shared = (np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0).prod()
    return float(shared / (sum((b[2] - b[0]) * (b[3] - b[1]) for b in (one, other)) - shared))
