"""What stored candidate boxes add to one part's ranking: a better order, and counts.

`lcbir._objects` scores the boxes. It lies above this folder, which knows it by these protocols.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from lcbir._ranking.parts.ranking import PartRanking
from lcbir._ranking.retrieval import find_best
from lcbir._ranking.text.meaning import Form

# So many of the best photos are put in order by their boxes. Twice as many gain next to nothing.
REORDERED_IMAGES = 120
# A box knows nothing of what a description says beyond its subject.
REORDERED_FORMS = Form.NAME, Form.COLOURED_NAME
# A photo's objects are counted unless it falls short of the threshold by more than this.
COUNTED_SHORTFALL = 0.2
# A photo that cannot be counted falls short of a count by this much.
UNCOUNTED_SHORTFALL = 0.01

# Given some images and a count, by how much each image has at least so many objects.
CountMargins = Callable[[np.ndarray, int], np.ndarray]


class ObjectSource(Protocol):
    """The candidate boxes that were stored in advance. It never runs the detector on a photo."""

    def has(self, numbers: np.ndarray) -> np.ndarray:
        """Tell of each image whether it has them."""

    def score(self, part: PartRanking, numbers: np.ndarray) -> np.ndarray:
        """Return what each image's best box adds to its score, up to a constant."""

    def make_counter(self, part: PartRanking) -> CountMargins:
        """Return what counts a part's objects. A margin is negative if there are too few."""


def reorder_by_objects(part: PartRanking, objects: ObjectSource) -> PartRanking:
    """Let the best photos that have boxes trade places, by their scores and their best boxes.

    They hold the same places as before between them, so having boxes is no advantage.
    """
    is_suited = part.meaning is None or part.meaning.form in REORDERED_FORMS
    if not (is_suited and part.query.method.uses_regions) or part.part.is_counted:
        return part
    best, scores = find_best(
        part.scorer, part.unmarked, REORDERED_IMAGES, part.training_set.mark_count
    )
    has_boxes = objects.has(best)
    if has_boxes.sum() < 2:
        return part
    merits = scores[has_boxes] + objects.score(part, best[has_boxes])
    return replace(part, scorer=part.scorer.reorder(best[has_boxes], merits))


class PartMargins:
    """By how much images meet what one part asks: the thing, its absence, or a number of it.

    Without `objects`, a number is not checked.
    """

    def __init__(self, ranking: PartRanking, objects: ObjectSource | None) -> None:
        self.ranking = ranking
        self._objects = objects
        self._count = objects.make_counter(ranking) if objects and ranking.part.is_counted else None

    @property
    def needs_presence(self) -> bool:
        """Whether no image has a larger margin than its score has over the threshold."""
        part = self.ranking.part
        return part.least > 0 or (part.is_counted and self._count is None)

    def compute(self, numbers: np.ndarray) -> np.ndarray:
        """Return each image's margin, which is negative if it fails."""
        presence = self.ranking.score(numbers) - self.ranking.threshold
        margins = presence.copy() if self.needs_presence else -presence
        if self._count and self._objects:
            may_have = np.flatnonzero(presence > -COUNTED_SHORTFALL)
            has_boxes = self._objects.has(numbers[may_have])
            counted, uncounted = may_have[has_boxes], may_have[~has_boxes]
            margins[counted] = self._check_count(numbers[counted], presence[counted], self._count)
            uncounted = uncounted[presence[uncounted] >= 0]
            margins[uncounted] = -UNCOUNTED_SHORTFALL / (1 + presence[uncounted])
        return np.asarray(margins)

    def _check_count(
        self, numbers: np.ndarray, presence: np.ndarray, count: CountMargins
    ) -> np.ndarray:
        def have_at_least(n: int) -> np.ndarray:
            return presence if n == 1 else np.minimum(presence, count(numbers, n))

        part = self.ranking.part
        bounds = [have_at_least(part.least)] if part.least else []
        if part.most is not None:
            bounds.append(-have_at_least(part.most + 1))
        return np.asarray(np.min(bounds, axis=0))
