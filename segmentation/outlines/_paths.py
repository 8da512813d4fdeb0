"""Outlines as SVG paths in a 1000 x 1000 frame over the image, which a browser draws as they are.

A path has only closed rings of straight lines, and a ring inside another is a hole.
"""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from segmentation.outlines._boxes import Box, box_cells, corners

FRAME = 1000
# Pillow fills a polygon's border too, which matters little at this many pixels a side.
DRAWN_SIDE = 1000


def rings_to_path(rings: Iterable[np.ndarray]) -> str:
    """Write rings of (x, y) in fractions.

    >>> rings_to_path([np.array([[0, 0], [0.5, 0], [1 / 3, 1]])])
    'M0 0 500 0 333.33 1000Z'
    """
    numbers = ((FRAME * ring).round(2).ravel().tolist() for ring in rings)
    return "".join(f"M{' '.join(f'{value:g}' for value in ring)}Z" for ring in numbers)


def path_to_rings(path: str, box: Box) -> list[np.ndarray]:
    """Read a path's rings, or give the box's one if it has none."""
    rings = (np.array(ring[1:].split(), float).reshape(-1, 2) for ring in path.split("Z")[:-1])
    return [ring / FRAME for ring in rings] or [corners(box)]


def rasterize_path(path: str, box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """Return the cells that lie mostly within a path; its box's if that leaves none.

    >>> rasterize_path("M0 0 1000 0 1000 1000 0 1000ZM250 0 500 0 500 500 250 500Z", (0, 0, 1, 1), (2, 4))
    array([[ True, False,  True,  True],
           [ True,  True,  True,  True]])
    """
    if not (mask := rasterize_rings(path_to_rings(path, box), shape)).any():
        mask[box_cells(shape, box)] = True
    return mask


def rasterize_rings(rings: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Return the cells that lie mostly within some rings, which may pass the image's edge."""
    finer = -(-DRAWN_SIDE // max(shape))
    size = finer * shape[1], finer * shape[0]
    inside = np.zeros(size[::-1], bool)
    for ring in rings:
        ImageDraw.Draw(drawn := Image.new("1", size)).polygon((ring * size).ravel().tolist(), 1)
        inside ^= np.asarray(drawn)
    return np.asarray(Image.fromarray(inside).convert("L").reduce(finer)) > 150
