"""Selecting which of SAM's masks are the objects.

A search likes the most telling part best: a fish's tail, or a windmill's sails. So the parts are
chosen first, by their *merit*, and then each gives way to any mask that is its whole, by their
*completeness*.

A mask's *agreement* is the logarithm of how many masks are the same as it, as a clear object's
are. Its *sharpness* is its area at a logit of 1 over its area at -1.
"""

from typing import NamedTuple

import numpy as np

from lcbir._objects.heatmap import Heatmap, scale_to_peak
from segmentation.outlines import resize_grid, split_touching_objects

# A mask of fewer cells is a speck, and is left out.
MIN_MASK_CELLS = 4
# Two masks count as the same above this IoU.
SAME_MASK_IOU = 0.8
# Two masks are of one object if they share this much of the smaller.
SAME_OBJECT_OVERLAP = 0.5

# A mask's merit is its score plus these terms. This is the weight of SAM's own estimate of quality.
MERIT_QUALITY_WEIGHT = 0.5
# The weight of how much it covers of the heatmap's peaks.
MERIT_COVERAGE_WEIGHT = 0.3
# Those peaks are what lies above this.
PEAK_THRESHOLD = 0.6
# The weight of the heatmap's mean within it.
MERIT_HEATMAP_WEIGHT = 0.5
# The weight of its agreement.
MERIT_AGREEMENT_WEIGHT = 0.06
# The weight of the share of it that is foreground.
MERIT_FOREGROUND_WEIGHT = 0.2
# A photo's subject raises the heatmap of its background too. So in such a photo a mask loses up to
# 1 as its share of foreground falls through this range.
LOW_FOREGROUND_RANGE = 0.15, 0.45
# It loses 1 too if it is a mere speckle, with less than this sharpness.
MIN_SHARPNESS = 0.15

# A further part has at least this share of the first one's score.
MIN_SCORE_SHARE = 0.85
# Its merit is within this of the first one's.
MERIT_MARGIN = 0.3

# A mask's completeness is how much it covers of the photo's subject, plus these terms. This is the
# weight of its sharpness.
COMPLETENESS_SHARPNESS_WEIGHT = 0.7
# The weight of the share of it that is foreground.
COMPLETENESS_FOREGROUND_WEIGHT = 1.5
# The weight of its agreement.
COMPLETENESS_AGREEMENT_WEIGHT = 0.15
# It loses this much for each edge of the photo that it lies all along.
COMPLETENESS_EDGE_PENALTY = 0.5

# A part's whole contains more than this share of it.
MIN_CONTAINED_SHARE = 0.6
# The whole has more than this many times its area.
MIN_AREA_RATIO = 1.15
# The whole is this much more complete, or half as much if the thing is the photo's subject.
MIN_COMPLETENESS_GAIN = 0.2
# A wide mask is split into its bodies only if each has this share of the best body's score.
MIN_BODY_SCORE = 0.6


class SelectedMask(NamedTuple):
    """An object's mask logits, and its merit as a share of the best object's."""

    logits: np.ndarray
    relative_merit: float


def select_masks(
    logits: np.ndarray, quality: np.ndarray, heatmap: Heatmap, n_wide: int = 0
) -> list[SelectedMask]:
    """Return the objects among some masks, the best first.

    The last `n_wide` masks come from wide boxes. They can be wholes, but not parts.
    """
    is_large = (logits > 0).sum(axis=(1, 2)) >= MIN_MASK_CELLS
    is_wide = np.arange(len(logits)) >= len(logits) - n_wide
    if not (is_large & ~is_wide).any():
        return []
    return MaskSelection(logits[is_large], quality[is_large], is_wide[is_large], heatmap).select()


class MaskSelection:
    """The measurements of some masks of one photo, and the choice that follows from them."""

    def __init__(
        self, logits: np.ndarray, quality: np.ndarray, is_wide: np.ndarray, heatmap: Heatmap
    ) -> None:
        self._logits = logits
        self._is_wide = is_wide
        self._heatmap = heatmap
        masks = logits > 0
        self._flat_masks = masks.reshape(len(masks), -1).astype(np.float32)
        self._areas = self._flat_masks.sum(axis=1)
        self._intersections = self._flat_masks @ self._flat_masks.T
        unions = self._areas[:, None] + self._areas - self._intersections
        self._agreement = np.log((self._intersections > SAME_MASK_IOU * unions).sum(axis=1))
        self._foreground = heatmap.find_foreground(masks.shape[1:]).ravel()
        self._foreground_areas = self._flat_masks @ self._foreground
        self._sharpness = (logits > 1).sum(axis=(1, 2)) / (logits > -1).sum(axis=(1, 2))
        self._scores = heatmap.score_masks(masks)
        self._merits = self._scores + MERIT_QUALITY_WEIGHT * quality + self._compute_support()
        self._completeness = self._compute_completeness()

    def select(self) -> list[SelectedMask]:
        """Return the objects, the best first."""
        first, *others = (i for i in np.argsort(-self._merits) if not self._is_wide[i])
        is_good = self._scores >= MIN_SCORE_SHARE * self._scores[first]
        is_good &= self._merits >= self._merits[first] - MERIT_MARGIN
        parts = self._suppress_overlaps([first, *(i for i in others if is_good[i])])
        wholes = [self._find_whole(part) for part in parts]
        relative_merits = scale_to_peak(self._merits[parts]).tolist()
        return [
            SelectedMask(logits, relative_merits[wholes.index(whole)])
            for whole in self._suppress_overlaps(wholes)
            for logits in self._split_into_bodies(whole)
        ]

    def _compute_support(self) -> np.ndarray:
        """Return the terms of each mask's merit other than its score and its quality."""
        values = resize_grid(self._heatmap.values, self._logits.shape[1:]).ravel()
        peak_coverage = scale_to_peak(self._flat_masks @ (values - PEAK_THRESHOLD).clip(0))
        foreground_share = self._foreground_areas / self._areas
        background_penalty = np.interp(foreground_share, LOW_FOREGROUND_RANGE, (1, 0))
        return np.asarray(
            MERIT_COVERAGE_WEIGHT * peak_coverage
            + MERIT_HEATMAP_WEIGHT * (self._flat_masks @ values) / self._areas
            + MERIT_AGREEMENT_WEIGHT * self._agreement
            + MERIT_FOREGROUND_WEIGHT * foreground_share
            - self._heatmap.subject_weight * background_penalty
            - (self._sharpness < MIN_SHARPNESS)
        )

    def _compute_completeness(self) -> np.ndarray:
        logits = self._logits
        edges = logits[:, 0], logits[:, -1], logits[..., 0], logits[..., -1]
        return np.asarray(
            self._heatmap.subject_weight * self._foreground_areas / max(self._foreground.sum(), 1)
            + COMPLETENESS_SHARPNESS_WEIGHT * self._sharpness
            + COMPLETENESS_FOREGROUND_WEIGHT * self._foreground_areas / self._areas
            + COMPLETENESS_AGREEMENT_WEIGHT * self._agreement
            - COMPLETENESS_EDGE_PENALTY * sum((edge > 0).mean(axis=1) for edge in edges)
        )

    def _find_whole(self, part: int) -> int:
        """Return the mask that a part gives way to, or the part itself."""
        area = self._areas[part]
        contains_part = self._intersections[part] > MIN_CONTAINED_SHARE * area
        is_larger = self._areas > MIN_AREA_RATIO * area
        gains = (contains_part & is_larger) * (self._completeness - self._completeness[part])
        min_gain = MIN_COMPLETENESS_GAIN * (1 - self._heatmap.subject_weight / 2)
        return int(gains.argmax()) if gains.max() > min_gain else part

    def _suppress_overlaps(self, masks: list[int]) -> list[int]:
        """Leave out each mask that is of the same object as one before it."""
        distinct: list[int] = []
        for i in masks:
            smaller_areas = self._areas[distinct].clip(max=self._areas[i])
            if (self._intersections[i, distinct] < SAME_OBJECT_OVERLAP * smaller_areas).all():
                distinct.append(i)
        return distinct

    def _split_into_bodies(self, mask: int) -> list[np.ndarray]:
        """Return the logits of each object in a mask.

        A wide box takes in a whole shoal, whose bodies all score about alike.
        """
        logits = self._logits[mask]
        bodies = split_touching_objects(logits) if self._is_wide[mask] else []
        if len(bodies) < 2:
            return [logits]
        scores = self._heatmap.score_masks(np.array(bodies) > 0)
        return bodies if scores.min() >= MIN_BODY_SCORE else [logits]
