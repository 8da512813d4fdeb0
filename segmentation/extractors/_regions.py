"""What an extractor is, and what it makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from segmentation.extractors._superpixels import Superpixels
from segmentation.models import Inference, ModelFiles

# Twelve regions lose small objects; at 256 patches, 32 or 48 retrieve no better than 24.
REGIONS = 24


@dataclass(frozen=True)
class Vectors:
    """A row for each region, and a vector for the whole image unless the rows' mean will do."""

    regions: np.ndarray
    whole: np.ndarray | None = None


@dataclass(frozen=True)
class Regions:
    """An upright image cut up: `region_of` numbers each piece's region from 0, without gaps.

    `learned` is what the extractor's network saw in the regions, if it has one.
    """

    image: Image.Image
    pieces: Superpixels
    region_of: np.ndarray
    learned: Vectors | None = None

    @cached_property
    def labels(self) -> np.ndarray:
        """The region of each pixel of the reduced image."""
        return np.asarray(self.region_of[self.pieces.labels], np.uint8)


@dataclass(frozen=True)
class StoredRegions:
    """What a collection keeps of an image: its thumbnail, and `Regions.labels`."""

    image: Image.Image
    labels: np.ndarray
    tiles: int


@dataclass(frozen=True)
class Extractor:
    """`segment(images, inference)` finds each image's regions. Raise `version` when they change.

    Descriptors that come later see a thumbnail `side` pixels long, also as `tiles` x `tiles` parts.
    """

    name: str
    version: int
    title: str
    segment: Callable[[Sequence[Image.Image], Inference], list[Regions]]
    model: ModelFiles | None = None
    side: int = 360
    tiles: int = 1


def cluster(points: np.ndarray, regions: int = REGIONS) -> np.ndarray:
    """Number each point's region, by Ward's method."""
    if len(points) <= regions:
        return np.arange(len(points))
    products = points @ points.T  # ten times as fast as scipy's pairwise distances
    squares = products.diagonal()
    squared = squareform(squares[:, None] + squares - 2 * products, checks=False)
    return np.asarray(fcluster(linkage(np.sqrt(squared.clip(0)), "ward"), regions, "maxclust") - 1)
