"""The appearance descriptor: a region's colour, texture and shape."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from segmentation.extractors._histograms import compute_colour_histograms, to_hellinger
from segmentation.extractors._regions import Regions, Vectors
from segmentation.extractors._superpixels import average_by_label, compute_cell_centres
from segmentation.extractors.descriptors._descriptor import Descriptor
from segmentation.models import Inference

# The weight of a region's texture histogram beside its colour histogram.
TEXTURE_WEIGHT = 0.7
# The weight of its shape, likewise.
SHAPE_WEIGHT = 0.15
# A pixel is a unit square and not a point, which adds this to a variance along either axis.
PIXEL_VARIANCE = 1 / 12


def _extract(images: Sequence[Regions], inference: Inference) -> list[Vectors]:
    return [Vectors(_compute_appearance(regions)) for regions in images]


def _compute_appearance(regions: Regions) -> np.ndarray:
    """Return a row for each region. Its histograms are the sums of its superpixels'."""
    superpixels = regions.superpixels
    n_superpixels = len(regions.superpixel_regions)
    membership = sparse.csr_matrix(
        (np.ones(n_superpixels), (regions.superpixel_regions, np.arange(n_superpixels)))
    )
    colour_histograms = compute_colour_histograms(superpixels.lab, superpixels.labels)
    colour = to_hellinger(membership @ colour_histograms)
    texture = to_hellinger(membership @ superpixels.texture_histograms)
    shape = _compute_shapes(regions.labels)
    return np.hstack([colour, TEXTURE_WEIGHT * texture, SHAPE_WEIGHT * shape]).astype(np.float32)


def _compute_shapes(labels: np.ndarray) -> np.ndarray:
    """Return each region's size, compactness, and its long axis's two components, from moments."""
    y, x = np.moveaxis(compute_cell_centres(labels.shape) * labels.shape, -1, 0)
    moments = average_by_label(labels, np.dstack([y, x, y * y, x * x, x * y]))
    mean_y, mean_x, mean_yy, mean_xx, mean_xy = moments.T
    variance_y = mean_yy - mean_y**2 + PIXEL_VARIANCE
    variance_x = mean_xx - mean_x**2 + PIXEL_VARIANCE
    covariance = mean_xy - mean_x * mean_y
    total_variance = variance_y + variance_x
    area = np.bincount(labels.ravel())
    size = np.sqrt(area / labels.size)
    compactness = area / (2 * np.pi * total_variance)  # 1 for a disc
    horizontal_elongation = (variance_x - variance_y) / total_variance
    diagonal_elongation = 2 * covariance / total_variance
    return np.transpose([size, compactness, horizontal_elongation, diagonal_elongation])


APPEARANCE = Descriptor(
    name="appearance",
    version=1,
    title="Colour, texture, shape",
    extract=_extract,
    dimensions=96,
)
