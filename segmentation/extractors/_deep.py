"""The deep extractors: DINOv2's patches grouped by content, with outlines snapped to edges."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image
from scipy.spatial.distance import cdist
from scipy.special import softmax

from segmentation.extractors._regions import REGIONS, Extractor, Regions, Vectors, cluster
from segmentation.extractors._superpixels import Superpixels, coordinates, means, renumber
from segmentation.models import DINOV2, Inference
from segmentation.vectors import normalize

# A patch's vote on a superpixel falls by 1/e at this squared distance, in patches, and at this
# difference in CIELAB. So an outline moves to a clear edge, but by about one patch at most.
SNAP_REACH, SNAP_COLOUR = 0.6, 10.0


def _cut(
    images: Sequence[Image.Image], inference: Inference, patches: int, regions: int
) -> list[Regions]:
    seen = inference.dinov2().embed(images, patches)
    return [_regions(image, *one, regions) for image, one in zip(images, seen, strict=True)]


def _regions(image: Image.Image, whole: np.ndarray, patches: np.ndarray, count: int) -> Regions:
    pieces, grid = Superpixels.of(image), patches.shape[:2]
    vectors = normalize(patches.reshape(-1, patches.shape[-1]))
    position = (coordinates(grid) * grid).reshape(-1, 2) / np.sqrt(len(vectors))
    group = cluster(np.hstack([vectors, 0.3 * position]), count)
    members = np.equal.outer(np.arange(group.max() + 1), group).astype(np.float32)
    content = normalize(members @ vectors)
    # Likeness places a border within a patch; membership keeps look-alike regions apart.
    claims = content @ vectors.T + 0.3 * members
    kept, region_of = renumber(_snap(claims.reshape(-1, *grid), pieces))
    return Regions(image, pieces, region_of, Vectors(content[kept], whole))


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


DEEP = Extractor(
    "deep",
    1,
    "Deep: knows what things are; downloads an 88 MB model once",
    partial(_cut, patches=256, regions=REGIONS),
    DINOV2,
)
FINE = Extractor(
    "fine",
    1,
    "Fine: as deep, and better at small things; two to four times the time, and twice the disk",
    partial(_cut, patches=576, regions=2 * REGIONS),
    DINOV2,
    side=448,
    tiles=2,
)
