"""Another detector's imported detections, which make their photos matches until they are marked."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from lcbir._core.types import Feedback, Mark
from lcbir._ranking.query import Query
from lcbir._ranking.retrieval import Retriever, Shortlist

# A photo scores at least this times its best detection's confidence above the threshold.
CONFIDENCE_WEIGHT = 0.3
# With neither words nor a relevant mark, so many of the surest photos stand in for relevant ones.
PSEUDO_RELEVANT = 5


def find_confidences(feedback: Mapping[int, Feedback]) -> dict[int, float]:
    """Map each unmarked image that has detections to the confidence of its best."""
    return {
        number: max(thing.score or 0 for thing in detections)
        for number, each in feedback.items()
        if each.requested and each.mark is None and (detections := each.list_requested())
    }


def add_pseudo_marks(query: Query, confidences: Mapping[int, float]) -> Query:
    """Return a query that can be learned from, though it may have nothing but detections."""
    if not confidences or query.meanings or any(mark.relevant for mark in query.marks.values()):
        return query
    surest = sorted(confidences, key=lambda number: -confidences[number])[:PSEUDO_RELEVANT]
    marks = {number: Mark(True, query.feedback[number].list_requested()) for number in surest}
    return replace(
        query, marks={**query.marks, **marks}, training_marks={**query.training_marks, **marks}
    )


class WithDetections:
    """A `Retriever` under which every image that has a detection reaches a threshold."""

    def __init__(
        self, inner: Retriever, confidences: Mapping[int, float], threshold: float
    ) -> None:
        self._inner = inner
        self._numbers = np.array(sorted(confidences))
        sorted_confidences = np.array([confidences[number] for number in self._numbers.tolist()])
        self._lowest_scores = threshold + CONFIDENCE_WEIGHT * sorted_confidences

    def score(self, numbers: np.ndarray) -> np.ndarray:
        """Return the exact scores of some images."""
        rows = np.searchsorted(self._numbers, numbers).clip(max=len(self._numbers) - 1)
        lowest = np.where(self._numbers[rows] == numbers, self._lowest_scores[rows], -np.inf)
        return np.asarray(np.maximum(self._inner.score(numbers), lowest))

    def retrieve(self, candidates: np.ndarray, limit: int) -> Shortlist:
        """Return a shortlist that should hold the best `limit` of some images, which ascend."""
        by_confidence = self._numbers[np.argsort(-self._lowest_scores, kind="stable")]
        surest = by_confidence[np.isin(by_confidence, candidates)][:limit]
        proposed, best = self._inner.retrieve(candidates, limit)
        return Shortlist(np.union1d(proposed, surest), np.union1d(best, surest))
