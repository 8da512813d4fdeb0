"""Which of SAM's masks are the objects.

A search likes the most telling part best: a fish's tail, or a windmill's sails. So the parts are
chosen first, by their worth, and then each gives way to any mask that is its whole.
"""

import numpy as np

from lcbir._objects.heatmap import Heatmap, peaked
from segmentation.outlines import resize_grid, split_touching_objects

# Beside its score, a mask is worth SAM's opinion of it, its share of the heat above HOT, its mean
# heat, and its agreement: the logarithm of how many masks are the SAME, as a clear object's are.
QUALITY, COVER, WARMTH, AGREEMENT = 0.5, 0.3, 0.5, 0.06
HOT, SAME = 0.6, 0.8
# It is worth this much more if it is all figure. And since a photo's subject lends heat to its
# ground, there it loses up to 1 as its share of figure falls through this range.
FIGURE, LITTLE = 0.2, (0.15, 0.45)
# It loses 1 too if it is a mere speckle, with less than this sharpness.
SPECKLE = 0.15
# A further part has at least this share of the first one's score, and nearly its worth.
SCORE_SHARE, WORTH_MARGIN = 0.85, 0.3
# Two masks are of one object if they share this much of the smaller. One of fewer cells is a speck.
SHARED, SPECK = 0.5, 4
# A mask is the more whole the more of the subject it covers, the sharper its border is, the more
# it keeps to the figure, the more masks agree with it, and the less it lies along the photo's edge.
SHARPNESS, IN_FIGURE, AGREED, ALONG_EDGE = 0.7, 1.5, 0.15, 0.5
# A part's whole holds this much of it, and is this much larger. It is this much more whole, or
# half as much if the thing is the photo's subject.
HELD, LARGER, MORE_WHOLE = 0.6, 1.15, 0.2
BODY_SHARE = 0.6


class MaskSelection:
    """A choice among `fields` of logits. Those that are `wide` can be wholes, but not parts."""

    def __init__(
        self, fields: np.ndarray, quality: np.ndarray, wide: np.ndarray, heat: Heatmap
    ) -> None:
        self._fields, self._wide, self._heat, masks = fields, wide, heat, fields > 0
        self._flat = masks.reshape(len(masks), -1).astype(np.float32)
        self._areas, self._shared = self._flat.sum(axis=1), self._flat @ self._flat.T
        unions = self._areas[:, None] + self._areas - self._shared
        self._agreement = np.log((self._shared > SAME * unions).sum(axis=1))
        self._figure = heat.figure(masks.shape[1:]).ravel()
        self._inside = self._flat @ self._figure
        self._sharpness = (fields > 1).sum(axis=(1, 2)) / (fields > -1).sum(axis=(1, 2))
        self._scores = heat.scores(masks)
        self._worths = self._scores + QUALITY * quality + self._support()
        self._wholeness = self._how_whole()

    def objects(self) -> list[tuple[np.ndarray, float]]:
        """Return each object's field and its share of the first one's worth, the best first."""
        first, *rest = (i for i in np.argsort(-self._worths) if not self._wide[i])
        good = self._scores >= SCORE_SHARE * self._scores[first]
        good &= self._worths >= self._worths[first] - WORTH_MARGIN
        parts = self._apart([first, *(i for i in rest if good[i])])
        wholes, shares = list(map(self._whole, parts)), peaked(self._worths[parts]).tolist()
        return [
            (one, shares[wholes.index(i)]) for i in self._apart(wholes) for one in self._each(i)
        ]

    def _each(self, whole: int) -> list[np.ndarray]:
        """A wide box takes in a whole shoal, whose bodies all score about alike."""
        field = self._fields[whole]
        found = split_touching_objects(field) if self._wide[whole] else []
        if len(found) > 1 and self._heat.scores(np.array(found) > 0).min() >= BODY_SHARE:
            return found
        return [field]

    def _support(self) -> np.ndarray:
        cells = resize_grid(self._heat.map, self._fields.shape[1:]).ravel()
        in_figure = self._inside / self._areas
        return np.asarray(
            COVER * peaked(self._flat @ (cells - HOT).clip(0))
            + WARMTH * (self._flat @ cells) / self._areas
            + AGREEMENT * self._agreement
            + FIGURE * in_figure
            - self._heat.subject * np.interp(in_figure, LITTLE, (1, 0))
            - (self._sharpness < SPECKLE)
        )

    def _how_whole(self) -> np.ndarray:
        fields, figure, inside = self._fields, self._figure, self._inside
        edges = fields[:, 0], fields[:, -1], fields[..., 0], fields[..., -1]
        return np.asarray(
            self._heat.subject * inside / max(figure.sum(), 1)
            + SHARPNESS * self._sharpness
            + IN_FIGURE * inside / self._areas
            + AGREED * self._agreement
            - ALONG_EDGE * sum((edge > 0).mean(axis=1) for edge in edges)
        )

    def _whole(self, part: int) -> int:
        area = self._areas[part]
        holds = (self._shared[part] > HELD * area) & (self._areas > LARGER * area)
        gains = holds * (self._wholeness - self._wholeness[part])
        enough = gains.max() > MORE_WHOLE * (1 - self._heat.subject / 2)
        return int(gains.argmax()) if enough else part

    def _apart(self, masks: list[int]) -> list[int]:
        """Leave out each mask that is of the same object as one before it."""
        kept: list[int] = []
        for i in masks:
            if (self._shared[i, kept] < SHARED * self._areas[kept].clip(max=self._areas[i])).all():
                kept.append(i)
        return kept


def select_masks(
    fields: np.ndarray, quality: np.ndarray, heat: Heatmap, wide: int = 0
) -> list[tuple[np.ndarray, float]]:
    """Return the objects among some fields, of which the last so many are `wide`."""
    sound = (fields > 0).sum(axis=(1, 2)) >= SPECK
    last = np.arange(len(fields)) >= len(fields) - wide
    if not (sound & ~last).any():
        return []
    return MaskSelection(fields[sound], quality[sound], last[sound], heat).objects()
