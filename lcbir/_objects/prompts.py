"""Choosing the points and boxes that SAM is prompted with, from a photo's heatmap."""

import numpy as np

from lcbir._core.types import Box
from lcbir._objects.heatmap import Heatmap, scale_to_peak
from segmentation.outlines import resize_grid, split_into_pieces

# SAM is prompted with at most this many points.
MAX_POINTS = 16
# They lie where the heatmap is above this.
POINT_THRESHOLD = 0.55
# A point loses priority if it is within this many patches of an earlier one.
POINT_SPACING = 8.0
# SAM is also prompted with the boxes of this many pieces of the heatmap, for a thing of many parts.
MAX_BOXES = 3
# Those pieces are where the heatmap reaches this.
BOX_THRESHOLD = 0.72
# One wide box goes round the best piece where the heatmap reaches this.
WIDE_BOX_THRESHOLD = 0.45
# This many more go round the best pieces of the foreground.
MAX_FOREGROUND_BOXES = 2
# One more goes round the best piece of the foreground's core, at this depth.
CORE_DEPTH = 0.35
# Boxes are found on a grid of this shape, which is finer than the patches'.
BOX_GRID = 128, 128


def choose_points(values: np.ndarray) -> np.ndarray:
    """Return (x, y) of a heatmap's high cells, each the highest that is far from those before.

    >>> choose_points(np.array([[1, 0.9, 0, 0, 0.8]]))[:, 0].tolist()
    [0.1, 0.9, 0.3]
    """
    is_high = values > POINT_THRESHOLD
    cells = np.argwhere(is_high)
    excess = values[is_high] - POINT_THRESHOLD
    distances = np.full(len(cells), POINT_SPACING)
    chosen = []
    for _ in range(min(MAX_POINTS, len(cells))):
        chosen.append(cells[(excess * distances).argmax()])
        distances = np.minimum(distances, np.hypot(*(cells - chosen[-1]).T))
    return np.asarray((np.array(chosen) + 0.5) / values.shape)[:, ::-1]


def choose_boxes(heatmap: Heatmap) -> np.ndarray:
    """Return the boxes of the heatmap's highest pieces."""
    values = resize_grid(heatmap.values, BOX_GRID)
    return np.array(_rank_pieces(scale_to_peak(values) >= BOX_THRESHOLD, values)[:MAX_BOXES])


def choose_wide_boxes(heatmap: Heatmap) -> np.ndarray:
    """Return generous boxes, whose masks may be the wholes that the other masks are parts of."""
    values = resize_grid(heatmap.values, BOX_GRID)
    from_heatmap = _rank_pieces(scale_to_peak(values) >= WIDE_BOX_THRESHOLD, values)
    from_foreground = _rank_pieces(heatmap.find_foreground(BOX_GRID), values)
    from_core = _rank_pieces(heatmap.find_foreground(BOX_GRID, CORE_DEPTH), values)
    return np.array([*from_heatmap[:1], *from_foreground[:MAX_FOREGROUND_BOXES], *from_core[:1]])


def _rank_pieces(mask: np.ndarray, values: np.ndarray) -> list[Box]:
    """Return the boxes of a mask's connected pieces, that with the highest value first."""
    pieces = split_into_pieces(mask)
    return sorted(pieces, key=lambda box: -values[pieces[box]].max())
