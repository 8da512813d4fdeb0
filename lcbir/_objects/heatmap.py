"""Scoring any part of a photo as a search would score a region."""

import numpy as np
from scipy.special import softmax
from skimage.filters import threshold_otsu

from lcbir._index.index import Index
from segmentation.models import ImageEmbeddings
from segmentation.outlines import cell_coverage, resize_grid
from segmentation.vectors import normalize

# A patch heeds another, or a region, e times as much for each step of this size in their cosine.
PATCH_STEP, REGION_STEP = 0.06, 0.05
# It heeds the region that it lies in more by the exponential of this.
OWN_REGION = 2.0
# The regions' scores are coarser than the patches', but steadier. They count this much.
REGIONS_WEIGHT = 0.5
# A patch is ground as far as it is like so many patches along the photo's edge.
EDGE_PATCHES = 8
# Between these correlations of the heat with what the photo is about, the thing is its subject.
ASIDE, SUBJECT = 0.3, 0.7


class Heatmap:
    """`map` has a cell for each patch, and a peak of 1. `subject`, from 0 to 1, says how far the
    thing is what the photo is about.

    Only content is known for each patch. It borrows its words, or its appearance, from the regions
    that it is like, which is nearly as good as another network's pass.
    """

    def __init__(
        self, index: Index, direction: np.ndarray, number: int, sight: ImageEmbeddings
    ) -> None:
        whole, patches = sight.get_patches()
        self._index, self._direction, self._grid = index, direction, patches.shape[:2]
        self._patches = own = patches.reshape(-1, patches.shape[-1])
        labels, (self._bag,) = index.read_region_map(number).labels, index.get_bags([number])
        self._words = index.read_words(number) if index.projection.fusion else None
        within = cell_coverage(np.equal.outer(np.arange(len(self._bag)), labels), self._grid)
        likeness = own @ normalize(within @ own).T / REGION_STEP
        self._borrows = softmax(likeness + OWN_REGION * within.T, axis=1)
        scores = [self._score(own, self._borrows), self._borrows @ (self._bag @ direction)]
        alike = own @ own.T
        fine, coarse = (softmax(alike / PATCH_STEP, axis=1) @ np.transpose(scores)).T
        self.map = peaked(peaked(fine) + REGIONS_WEIGHT * peaked(coarse)).reshape(self._grid)
        along = np.ones(self._grid, bool)
        along[1:-1, 1:-1] = False
        self._ground = np.sort(alike[:, along.ravel()])[:, -EDGE_PATCHES:].mean(axis=1)
        pair = np.array([self.map.ravel(), own @ whole])
        ours, its = normalize(pair - pair.mean(axis=1, keepdims=True))
        self.subject = float(np.interp(ours @ its, (ASIDE, SUBJECT), (0, 1)))

    def figure(self, shape: tuple[int, ...], depth: float = 0) -> np.ndarray:
        """Return the mask of what stands out from the ground; nearer `depth` 1, only its core."""
        level = (1 - depth) * threshold_otsu(self._ground) + depth * self._ground.min()
        return np.asarray(resize_grid(self._ground.reshape(self._grid), shape) < level)

    def scores(self, masks: np.ndarray) -> np.ndarray:
        """Return each mask's score, the best being 1."""
        weights = cell_coverage(masks, self._grid)
        return peaked(self._score(weights @ self._patches, weights @ self._borrows))

    def _score(self, content: np.ndarray, borrowed: np.ndarray) -> np.ndarray:
        if not self._index.descriptor.learned:
            return np.asarray(normalize(borrowed @ self._bag) @ self._direction)
        rows = normalize(content)
        if self._words is not None:
            rows = np.hstack([rows, normalize(borrowed @ normalize(self._words))])
        return np.asarray(self._index.projection.whiten(rows) @ self._direction)


def peaked(scores: np.ndarray) -> np.ndarray:
    """Scale scores so that the best is 1, keeping their order even if none is above 0.

    >>> peaked(np.array([0.125, 0.5])).tolist()
    [0.25, 1.0]
    >>> peaked(np.array([-0.025, -0.02])).round(2).tolist()
    [0.5, 1.0]
    """
    return np.asarray(1 + (scores - scores.max()) / max(scores.max(), 0.01))
