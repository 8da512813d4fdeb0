"""The words descriptor: a vector for each region that can be compared with any text's."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from PIL import Image

from segmentation.extractors._regions import StoredRegions, Vectors
from segmentation.extractors.descriptors._descriptor import Descriptor
from segmentation.models import SIGLIP, Inference


def _extract(images: Sequence[StoredRegions], inference: Inference) -> list[Vectors]:
    """Return each image's vectors. All the views of all the images run as one batch."""
    siglip = inference.load_siglip()
    views_by_image = [_make_views(image) for image in images]
    pooled, values = siglip.compute_values([view for views in views_by_image for view in views])
    descriptors = []
    start = 0
    for image, views in zip(images, views_by_image, strict=True):
        region_values = _pool_regions(image, values[start : start + len(views)])
        vectors = siglip.project(np.vstack([pooled[start], region_values]))
        descriptors.append(Vectors(regions=vectors[1:], whole=vectors[0]))
        start += len(views)
    return descriptors


def _make_views(stored: StoredRegions) -> list[Image.Image]:
    """Return the whole image, and then its tiles row by row if it has several."""
    if stored.tiles == 1:
        return [stored.image]
    tile_side = max(stored.image.size)
    side = tile_side * stored.tiles
    square = stored.image.resize((side, side))
    corners = product(range(0, side, tile_side), repeat=2)
    return [stored.image, *(square.crop((x, y, x + tile_side, y + tile_side)) for y, x in corners)]


def _pool_regions(stored: StoredRegions, view_values: np.ndarray) -> np.ndarray:
    """Return each region's mean value, given (views, rows, columns, width) values of its image."""
    from_whole = average_over_regions(stored.labels, view_values[0])
    if stored.tiles == 1:
        return from_whole
    # The tiles see the detail, and the whole view sees what that is a part of.
    tile_rows = view_values[1:].reshape(stored.tiles, -1, *view_values.shape[1:])
    mosaic = np.vstack([np.hstack(row) for row in tile_rows])
    return np.asarray((from_whole + average_over_regions(stored.labels, mosaic)) / 2)


def average_over_regions(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Average a grid of (rows, columns, width) values over each region, by its share of each cell.

    >>> average_over_regions(np.array([[0, 1, 1, 1]]), np.array([[[3.0], [6.0]]])).tolist()
    [[3.0], [5.0]]
    """
    rows, columns, _ = values.shape
    # The cell that each pixel's centre lies in.
    cell_y, cell_x = (
        (2 * np.arange(n_pixels) + 1) * n_cells // (2 * n_pixels)
        for n_pixels, n_cells in zip(labels.shape, (rows, columns), strict=True)
    )
    counts = np.zeros((int(labels.max()) + 1, rows, columns), np.float32)
    np.add.at(counts, (labels, cell_y[:, None], cell_x), 1)
    return np.asarray(np.tensordot(counts, values) / counts.sum(axis=(1, 2))[:, None])


WORDS = Descriptor(
    name="words",
    version=1,
    title="Words",
    extract=_extract,
    dimensions=320,
    learned=True,
    coarse=True,
    model=SIGLIP,
)
