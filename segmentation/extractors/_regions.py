"""What an extractor is, what it returns, and the clustering that all of them use."""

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
REGIONS_PER_IMAGE = 24


@dataclass(frozen=True)
class Vectors:
    """One descriptor of one image.

    Attributes
    ----------
    regions : ndarray of shape (regions, width)
        A vector for each region.
    whole : ndarray of shape (width,), optional
        A vector for the whole image, unless the mean of the regions' will do.
    """

    regions: np.ndarray
    whole: np.ndarray | None = None


@dataclass(frozen=True)
class Regions:
    """An image, segmented into regions that are unions of superpixels.

    Attributes
    ----------
    image : Image
        The upright image.
    superpixels : Superpixels
        Its superpixels.
    superpixel_regions : ndarray of shape (superpixels,)
        The region of each superpixel, numbered from 0 without gaps.
    network_vectors : Vectors, optional
        What the extractor's network computed for the regions, if it has a network.
    """

    image: Image.Image
    superpixels: Superpixels
    superpixel_regions: np.ndarray
    network_vectors: Vectors | None = None

    @cached_property
    def labels(self) -> np.ndarray:
        """The region of each pixel of the reduced image."""
        return np.asarray(self.superpixel_regions[self.superpixels.labels], np.uint8)


@dataclass(frozen=True)
class StoredRegions:
    """What a collection stores of an image's regions, from which a descriptor can be added later.

    `image` is the thumbnail, `labels` is `Regions.labels`, and `tiles` is `Extractor.tiles`.
    """

    image: Image.Image
    labels: np.ndarray
    tiles: int


@dataclass(frozen=True)
class Extractor:
    """A way to segment images into regions.

    Attributes
    ----------
    name : str
        Its name in the API, on the command line and in a collection.
    version : int
        Raise it when the regions change, so that collections are indexed again.
    title : str
        What the app shows for it.
    segment : callable
        Takes some images and an `Inference`, and returns each image's regions.
    model : ModelFiles, optional
        The network that it needs.
    thumbnail_side : int
        The longer side of the stored thumbnail, from which later descriptors are computed.
    tiles : int
        Those descriptors also see the thumbnail as this many by this many tiles.
    """

    name: str
    version: int
    title: str
    segment: Callable[[Sequence[Image.Image], Inference], list[Regions]]
    model: ModelFiles | None = None
    thumbnail_side: int = 360
    tiles: int = 1


def cluster_points(points: np.ndarray, n_clusters: int = REGIONS_PER_IMAGE) -> np.ndarray:
    """Return the cluster of each row, numbered from 0, by Ward's method."""
    if len(points) <= n_clusters:
        return np.arange(len(points))
    products = points @ points.T  # ten times as fast as scipy's pairwise distances
    squared_norms = products.diagonal()
    squared_distances = squared_norms[:, None] + squared_norms - 2 * products
    distances = np.sqrt(squareform(squared_distances, checks=False).clip(0))
    return np.asarray(fcluster(linkage(distances, "ward"), n_clusters, "maxclust") - 1)
