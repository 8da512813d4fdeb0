"""Near-duplicates: one photo saved twice, cropped or mirrored, or frames of one burst."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lcbir._storage.store import Store
from segmentation.extractors.descriptors import CONTENT
from segmentation.media import decode
from segmentation.vectors import normalize

# Two photos are alike if their pixels at this size, or else their content, have such a cosine.
# With a little less, distinct aerial views of one kind of place chain into one group.
SIDE, PIXELS_COSINE, CONTENT_COSINE = 24, 0.95, 0.93
BLOCK = 1024


def group_near_duplicates(store: Store, numbers: Sequence[int]) -> list[list[int]]:
    """Group images with those that they are alike to, keeping their order."""
    links = _links(np.array([_pixels(store.images.thumbnail(n)) for n in numbers]), PIXELS_COSINE)
    if CONTENT.name in (edition := store.feature_versions.current()).descriptors:
        read = (store.descriptors.read(edition, CONTENT.name, [number]) for number in numbers)
        links += _links(np.array([one.whole for (one,) in read]), CONTENT_COSINE)
    groups = defaultdict(list)
    for number, group in zip(numbers, connected_components(links)[1], strict=True):
        groups[group].append(number)
    return list(groups.values())


def _pixels(thumbnail: bytes) -> np.ndarray:
    image = decode(thumbnail, 4 * SIDE).image.resize((SIDE, SIDE), Image.Resampling.BOX)
    pixels = np.asarray(image, np.float32)
    return np.asarray(pixels - pixels.mean(axis=(0, 1))).ravel()


def _links(vectors: np.ndarray, cosine: float) -> sparse.csr_array:
    rows, starts = normalize(vectors), range(0, len(vectors), BLOCK)
    return sparse.vstack([sparse.csr_array(rows[i : i + BLOCK] @ rows.T > cosine) for i in starts])
