"""Scoring any part of a photo as a search would score a region."""

import numpy as np
from scipy.special import softmax
from skimage.filters import threshold_otsu

from lcbir._index.index import Index
from segmentation.models import ImageEmbeddings
from segmentation.outlines import compute_cell_coverage, resize_grid
from segmentation.vectors import normalize

# A patch's score is smoothed over similar patches, by a softmax of cosines at this temperature.
PATCH_TEMPERATURE = 0.06
# A patch borrows from the regions that it is like, by a softmax of cosines at this temperature.
REGION_TEMPERATURE = 0.05
# In that softmax, the region that it lies in has this added to its logit.
CONTAINING_REGION_BONUS = 2.0
# The regions' scores are coarser than the patches', but steadier. They count this much.
REGION_SCORE_WEIGHT = 0.5
# A patch is background as far as it is like its nearest so many patches along the photo's edge.
N_EDGE_NEIGHBOURS = 8
# `subject_weight` rises from 0 to 1 between these correlations of the heatmap with each patch's
# similarity to the whole photo.
SUBJECT_CORRELATIONS = 0.3, 0.7
# Scores are scaled by their best, but by no less than this, since that may be 0 or negative.
MIN_PEAK = 0.01


class Heatmap:
    """How much each patch of a photo looks like what a search wants.

    Only content is known for each patch. It borrows its words, or its appearance, from the regions
    that it is like, which is nearly as good as another network's pass.

    Attributes
    ----------
    values : ndarray of shape (rows, columns)
        Each patch's score, the best being 1.
    subject_weight : float
        From 0 to 1, how far the thing is what the photo is about.
    """

    def __init__(
        self, index: Index, direction: np.ndarray, number: int, embeddings: ImageEmbeddings
    ) -> None:
        whole, patch_grid = embeddings.get_patches()
        self._index = index
        self._direction = direction
        self._grid = patch_grid.shape[:2]
        self._patches = patch_grid.reshape(-1, patch_grid.shape[-1])
        (self._bag,) = index.get_bags([number])
        self._words = index.read_words(number) if index.projection.fusion else None
        self._region_weights = self._weigh_regions(index.read_region_map(number).labels)
        similarity = self._patches @ self._patches.T
        self.values = self._score_patches(similarity)
        self._edge_similarity = self._compare_with_edge(similarity)
        self.subject_weight = self._weigh_subject(whole)

    def find_foreground(self, shape: tuple[int, ...], depth: float = 0) -> np.ndarray:
        """Return the mask of what stands out from the background; nearer `depth` 1, its core."""
        similarity = self._edge_similarity
        threshold = (1 - depth) * threshold_otsu(similarity) + depth * similarity.min()
        return np.asarray(resize_grid(similarity.reshape(self._grid), shape) < threshold)

    def score_masks(self, masks: np.ndarray) -> np.ndarray:
        """Return each mask's score, the best being 1."""
        coverage = compute_cell_coverage(masks, self._grid)
        return scale_to_peak(self._score(coverage @ self._patches, coverage @ self._region_weights))

    def _weigh_regions(self, labels: np.ndarray) -> np.ndarray:
        """Return (patches, regions): how much each patch borrows from each region."""
        coverage = compute_cell_coverage(
            np.equal.outer(np.arange(len(self._bag)), labels), self._grid
        )
        logits = self._patches @ normalize(coverage @ self._patches).T / REGION_TEMPERATURE
        return np.asarray(softmax(logits + CONTAINING_REGION_BONUS * coverage.T, axis=1))

    def _score_patches(self, similarity: np.ndarray) -> np.ndarray:
        """Return the grid of the patches' own scores blended with their regions', both smoothed."""
        scores = [
            self._score(self._patches, self._region_weights),
            self._region_weights @ (self._bag @ self._direction),
        ]
        fine, coarse = (softmax(similarity / PATCH_TEMPERATURE, axis=1) @ np.transpose(scores)).T
        blended = scale_to_peak(fine) + REGION_SCORE_WEIGHT * scale_to_peak(coarse)
        return scale_to_peak(blended).reshape(self._grid)

    def _compare_with_edge(self, similarity: np.ndarray) -> np.ndarray:
        """Return each patch's mean cosine with the edge's patches that are most like it."""
        is_edge = np.ones(self._grid, bool)
        is_edge[1:-1, 1:-1] = False
        nearest = np.sort(similarity[:, is_edge.ravel()])[:, -N_EDGE_NEIGHBOURS:]
        return np.asarray(nearest.mean(axis=1))

    def _weigh_subject(self, whole: np.ndarray) -> float:
        maps = np.array([self.values.ravel(), self._patches @ whole])
        of_search, of_photo = normalize(maps - maps.mean(axis=1, keepdims=True))
        return float(np.interp(of_search @ of_photo, SUBJECT_CORRELATIONS, (0, 1)))

    def _score(self, content: np.ndarray, region_weights: np.ndarray) -> np.ndarray:
        """Score parts of the photo, given their content and what they borrow from each region."""
        if not self._index.descriptor.learned:
            return np.asarray(normalize(region_weights @ self._bag) @ self._direction)
        rows = normalize(content)
        if self._words is not None:
            rows = np.hstack([rows, normalize(region_weights @ normalize(self._words))])
        return np.asarray(self._index.projection.whiten(rows) @ self._direction)


def scale_to_peak(scores: np.ndarray) -> np.ndarray:
    """Scale scores so that the best is 1, keeping their order even if none is above 0.

    >>> scale_to_peak(np.array([0.125, 0.5])).tolist()
    [0.25, 1.0]
    >>> scale_to_peak(np.array([-0.025, -0.02])).round(2).tolist()
    [0.5, 1.0]
    """
    return np.asarray(1 + (scores - scores.max()) / max(scores.max(), MIN_PEAK))
