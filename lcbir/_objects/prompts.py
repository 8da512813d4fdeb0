"""What to ask SAM about a photo."""

import numpy as np

from lcbir._core.types import Box
from lcbir._objects.heatmap import Heatmap, peaked
from segmentation.outlines import resize_grid, split_into_pieces

# So many points are asked about where the heat is above the floor, at best this many patches apart.
POINTS, FLOOR, APART = 16, 0.55, 8.0
# So are the boxes of so many of the hottest pieces above this heat, for a thing of many parts.
BOXES, BOX_HEAT = 3, 0.72
# Wider boxes go round the best piece above this heat, and the best of the figure and its core.
WARM, FIGURE_BOXES, CORE = 0.45, 2, 0.35
FINE = 128, 128


def points(heat: np.ndarray) -> np.ndarray:
    """Return (x, y) of hot cells, each the hottest that is far from those before.

    >>> points(np.array([[1, 0.9, 0, 0, 0.8]]))[:, 0].tolist()
    [0.1, 0.9, 0.3]
    """
    cells, excess = np.argwhere(heat > FLOOR), heat[heat > FLOOR] - FLOOR
    room, chosen = np.full(len(cells), APART), []
    for _ in range(min(POINTS, len(cells))):
        chosen.append(cells[(excess * room).argmax()])
        room = np.minimum(room, np.hypot(*(cells - chosen[-1]).T))
    return np.asarray((np.array(chosen) + 0.5) / heat.shape)[:, ::-1]


def boxes(heat: Heatmap) -> np.ndarray:
    fine = resize_grid(heat.map, FINE)
    return np.array(_hottest(peaked(fine) >= BOX_HEAT, fine)[:BOXES])


def wide_boxes(heat: Heatmap) -> np.ndarray:
    fine = resize_grid(heat.map, FINE)
    figure, core = (_hottest(heat.figure(FINE, depth), fine) for depth in (0, CORE))
    return np.array([*_hottest(peaked(fine) >= WARM, fine)[:1], *figure[:FIGURE_BOXES], *core[:1]])


def _hottest(mask: np.ndarray, heat: np.ndarray) -> list[Box]:
    found = split_into_pieces(mask)
    return sorted(found, key=lambda box: -heat[found[box]].max())
