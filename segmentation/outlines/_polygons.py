"""A mask's borders as polygons."""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.measure import approximate_polygon

# A simplified border may stray from the traced one by this share of the image.
SIMPLIFICATION_TOLERANCE = 0.001
# Logits are padded with this, so that a piece at the image's edge has a closed border.
PADDING_LOGIT = -1e3


def mask_to_rings(mask: np.ndarray) -> list[np.ndarray]:
    """Return a mask's smoothed borders as rings."""
    smoothed = ndimage.uniform_filter(mask.astype(np.float32), 3, mode="nearest")
    contours = _find_contours(np.pad(smoothed, 1), level=0.5)
    return [(contour / mask.shape[::-1]).clip(0, 1) for contour in contours]


def trace_contours(logits: np.ndarray) -> list[np.ndarray]:
    """Return the borders of where logits are above 0, as rings with no needless points."""
    size = np.array(logits.shape[::-1])
    rings = []
    for contour in _find_contours(np.pad(logits, 1, constant_values=PADDING_LOGIT), level=0):
        # The padding is so low that a border along the edge runs through the middles of the last
        # cells. Move it out to the edge itself.
        snapped = np.where(contour < 0.5, 0, np.where(contour > size - 0.5, size, contour))
        # A contour's last point repeats its first.
        ring = approximate_polygon(snapped / size, SIMPLIFICATION_TOLERANCE)[:-1]
        if len(ring) > 2:
            rings.append(ring)
    return rings


def compute_signed_area(ring: np.ndarray) -> float:
    """Return a ring's area, which is negative for a hole.

    >>> square_with_hole = np.pad(-np.ones((4, 4)), 2, constant_values=1)
    >>> [round(compute_signed_area(ring), 1) for ring in trace_contours(square_with_hole)]
    [1.0, -0.2]
    """
    x, y = ring.T
    next_x, next_y = np.roll(ring, -1, axis=0).T
    return float(x @ next_y - y @ next_x) / 2


def merge_rings(rings: Sequence[np.ndarray]) -> np.ndarray:
    """Join rings into one by bridges of no width, for formats without holes or pieces."""
    merged, *smaller_rings = sorted(rings, key=lambda ring: -abs(compute_signed_area(ring)))
    for ring in smaller_rings:
        # The bridge joins the two nearest points.
        i, j = divmod(int(cdist(merged, ring).argmin()), len(ring))
        merged = np.vstack([merged[: i + 1], ring[j:], ring[: j + 1], merged[i:]])
    return merged


def _find_contours(padded: np.ndarray, level: float) -> list[np.ndarray]:
    """Return the contours of a grid padded by one cell, in cells from the image's corner."""
    contours = contour_generator(z=padded, line_type="Separate").lines(level)
    return [np.asarray(contour) - 0.5 for contour in contours]
