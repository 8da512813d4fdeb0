"""The connected pieces of some regions."""

import numpy as np
from scipy import ndimage

from segmentation.outlines._boxes import Box, box_of

# Smaller pieces, as a share of the largest, are specks and not further instances.
SMALLEST_PIECE = 0.04


def pieces(labels: np.ndarray, heat: np.ndarray, lit: np.ndarray) -> tuple[np.ndarray, list[Box]]:
    """Return the mask of the `lit` regions and the box of each piece of it, the hottest first.

    >>> heat = np.array([0.9, 0.1, 1.0])
    >>> mask, boxes = pieces(np.array([[0, 1, 1, 2]]), heat, heat > 0.5)
    >>> mask.tolist(), boxes
    ([[True, False, False, True]], [(0.75, 0.0, 1.0, 1.0), (0.0, 0.0, 0.25, 1.0)])
    """
    parts, count = ndimage.label(lit[labels], np.ones((3, 3)))
    contents = np.bincount((parts * len(heat) + labels).ravel(), minlength=(count + 1) * len(heat))
    contents = contents.reshape(count + 1, -1)[1:]
    areas, peaks = contents.sum(axis=1), np.where(contents, heat, -np.inf).max(axis=1)
    kept, extents = areas >= SMALLEST_PIECE * areas.max(initial=0), ndimage.find_objects(parts)
    boxes = [box_of(labels.shape, extents[i]) for i in np.lexsort((-areas, -peaks)) if kept[i]]
    return np.append(False, kept)[parts], boxes
