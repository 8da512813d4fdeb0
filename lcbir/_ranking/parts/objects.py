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
# A photo's objects are counted unless it falls short of the threshold by more than this.
COUNTED_SHORTFALL = 0.3
# A wrong number of objects costs a photo at most this much, so that it still comes before those
# that lack the thing.
COUNT_BAND = 0.3

# Given some images and a count, by how much each image has at least so many objects, or NaN.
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
    # A box knows little of a colour, and nothing of what else a description says.
    is_suited = part.meaning is None or part.meaning.form is Form.NAME
    if not (is_suited and part.query.method.uses_regions) or part.query_part.is_counted:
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
        self._count = (
            objects.make_counter(ranking) if objects and ranking.query_part.is_counted else None
        )

    @property
    def needs_presence(self) -> bool:
        """Whether no image has a larger margin than its score has over the threshold."""
        part = self.ranking.query_part
        return part.least > 0 or (part.is_counted and self._count is None)

    def compute(self, numbers: np.ndarray) -> np.ndarray:
        """Return each image's margin, which is negative if it fails."""
        presence = self.ranking.score(numbers) - self.ranking.threshold
        if self._count is None:
            return np.asarray(presence if self.needs_presence else -presence)
        numbers_margin = np.full(len(numbers), -np.inf)
        is_counted = presence > (-COUNTED_SHORTFALL if self.needs_presence else 0)
        numbers_margin[is_counted] = self._check_number(numbers[is_counted], self._count)
        shortfall = COUNT_BAND * np.tanh(numbers_margin.clip(max=0) / COUNT_BAND)
        shortfall += presence.clip(max=0)
        margins = np.where(shortfall < 0, shortfall, np.minimum(presence, numbers_margin))
        if self.needs_presence:
            return np.asarray(margins)
        # Having none is "at most" too, but comes after having a few.
        few = np.where(margins < 0, margins, COUNT_BAND + margins)
        return np.asarray(np.where(is_counted, few, -COUNT_BAND * np.tanh(presence)))

    def _check_number(self, numbers: np.ndarray, count: CountMargins) -> np.ndarray:
        """Return by how much each image has the right number. One that is not counted fails."""
        part = self.ranking.query_part
        bounds = [count(numbers, part.least)] if part.least > 1 else []
        if part.most is not None:
            bounds.append(-count(numbers, part.most + 1))
        return np.asarray(np.nan_to_num(np.min(bounds, axis=0), nan=-COUNT_BAND))
