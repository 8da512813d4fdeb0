"""Boxes, and their conversion to and from the cells of a mask."""

from collections.abc import Sequence

import numpy as np

Box = tuple[float, float, float, float]


def box_to_cells(shape: tuple[int, ...], box: Box) -> tuple[slice, slice]:
    """Return the rows and columns of a grid that a box covers, at least one of each."""
    height, width = shape
    x0, y0, x1, y1 = box
    left = min(round(x0 * width), width - 1)
    top = min(round(y0 * height), height - 1)
    right = max(round(x1 * width), left + 1)
    bottom = max(round(y1 * height), top + 1)
    return slice(top, bottom), slice(left, right)


def cells_to_box(shape: tuple[int, ...], cells: tuple[slice, ...]) -> Box:
    """Return the box that covers some rows and columns of a grid."""
    height, width = shape
    rows, columns = cells
    return columns.start / width, rows.start / height, columns.stop / width, rows.stop / height


def box_to_ring(box: Box) -> np.ndarray:
    """Return a box's four corners as a ring."""
    x0, y0, x1, y1 = box
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)


def find_bounding_box(rings: Sequence[np.ndarray]) -> Box:
    """Return the smallest box that holds all the rings."""
    points = np.vstack(rings)
    x0, y0 = points.min(axis=0).tolist()
    x1, y1 = points.max(axis=0).tolist()
    return x0, y0, x1, y1


def compute_areas(boxes: np.ndarray) -> np.ndarray:
    """Return the area of each row of (x0, y0, x1, y1)."""
    return np.asarray((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def compute_overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how each of some boxes overlaps each of some others, as two matrices.

    The first is the intersection over union. The second is the *containment*, which is the share of
    the smaller box that lies within the other.

    >>> ious, containment = compute_overlaps(np.array([[0, 0, 1, 1]]), np.array([[0, 0, 0.5, 1]]))
    >>> ious.tolist(), containment.tolist()
    ([[0.5]], [[1.0]])
    """
    widths = np.minimum(first[:, 2:3], second[:, 2]) - np.maximum(first[:, :1], second[:, 0])
    heights = np.minimum(first[:, 3:], second[:, 3]) - np.maximum(first[:, 1:2], second[:, 1])
    shared = widths.clip(0) * heights.clip(0)
    first_areas, second_areas = compute_areas(first)[:, None], compute_areas(second)
    unions = first_areas + second_areas - shared
    return shared / unions, shared / np.minimum(first_areas, second_areas)


def suppress_overlaps(overlaps: np.ndarray) -> list[int]:
    """Return the boxes that overlap no box kept before them. This is non-maximum suppression.

    `overlaps` says of each two boxes, the best first, whether they overlap too much.

    >>> suppress_overlaps(np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]], bool))
    [0, 2]
    """
    is_suppressed = np.zeros(len(overlaps), bool)
    kept = []
    for index, row in enumerate(overlaps):
        if not is_suppressed[index]:
            kept.append(index)
            is_suppressed |= row
    return kept


def compute_iou(first: Box, second: Box) -> float:
    """Return the intersection over union of two boxes.

    >>> compute_iou((0, 0, 1, 0.5), (0.5, 0, 1, 1)), compute_iou((0, 0, 0.1, 0.1), (0.2, 0.2, 1, 1))
    (0.3333333333333333, 0.0)
    """
    overlap_sides = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
    intersection = overlap_sides.clip(0).prod()
    total_area = sum((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in (first, second))
    return float(intersection / (total_area - intersection))
