"""The deep extractors: DINOv2's patches clustered by content, with borders snapped to edges."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image
from scipy.spatial.distance import cdist
from scipy.special import softmax

from segmentation.extractors._regions import (
    REGIONS_PER_IMAGE,
    Extractor,
    Regions,
    Vectors,
    cluster_points,
)
from segmentation.extractors._superpixels import (
    Superpixels,
    average_by_label,
    compute_cell_centres,
    compute_superpixels,
    relabel_consecutively,
)
from segmentation.models import DINOV2, Inference, PatchEmbeddings
from segmentation.vectors import normalize

# In clustering, the weight of a patch's position beside its vector. More makes regions compact.
POSITION_WEIGHT = 0.3
# A patch's affinity to a region is their cosine, which places a border within a patch. Its own
# region gets this much more, which keeps regions that look alike apart.
MEMBERSHIP_BONUS = 0.3
# A patch's vote on a superpixel falls by 1/e at this squared distance, in patches. So a border
# moves by about one patch at most.
VOTE_DISTANCE_SCALE = 0.6
# It also falls by 1/e at this difference in CIELAB. So a border moves to a clear edge.
VOTE_COLOUR_SCALE = 10.0


def _segment_images(
    images: Sequence[Image.Image], inference: Inference, n_patches: int, n_regions: int
) -> list[Regions]:
    all_embeddings = inference.load_dinov2().embed(images, n_patches)
    return [
        _segment_image(image, embeddings, n_regions)
        for image, embeddings in zip(images, all_embeddings, strict=True)
    ]


def _segment_image(image: Image.Image, embeddings: PatchEmbeddings, n_regions: int) -> Regions:
    """Cluster an image's patches into regions, and draw those in superpixels."""
    grid = embeddings.patches.shape[:2]
    patches = normalize(embeddings.patches.reshape(-1, embeddings.patches.shape[-1]))
    positions = _locate_patches(grid) / np.sqrt(len(patches))
    clusters = cluster_points(np.hstack([patches, POSITION_WEIGHT * positions]), n_regions)
    membership = np.equal.outer(np.arange(clusters.max() + 1), clusters).astype(np.float32)
    centroids = normalize(membership @ patches)
    affinity = centroids @ patches.T + MEMBERSHIP_BONUS * membership

    superpixels = compute_superpixels(image)
    assignment = _assign_superpixels(affinity.reshape(-1, *grid), superpixels)
    used_clusters, superpixel_regions = relabel_consecutively(assignment)
    vectors = Vectors(centroids[used_clusters], embeddings.whole)
    return Regions(image, superpixels, superpixel_regions, vectors)


def _assign_superpixels(affinity: np.ndarray, superpixels: Superpixels) -> np.ndarray:
    """Return each superpixel's region, by a vote of the nearby patches of its own colour.

    `affinity` is (regions, rows, columns): how strongly each patch belongs to each region.
    """
    n_regions = len(affinity)
    grid = affinity.shape[1:]
    patch_colours = np.dstack(
        [
            np.asarray(Image.fromarray(channel).resize(grid[::-1], Image.Resampling.BOX))
            for channel in np.moveaxis(superpixels.lab, -1, 0)
        ]
    )
    colours = average_by_label(superpixels.labels, superpixels.lab)
    squared_distances = cdist(superpixels.centres * grid, _locate_patches(grid), "sqeuclidean")
    colour_differences = cdist(colours, patch_colours.reshape(-1, 3))
    vote_weights = softmax(
        -squared_distances / VOTE_DISTANCE_SCALE - colour_differences / VOTE_COLOUR_SCALE, axis=1
    )
    votes = affinity.reshape(n_regions, -1) @ vote_weights.T
    assignment = votes.argmax(axis=0)
    # A small object may win no superpixel, and must not be lost.
    for region in np.setdiff1d(np.arange(n_regions), assignment):
        assignment[votes[region].argmax()] = region
    return np.asarray(assignment)


def _locate_patches(grid: tuple[int, ...]) -> np.ndarray:
    """Return the (y, x) centre of each patch of a grid, in patches, row by row."""
    return np.asarray((compute_cell_centres(grid) * grid).reshape(-1, 2))


DEEP = Extractor(
    name="deep",
    version=1,
    title="Deep: knows what things are",
    segment=partial(_segment_images, n_patches=256, n_regions=REGIONS_PER_IMAGE),
    model=DINOV2,
)
FINE = Extractor(
    name="fine",
    version=1,
    title=(
        "Fine: as deep, and better at small things; two to four times the time, and twice the disk"
    ),
    segment=partial(_segment_images, n_patches=576, n_regions=2 * REGIONS_PER_IMAGE),
    model=DINOV2,
    thumbnail_side=448,
    tiles=2,
)
