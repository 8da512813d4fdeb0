"""The appearance descriptor of a region: its colour, texture and shape."""

import numpy as np
from scipy import sparse
from skimage.feature import local_binary_pattern
from skimage.filters import scharr_h, scharr_v

from segmentation.extractors._superpixels import Superpixels, coordinates, means

HUES, CHROMAS, LIGHTNESSES = 12, (0, 10, 30, 60), 4
PATTERNS, DIRECTIONS, CONTRASTS = 10, 6, (1.5, 3, 6, 12, 24)
# Below this change in lightness a pixel is flat, and its pattern would be compression noise.
FLAT = 1.5


def histograms(pieces: Superpixels) -> tuple[np.ndarray, np.ndarray]:
    """Return each superpixel's colour and texture histograms, counted in pixels."""
    return _colour(pieces), _texture(pieces)


def describe(
    pieces: Superpixels, counts: tuple[np.ndarray, np.ndarray], region_of: np.ndarray
) -> np.ndarray:
    """Return one row for each region, given the region of each superpixel.

    Histograms enter by their square roots, so that dot products compare them as distributions.
    """
    members = sparse.csr_matrix((np.ones(len(region_of)), (region_of, np.arange(len(region_of)))))
    colour, texture = (roots(members @ histogram) for histogram in counts)
    shape = _shape(region_of[pieces.labels])
    return np.hstack([colour, 0.7 * texture, 0.15 * shape]).astype(np.float32)


def roots(counts: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(counts / counts.sum(axis=1, keepdims=True)))


def _count(
    labels: np.ndarray, bins: np.ndarray, size: int, weights: np.ndarray | None
) -> np.ndarray:
    cells = (labels * size + bins).ravel()
    flat = None if weights is None else weights.ravel()
    return np.bincount(cells, flat, (labels.max() + 1) * size).reshape(-1, size)


def _colour(pieces: Superpixels) -> np.ndarray:
    """Count greys by lightness, and colours by hue, chroma and lightness, sharing nearby hues."""
    light, a, b = np.moveaxis(pieces.lab, -1, 0)
    ring = np.digitize(np.hypot(a, b), CHROMAS) - 1
    hue = np.arctan2(b, a) / (2 * np.pi) * HUES
    lower, greys = np.floor(hue), 2 * LIGHTNESSES
    grey = np.clip(light * greys / 100, 0, greys - 1).astype(int)
    wheel = greys + (2 * (ring - 1) + (light > 50)) * HUES
    size = greys + 2 * (len(CHROMAS) - 1) * HUES
    counts = [
        _count(pieces.labels, np.where(ring, wheel + side.astype(int) % HUES, grey), size, share)
        for side, share in ((lower, 1 - hue + lower), (lower + 1, hue - lower))
    ]
    return np.asarray(counts[0] + counts[1]).clip(0)


def _texture(pieces: Superpixels) -> np.ndarray:
    """Count local binary patterns, edge strengths and edge directions."""
    light = pieces.lab[..., 0]
    down, across = scharr_h(light), scharr_v(light)
    strength = np.hypot(down, across)
    edge = strength > FLAT
    pattern = local_binary_pattern((2.55 * light).astype(np.uint8), 8, 1, "uniform").astype(int)
    direction = np.round(np.arctan2(down, across) / np.pi * DIRECTIONS).astype(int) % DIRECTIONS
    return np.hstack(
        [
            _count(pieces.labels, pattern, PATTERNS, edge),
            _count(pieces.labels, np.digitize(strength, CONTRASTS), len(CONTRASTS) + 1, None),
            _count(pieces.labels, direction, DIRECTIONS, edge),
        ]
    )


def _shape(labels: np.ndarray) -> np.ndarray:
    """Return size, compactness, and the two components of the long axis, from second moments."""
    y, x = np.moveaxis(coordinates(labels.shape) * labels.shape, -1, 0)
    my, mx, yy, xx, xy = means(labels, np.dstack([y, x, y * y, x * x, x * y])).T
    yy, xx, xy = yy - my**2 + 1 / 12, xx - mx**2 + 1 / 12, xy - mx * my
    area, spread = np.bincount(labels.ravel()), yy + xx
    compactness = area / (2 * np.pi * spread)  # 1 for a disc
    return np.transpose(
        [np.sqrt(area / labels.size), compactness, (xx - yy) / spread, 2 * xy / spread]
    )
