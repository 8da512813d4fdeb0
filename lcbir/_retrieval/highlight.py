"""Between regions and places in an image: highlights, their boxes and outlines, and drawn boxes."""

import numpy as np
from contourpy import contour_generator
from scipy import ndimage

from lcbir._marks import Box

# A region is lit if it rises at least this share as far above the ordinary as the best one does.
HIGHLIGHT_SHARE = 0.7
# Smaller pieces, as a share of the largest, are specks and not further instances.
SMALLEST_PIECE = 0.04


def box_weights(labels: np.ndarray, box: Box) -> np.ndarray:
    """Weigh the regions by how much of the box they fill and how wholly they lie inside it."""
    height, width = labels.shape
    x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
    x1, y1 = max(round(box[2] * width), x0 + 1), max(round(box[3] * height), y0 + 1)
    areas = np.bincount(labels.ravel())
    inside = np.bincount(labels[y0:y1, x0:x1].ravel(), minlength=len(areas))
    weights = inside * (inside / areas) ** 2
    return np.asarray(weights / weights.sum(), dtype=np.float32)


def highlight(labels: np.ndarray, heat: np.ndarray) -> tuple[np.ndarray, list[Box]]:
    """Return the mask of the hottest regions and the box of each piece of it, the best first.

    `heat` has one value for each region, and is zero for an ordinary one.

    >>> mask, boxes = highlight(np.array([[0, 1, 1, 2]]), np.array([0.9, 0.1, 1.0]))
    >>> mask.tolist(), boxes
    ([[True, False, False, True]], [(0.75, 0.0, 1.0, 1.0), (0.0, 0.0, 0.25, 1.0)])
    """
    lit = heat >= min(heat.max(), HIGHLIGHT_SHARE * heat.max())
    pieces, count = ndimage.label(lit[labels], np.ones((3, 3)))
    contents = np.bincount((pieces * len(heat) + labels).ravel(), minlength=(count + 1) * len(heat))
    contents = contents.reshape(count + 1, -1)[1:]
    areas, peaks = contents.sum(axis=1), np.where(contents, heat, -np.inf).max(axis=1)
    kept = areas >= SMALLEST_PIECE * areas.max()
    extents, (height, width) = ndimage.find_objects(pieces), labels.shape
    ordered = [extents[i] for i in np.lexsort((-areas, -peaks)) if kept[i]]
    boxes = [
        (x.start / width, y.start / height, x.stop / width, y.stop / height) for y, x in ordered
    ]
    return np.append(False, kept)[pieces], boxes


def outlines(mask: np.ndarray) -> list[np.ndarray]:
    """Return the mask's smoothed borders as rings of (x, y), in fractions of width and height."""
    field = np.pad(ndimage.uniform_filter(mask.astype(np.float32), 3, mode="nearest"), 1)
    rings = contour_generator(z=field, line_type="Separate").lines(0.5)
    return [((np.asarray(ring) - 0.5) / mask.shape[::-1]).clip(0, 1) for ring in rings]
