"""Colour and texture histograms of the labelled parts of a CIELAB image, counted in pixels."""

import numpy as np
from skimage.feature import local_binary_pattern
from skimage.filters import scharr_h, scharr_v

# The lower bound of each ring of chroma. The first ring holds the greys.
CHROMA_BOUNDS = 0, 10, 30, 60
# The greys' bins, by lightness.
N_GREYS = 8
# Each other ring has this many bins of hue for its dark colours, and as many for its light ones.
N_HUES = 12
# The uniform local binary patterns of eight neighbours take this many values.
N_PATTERNS = 10
# The bins of an edge's direction, over half a turn.
N_DIRECTIONS = 6
# The bounds between the bins of the lightness gradient's magnitude.
GRADIENT_BOUNDS = 1.5, 3, 6, 12, 24
# Up to this gradient a pixel is flat, and its pattern would be compression noise.
MAX_FLAT_GRADIENT = 1.5


def to_hellinger(histograms: np.ndarray) -> np.ndarray:
    """Return the square roots of each row's shares, whose dot products compare distributions."""
    return np.asarray(np.sqrt(histograms / histograms.sum(axis=1, keepdims=True)))


def compute_colour_histograms(lab: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a row for each label: greys by lightness, then colours by chroma, lightness and hue.

    A coloured pixel is shared between the two nearest hues.
    """
    lightness, a, b = np.moveaxis(lab, -1, 0)
    ring = np.digitize(np.hypot(a, b), CHROMA_BOUNDS) - 1
    hue = np.arctan2(b, a) / (2 * np.pi) * N_HUES
    grey_bin = np.clip(lightness * N_GREYS / 100, 0, N_GREYS - 1).astype(int)
    first_hue_bin = N_GREYS + (2 * (ring - 1) + (lightness > 50)) * N_HUES
    n_bins = N_GREYS + 2 * (len(CHROMA_BOUNDS) - 1) * N_HUES

    def count_at(whole_hue: np.ndarray, share: np.ndarray) -> np.ndarray:
        bins = np.where(ring, first_hue_bin + whole_hue.astype(int) % N_HUES, grey_bin)
        return _count_by_label(labels, bins, n_bins, share)

    lower_hue = np.floor(hue)
    counts = count_at(lower_hue, 1 - hue + lower_hue) + count_at(lower_hue + 1, hue - lower_hue)
    return np.asarray(counts).clip(0)


def compute_texture_histograms(lab: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a row for each label: local binary patterns, gradient magnitudes, edge directions."""
    lightness = lab[..., 0]
    gradient_y = scharr_h(lightness)
    gradient_x = scharr_v(lightness)
    magnitude = np.hypot(gradient_y, gradient_x)
    is_edge = magnitude > MAX_FLAT_GRADIENT
    grey = (2.55 * lightness).astype(np.uint8)
    patterns = local_binary_pattern(grey, P=8, R=1, method="uniform").astype(int)
    half_turns = np.arctan2(gradient_y, gradient_x) / np.pi
    directions = np.round(half_turns * N_DIRECTIONS).astype(int) % N_DIRECTIONS
    magnitude_bins = np.digitize(magnitude, GRADIENT_BOUNDS)
    return np.hstack(
        [
            _count_by_label(labels, patterns, N_PATTERNS, is_edge),
            _count_by_label(labels, magnitude_bins, len(GRADIENT_BOUNDS) + 1),
            _count_by_label(labels, directions, N_DIRECTIONS, is_edge),
        ]
    )


def _count_by_label(
    labels: np.ndarray, bins: np.ndarray, n_bins: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return (labels, bins): the weighted count of each label's pixels in each bin."""
    indices = (labels * n_bins + bins).ravel()
    flat_weights = None if weights is None else weights.ravel()
    return np.bincount(indices, flat_weights, (labels.max() + 1) * n_bins).reshape(-1, n_bins)
