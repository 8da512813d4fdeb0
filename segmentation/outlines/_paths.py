"""Outlines as SVG paths in a 1000 x 1000 view box over the image, which a browser draws directly.

A path has only closed rings of straight lines, and a ring inside another is a hole.
"""

import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from segmentation.outlines._boxes import Box, box_to_cells, box_to_ring

VIEW_BOX_SIDE = 1000
# Rings are drawn on at least this many pixels a side. Pillow fills a polygon's border too, which
# then matters little.
MIN_CANVAS_SIDE = 1000
# A cell belongs to the mask if its coverage, from 0 to 255, is above this.
MIN_COVERAGE = 150


def rings_to_path(rings: Iterable[np.ndarray]) -> str:
    """Return the path of some rings.

    >>> rings_to_path([np.array([[0, 0], [0.5, 0], [1 / 3, 1]])])
    'M0 0 500 0 333.33 1000Z'
    """
    subpaths = []
    for ring in rings:
        coordinates = (VIEW_BOX_SIDE * ring).round(2).ravel().tolist()
        subpaths.append("M" + " ".join(f"{value:g}" for value in coordinates) + "Z")
    return "".join(subpaths)


def path_to_rings(path: str, box: Box) -> list[np.ndarray]:
    """Return a path's rings, or the ring of `box` if the path is empty."""
    rings = [
        np.array(subpath[1:].split(), float).reshape(-1, 2) / VIEW_BOX_SIDE
        for subpath in path.split("Z")[:-1]
    ]
    return rings or [box_to_ring(box)]


def rasterize_path(path: str, box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """Return a mask of the cells that lie mostly within a path, or those of `box` if none does.

    >>> square_with_hole = "M0 0 1000 0 1000 1000 0 1000ZM250 0 500 0 500 500 250 500Z"
    >>> rasterize_path(square_with_hole, (0, 0, 1, 1), (2, 4))
    array([[ True, False,  True,  True],
           [ True,  True,  True,  True]])
    """
    mask = rasterize_rings(path_to_rings(path, box), shape)
    if not mask.any():
        mask[box_to_cells(shape, box)] = True
    return mask


def rasterize_rings(rings: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """Return a mask of the cells that lie mostly within some rings, which may pass the edge."""
    supersampling = math.ceil(MIN_CANVAS_SIDE / max(shape))
    canvas_size = (supersampling * shape[1], supersampling * shape[0])
    inside = np.zeros(canvas_size[::-1], bool)
    for ring in rings:
        canvas = Image.new("1", canvas_size)
        ImageDraw.Draw(canvas).polygon((ring * canvas_size).ravel().tolist(), 1)
        inside ^= np.asarray(canvas)  # a ring inside another is a hole
    coverage = np.asarray(Image.fromarray(inside).convert("L").reduce(supersampling))
    return coverage > MIN_COVERAGE
