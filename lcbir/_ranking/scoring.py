"""Exact scores of a fitted model, on a scale that means the same in every search."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from lcbir._index.index import Index
from lcbir._ranking.methods import LinearModel

# This many images of the index's random sample show how an ordinary image scores.
CALIBRATION_IMAGES = 300
# This keeps scores in bounds where the relevant images are no better than ordinary ones.
MIN_SCORE_UNIT = 0.05

NO_IMAGES = np.empty(0, int)


@dataclass(frozen=True)
class TextCalibration:
    """The scale that a text query gives the scores.

    Attributes
    ----------
    floor : ndarray
        The images whose median score is 0.
    anchors : ndarray
        The images that show the text best.
    unit, threshold : float
        Where a score of 1 lies, and where the matches end, as multiples of the anchors' height
        above the floor.
    """

    floor: np.ndarray
    anchors: np.ndarray
    unit: float
    threshold: float


class Scorer:
    """Scores images, given by number, so that an ordinary one has 0 and a relevant one 1.

    Each image is scanned once, because a screen asks for the same scores for its order, its bursts
    and its count of matches. The images in `reordered` have traded their scores.
    """

    def __init__(
        self,
        index: Index,
        model: LinearModel,
        relevant: np.ndarray = NO_IMAGES,
        calibration: TextCalibration | None = None,
    ) -> None:
        self.index = index
        self.model = model
        self.reordered = NO_IMAGES
        self._cache = np.zeros(len(index.rows), np.float32)
        self._is_cached = np.zeros(len(index.rows), bool)
        floor = calibration.floor if calibration else self.ordinary_images
        anchors = calibration.anchors if calibration else relevant
        self._zero = float(np.median(self.score_raw(floor)))
        height = float(self.score_raw(anchors).mean()) - self._zero if len(anchors) else 1
        self._unit = max(height * (calibration.unit if calibration else 1), MIN_SCORE_UNIT)

    @property
    def ordinary_images(self) -> np.ndarray:
        """A fixed random sample of the collection."""
        return self.index.sample[:CALIBRATION_IMAGES]

    def score(self, numbers: np.ndarray) -> np.ndarray:
        """Return the images' calibrated scores."""
        return self.calibrate(self.score_raw(numbers).astype(float))

    def calibrate(self, raw_scores: np.ndarray) -> np.ndarray:
        """Put the model's own scores on the scale from 0 to 1."""
        return np.asarray((raw_scores - self._zero) / self._unit)

    def score_raw(self, numbers: np.ndarray) -> np.ndarray:
        """Return the model's own scores of the images."""
        new = numbers[~self._is_cached[numbers]]
        if len(new):
            self._cache[new] = self._scan(new)
            self._is_cached[new] = True
        return np.asarray(self._cache[numbers])

    def reorder(self, numbers: np.ndarray, merits: np.ndarray) -> Self:
        """Return a scorer by which some images trade their scores, to be in order of their merits.

        That leaves the scale of the scores, and the number of images above any threshold.
        """
        raw_scores = np.sort(self.score_raw(numbers))[::-1]
        traded = copy(self)
        traded._cache, traded._is_cached = self._cache.copy(), self._is_cached.copy()  # noqa: SLF001
        traded._cache[numbers[np.argsort(-merits, kind="stable")]] = raw_scores  # noqa: SLF001
        traded.reordered = np.union1d(self.reordered, numbers)
        return traded

    def _scan(self, numbers: np.ndarray) -> np.ndarray:
        scores = np.zeros(len(numbers), np.float32)
        if self.model.regions is not None:
            scores += self.index.score_best_regions(self.model.regions, numbers)
        if self.model.whole is not None:
            scores += self.index.score_whole_images(self.model.whole, numbers)
        return scores
