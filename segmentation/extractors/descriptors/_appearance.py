"""The appearance of a region: its colour, texture and shape."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from segmentation.extractors._histograms import colour_counts, roots
from segmentation.extractors._regions import Regions, Vectors
from segmentation.extractors._superpixels import coordinates, means
from segmentation.extractors.descriptors._descriptor import Descriptor
from segmentation.models import Inference


def _describe(images: Sequence[Regions], inference: Inference) -> list[Vectors]:
    return [Vectors(_appearance(regions)) for regions in images]


def _appearance(regions: Regions) -> np.ndarray:
    pieces, count = regions.pieces, len(regions.region_of)
    members = sparse.csr_matrix((np.ones(count), (regions.region_of, np.arange(count))))
    colour = roots(members @ colour_counts(pieces.lab, pieces.labels))
    texture = roots(members @ pieces.texture)
    return np.hstack([colour, 0.7 * texture, 0.15 * _shape(regions.labels)]).astype(np.float32)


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


APPEARANCE = Descriptor("appearance", 1, "Colour, texture, shape", _describe, dimensions=96)
