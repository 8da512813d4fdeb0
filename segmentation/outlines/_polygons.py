"""A mask's borders."""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.measure import approximate_polygon

# A traced border may stray by this share of the image.
TOLERANCE = 0.001


def mask_to_rings(mask: np.ndarray) -> list[np.ndarray]:
    """Return the mask's smoothed borders as rings of (x, y), in fractions of width and height."""
    field = np.pad(ndimage.uniform_filter(mask.astype(np.float32), 3, mode="nearest"), 1)
    rings = contour_generator(z=field, line_type="Separate").lines(0.5)
    return [((np.asarray(ring) - 0.5) / mask.shape[::-1]).clip(0, 1) for ring in rings]


def trace_contours(field: np.ndarray) -> list[np.ndarray]:
    """Return the borders of where a field is above 0, with no more points than they need."""
    lines = contour_generator(z=np.pad(field, 1, constant_values=-1e3), line_type="Separate")
    rings = [np.asarray(ring) - 0.5 for ring in lines.lines(0)]
    # The padding is so low that a border along the edge runs through the last cells' middles.
    size = np.array(field.shape[::-1])
    rings = [np.where(r < 0.5, 0, np.where(r > size - 0.5, size, r)) for r in rings]
    rings = [approximate_polygon(ring / size, TOLERANCE)[:-1] for ring in rings]
    return [ring for ring in rings if len(ring) > 2]


def signed_area(ring: np.ndarray) -> float:
    """Return a ring's area, which is negative for a hole.

    >>> [round(signed_area(ring), 1) for ring in trace_contours(np.pad(-np.ones((4, 4)), 2, constant_values=1))]
    [1.0, -0.2]
    """
    (x, y), (u, v) = ring.T, np.roll(ring, -1, axis=0).T
    return float(x @ v - y @ u) / 2


def merge_rings(rings: Sequence[np.ndarray]) -> np.ndarray:
    """Join rings by cuts of no width, for formats that know neither holes nor pieces."""
    joined, *rest = sorted(rings, key=lambda ring: -abs(signed_area(ring)))
    for ring in rest:
        i, j = divmod(int(cdist(joined, ring).argmin()), len(ring))
        joined = np.vstack([joined[: i + 1], ring[j:], ring[: j + 1], joined[i:]])
    return joined
