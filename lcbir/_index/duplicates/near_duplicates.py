"""Near-duplicates: one photo saved twice, cropped or mirrored, or frames taken seconds apart.

All the frames of one clip count as such too.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lcbir._core.types import Photo
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import CONTENT
from segmentation.media import decode, has_time
from segmentation.vectors import normalize

# Two photos' pixels are compared at this width and height.
SIDE = 24
# Two photos are near-duplicates if either of these cosines is exceeded. With a little less,
# distinct aerial views of one kind of place chain into one group.
PIXELS_COSINE = 0.95
CONTENT_COSINE = 0.93
# This many images are compared with all the others at a time, which bounds the memory.
BLOCK_IMAGES = 1024
# Photos of one folder that were taken within this many seconds are frames of one event.
EVENT_SECONDS = 30


def group_near_duplicates(store: Store, numbers: Sequence[int]) -> list[list[int]]:
    """Return the images in groups that chains of near-duplicates connect, keeping their order."""
    pixels = np.array(
        [_compute_pixel_vector(store.images.read_thumbnail(number)) for number in numbers]
    )
    photos = store.images.read_photos(numbers)
    links = _link_similar(pixels, PIXELS_COSINE) + _link_by_time(photos) + _link_by_clip(photos)

    feature_version = store.feature_versions.read_current()
    if CONTENT.name in feature_version.descriptors:
        wholes = []
        for number in numbers:  # one at a time, as each comes with all its regions
            (image,) = store.descriptors.read(feature_version, CONTENT.name, [number])
            wholes.append(image.whole)
        links += _link_similar(np.array(wholes), CONTENT_COSINE)

    _, components = connected_components(links)
    groups = defaultdict(list)
    for number, component in zip(numbers, components, strict=True):
        groups[component].append(number)
    return list(groups.values())


def _link_by_time(photos: Sequence[Photo]) -> sparse.csr_array:
    """Return the adjacency matrix that links each photo to the next of its event."""
    frames = sorted(
        (location.label.rpartition("/")[0], photo.taken, position)
        for position, photo in enumerate(photos)
        for location in photo.locations
        if photo.taken and has_time(photo.taken)
    )
    links = sparse.lil_array((len(photos), len(photos)), dtype=bool)
    for (folder, taken, position), (next_folder, next_taken, next_position) in pairwise(frames):
        if folder == next_folder and (next_taken - taken).total_seconds() <= EVENT_SECONDS:
            links[position, next_position] = True
    return sparse.csr_array(links)


def _link_by_clip(photos: Sequence[Photo]) -> sparse.csr_array:
    """Return the adjacency matrix that links each frame to the first of its clip."""
    links = sparse.lil_array((len(photos), len(photos)), dtype=bool)
    firsts: dict[str, int] = {}
    for position, photo in enumerate(photos):
        if photo.frame:
            links[position, firsts.setdefault(photo.frame.clip_id, position)] = True
    return sparse.csr_array(links)


def _compute_pixel_vector(thumbnail: bytes) -> np.ndarray:
    """Return the pixels of a small copy, less its mean colour, as one vector."""
    image = decode(thumbnail, 4 * SIDE).image.resize((SIDE, SIDE), Image.Resampling.BOX)
    pixels = np.asarray(image, np.float32)
    return np.asarray(pixels - pixels.mean(axis=(0, 1))).ravel()


def _link_similar(vectors: np.ndarray, min_cosine: float) -> sparse.csr_array:
    """Return the adjacency matrix of the vectors whose cosine is above `min_cosine`."""
    rows = normalize(vectors)
    blocks = [
        sparse.csr_array(rows[start : start + BLOCK_IMAGES] @ rows.T > min_cosine)
        for start in range(0, len(rows), BLOCK_IMAGES)
    ]
    return sparse.vstack(blocks)
