"""What a region would be called: a vector that can be compared with any words."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from PIL import Image

from segmentation.extractors._regions import StoredRegions, Vectors
from segmentation.extractors.descriptors._descriptor import Descriptor
from segmentation.models import SIGLIP, Inference


def _describe(images: Sequence[StoredRegions], inference: Inference) -> list[Vectors]:
    network, views = inference.siglip(), [_views(one) for one in images]
    mixed, values = network.values([view for own in views for view in own])
    described, first = [], 0
    for one, own in zip(images, views, strict=True):
        pooled = region_means(one.labels, values[first])
        if one.tiles > 1:  # the tiles see the detail, and the whole view what it is a part of
            tiles = values[first + 1 : first + len(own)].reshape(one.tiles, -1, *values.shape[1:])
            pooled = (pooled + region_means(one.labels, np.vstack(list(map(np.hstack, tiles))))) / 2
        vectors = network.vectors(np.vstack([mixed[first], pooled]))
        described.append(Vectors(vectors[1:], vectors[0]))
        first += len(own)
    return described


def _views(one: StoredRegions) -> list[Image.Image]:
    """Return the whole image, and then its tiles row by row if it has several."""
    if one.tiles == 1:
        return [one.image]
    side = max(one.image.size)
    square, corners = one.image.resize((side * one.tiles,) * 2), range(0, side * one.tiles, side)
    tiles = [square.crop((x, y, x + side, y + side)) for y, x in product(corners, corners)]
    return [one.image, *tiles]


def region_means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Average a grid of (rows, columns, width) values over each region, by its share of each cell.

    >>> region_means(np.array([[0, 1, 1, 1]]), np.array([[[3.0], [6.0]]])).tolist()
    [[3.0], [5.0]]
    """
    rows, columns, _ = values.shape
    y, x = (
        (2 * np.arange(pixels) + 1) * cells // (2 * pixels)
        for pixels, cells in zip(labels.shape, (rows, columns), strict=True)
    )
    shares = np.zeros((int(labels.max()) + 1, rows, columns), np.float32)
    np.add.at(shares, (labels, y[:, None], x), 1)
    return np.asarray(np.tensordot(shares, values) / shares.sum(axis=(1, 2))[:, None])


WORDS = Descriptor(
    "words", 1, "Words", _describe, dimensions=320, learned=True, coarse=True, model=SIGLIP
)
