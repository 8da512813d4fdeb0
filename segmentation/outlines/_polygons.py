"""A mask's borders."""

import numpy as np
from contourpy import contour_generator
from scipy import ndimage


def polygons(mask: np.ndarray) -> list[np.ndarray]:
    """Return the mask's smoothed borders as rings of (x, y), in fractions of width and height."""
    field = np.pad(ndimage.uniform_filter(mask.astype(np.float32), 3, mode="nearest"), 1)
    rings = contour_generator(z=field, line_type="Separate").lines(0.5)
    return [((np.asarray(ring) - 0.5) / mask.shape[::-1]).clip(0, 1) for ring in rings]
