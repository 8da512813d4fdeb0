"""Colour and texture histograms of the parts of a CIELAB image, counted in pixels."""

import numpy as np
from skimage.feature import local_binary_pattern
from skimage.filters import scharr_h, scharr_v

HUES, CHROMAS, LIGHTNESSES = 12, (0, 10, 30, 60), 4
PATTERNS, DIRECTIONS, CONTRASTS = 10, 6, (1.5, 3, 6, 12, 24)
# Below this change in lightness a pixel is flat, and its pattern would be compression noise.
FLAT = 1.5


def roots(counts: np.ndarray) -> np.ndarray:
    """Return rows whose dot products compare the histograms as distributions."""
    return np.asarray(np.sqrt(counts / counts.sum(axis=1, keepdims=True)))


def _count(
    labels: np.ndarray, bins: np.ndarray, size: int, weights: np.ndarray | None
) -> np.ndarray:
    cells = (labels * size + bins).ravel()
    flat = None if weights is None else weights.ravel()
    return np.bincount(cells, flat, (labels.max() + 1) * size).reshape(-1, size)


def colour_counts(lab: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Count greys by lightness, and colours by hue, chroma and lightness, sharing nearby hues."""
    light, a, b = np.moveaxis(lab, -1, 0)
    ring = np.digitize(np.hypot(a, b), CHROMAS) - 1
    hue = np.arctan2(b, a) / (2 * np.pi) * HUES
    lower, greys = np.floor(hue), 2 * LIGHTNESSES
    grey = np.clip(light * greys / 100, 0, greys - 1).astype(int)
    wheel = greys + (2 * (ring - 1) + (light > 50)) * HUES
    size = greys + 2 * (len(CHROMAS) - 1) * HUES
    counts = [
        _count(labels, np.where(ring, wheel + side.astype(int) % HUES, grey), size, share)
        for side, share in ((lower, 1 - hue + lower), (lower + 1, hue - lower))
    ]
    return np.asarray(counts[0] + counts[1]).clip(0)


def texture_counts(lab: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Count local binary patterns, edge strengths and edge directions."""
    light = lab[..., 0]
    down, across = scharr_h(light), scharr_v(light)
    strength = np.hypot(down, across)
    edge = strength > FLAT
    pattern = local_binary_pattern((2.55 * light).astype(np.uint8), 8, 1, "uniform").astype(int)
    direction = np.round(np.arctan2(down, across) / np.pi * DIRECTIONS).astype(int) % DIRECTIONS
    return np.hstack(
        [
            _count(labels, pattern, PATTERNS, edge),
            _count(labels, np.digitize(strength, CONTRASTS), len(CONTRASTS) + 1, None),
            _count(labels, direction, DIRECTIONS, edge),
        ]
    )
