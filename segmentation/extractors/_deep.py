"""The two extractors: both cut an image into about 24 regions and describe each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, squareform
from scipy.special import softmax

from segmentation.extractors._superpixels import Superpixels, coordinates, means, renumber
from segmentation.extractors.descriptors import _appearance
from segmentation.models._dinov2 import Network

# Twelve regions lose small objects; 32 or 48 retrieve no better than 24.
REGIONS = 24
# A patch's vote on a superpixel falls by 1/e at this squared distance, in patches, and at this
# difference in CIELAB. So an outline moves to a clear edge, but by about one patch at most.
SNAP_REACH, SNAP_COLOUR = 0.6, 10.0


@dataclass(frozen=True)
class Regions:
    """The regions of one image.

    `labels` spans the upright image and gives each pixel's region. `appearance` and `content` have
    one row per region, and `whole` is the network's vector for the image. Classic regions have no
    columns of `content`, and their `whole` is the appearance of the image as one region.
    """

    labels: np.ndarray
    appearance: np.ndarray
    content: np.ndarray
    whole: np.ndarray


def classic_regions(images: Sequence[Image.Image]) -> list[Regions]:
    """Group superpixels by colour, texture and position."""
    return [_classic(Superpixels.of(image)) for image in images]


def deep_regions(images: Sequence[Image.Image], network: Network) -> list[Regions]:
    """Group the network's patches by content, and snap the outlines to superpixels."""
    return [
        _deep(Superpixels.of(image), whole, patches)
        for image, (whole, patches) in zip(images, network.embed(images), strict=True)
    ]


def _classic(pieces: Superpixels) -> Regions:
    counts = _appearance.histograms(pieces)
    colour = means(pieces.labels, pieces.lab) / (60, 30, 30)  # shading changes lightness most
    position = pieces.centres() * pieces.labels.shape / max(pieces.labels.shape)
    region_of = _ward(np.hstack([colour, 0.5 * _appearance.roots(counts[1]), 2 * position]))
    appearance = _appearance.describe(pieces, counts, region_of)
    whole = _appearance.describe(pieces, counts, np.zeros_like(region_of))[0]
    return Regions(region_of[pieces.labels].astype(np.uint8), appearance, appearance[:, :0], whole)


def _deep(pieces: Superpixels, whole: np.ndarray, patches: np.ndarray) -> Regions:
    grid = patches.shape[:2]
    vectors = _unit(patches.reshape(-1, patches.shape[-1]))
    position = (coordinates(grid) * grid).reshape(-1, 2) / np.sqrt(len(vectors))
    cluster = _ward(np.hstack([vectors, 0.3 * position]))
    members = np.equal.outer(np.arange(cluster.max() + 1), cluster).astype(np.float32)
    content = _unit(members @ vectors)
    # Likeness places a border within a patch; membership keeps look-alike regions apart.
    claims = content @ vectors.T + 0.3 * members
    kept, region_of = renumber(_snap(claims.reshape(-1, *grid), pieces))
    appearance = _appearance.describe(pieces, _appearance.histograms(pieces), region_of)
    return Regions(region_of[pieces.labels].astype(np.uint8), appearance, content[kept], whole)


def _snap(claims: np.ndarray, pieces: Superpixels) -> np.ndarray:
    """Give each superpixel to the region claimed most by the nearby patches of its own colour."""
    grid = claims.shape[1:]
    patch_colours = np.dstack(
        [
            np.asarray(Image.fromarray(channel).resize(grid[::-1], Image.Resampling.BOX))
            for channel in np.moveaxis(pieces.lab, -1, 0)
        ]
    )
    near = cdist(pieces.centres() * grid, (coordinates(grid) * grid).reshape(-1, 2), "sqeuclidean")
    alike = cdist(means(pieces.labels, pieces.lab), patch_colours.reshape(-1, 3))
    votes = softmax(-near / SNAP_REACH - alike / SNAP_COLOUR, axis=1)
    strength = claims.reshape(len(claims), -1) @ votes.T
    region_of = strength.argmax(axis=0)
    # A small object may win no superpixel, and must not be lost.
    for region in np.setdiff1d(np.arange(len(claims)), region_of):
        region_of[strength[region].argmax()] = region
    return np.asarray(region_of)


def _ward(points: np.ndarray) -> np.ndarray:
    if len(points) <= REGIONS:
        return np.arange(len(points))
    products = points @ points.T  # ten times as fast as scipy's pairwise distances
    squares = products.diagonal()
    squared = squareform(squares[:, None] + squares - 2 * products, checks=False)
    return np.asarray(fcluster(linkage(np.sqrt(squared.clip(0)), "ward"), REGIONS, "maxclust") - 1)


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True))
