"""The outcome of a ranking, which later marks do not change."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lcbir._core.types import Threshold
from lcbir._index.index import Index
from lcbir._ranking.parts.combination import CombinedHighlights
from lcbir._ranking.parts.ranking import PartRanking
from lcbir._ranking.query import Query
from lcbir._ranking.retrieval import MIN_LIMIT, Retriever, ScoredImages, rerank
from lcbir._ranking.threshold import SCORE_MARGIN


@dataclass(frozen=True, eq=False)
class Ranking:
    """A query's scores over a collection. It deals in the numbers of images.

    Attributes
    ----------
    query, parts, scorer
        What was asked, what was learned for each part of it, and what scores any image by that.
    images : ndarray
        The collection's indexed images at the time, ascending.
    unmarked : ndarray
        Those of them that can be scored and have no mark.
    best : ScoredImages
        The best few of those, in order.
    automatic_threshold : float
        The threshold that the marks and words suggest.
    threshold : float
        The lowest score that counts as a match: the user's, or else the automatic one.
    uses_objects : bool
        Whether the candidates that were stored in advance took part.
    id : str
        A name for these scores, which stays when the threshold moves.
    """

    query: Query
    parts: Sequence[PartRanking]
    scorer: Retriever
    images: np.ndarray
    unmarked: np.ndarray
    best: ScoredImages
    automatic_threshold: float
    threshold: float
    uses_objects: bool
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def index(self) -> Index:
        """The index that is scored."""
        return self.parts[0].index

    @property
    def highlights(self) -> CombinedHighlights:
        """Which of an image's regions give it its score."""
        return CombinedHighlights(self.parts)

    def select_unmarked(self, images: np.ndarray) -> np.ndarray:
        """Return those of some images, which are ascending, that can be scored and have no mark."""
        if images is self.images:  # the store gives out one array until the collection changes
            return self.unmarked
        return self.index.select_indexed(images, self.query.marks)

    def score(self, images: np.ndarray) -> ScoredImages:
        """Score any images, marked ones too, leaving out those that the index lacks."""
        images = images[self.index.has(images)]
        return ScoredImages(images, self.scorer.score(images))

    def find_best(self, candidates: np.ndarray, limit: int | None) -> ScoredImages:
        """Return the best of some images from `select_unmarked`, in order."""
        if limit and limit <= MIN_LIMIT and candidates is self.unmarked:
            return ScoredImages(self.best.numbers[:limit], self.best.scores[:limit])
        shortlist = self.scorer.retrieve(candidates, limit).best if limit else candidates
        return rerank(self.scorer, shortlist, limit)

    def find_matches(self, candidates: np.ndarray) -> ScoredImages:
        """Return all of the candidates that reach the threshold, in order, scored exactly."""
        numbers, scores = self.find_best(candidates, None)
        is_match = scores >= self.threshold
        return ScoredImages(numbers[is_match], scores[is_match])

    def find_near_best(self, candidates: np.ndarray, limit: int) -> np.ndarray:
        """Return the best `limit` candidates and many that come near them, ascending."""
        return self.scorer.retrieve(candidates, limit).proposed

    def with_saved_threshold(self) -> Self:
        """Return a ranking whose matches end at any threshold that the user has saved.

        That stays above every photo that they left below it, whatever that photo scores now.
        """
        saved = self.query.settings.threshold
        if saved is None:
            return self
        if saved.above is None:  # it was given as a number, and stays at it
            return replace(self, threshold=saved.score)
        below = np.setdiff1d(self.unmarked, [*saved.above, *saved.marked])
        best_below = self.find_best(below[below < saved.first_new_image], 1).scores
        if len(best_below):
            return replace(self, threshold=float(best_below[0]) + SCORE_MARGIN)
        above = np.intersect1d(self.unmarked, np.array(saved.above, int))
        lowest = float(self.scorer.score(above).min(initial=self.automatic_threshold))
        return replace(self, threshold=lowest - SCORE_MARGIN)

    def with_threshold(self, score: float | None) -> Self:
        """Return a ranking whose matches end at a score, or with None at the automatic threshold.

        Its query's settings hold the `Threshold` that would keep that for later rankings.
        """
        if score is None:
            lowest, threshold = self.automatic_threshold, None
        else:
            lowest = score - SCORE_MARGIN
            numbers, scores = self.find_best(self.unmarked, None)
            threshold = Threshold(
                score,
                above=numbers[scores >= lowest].tolist(),
                marked=list(self.query.marks),
                first_new_image=len(self.index.rows),
            )
        settings = replace(self.query.settings, threshold=threshold)
        return replace(self, query=replace(self.query, settings=settings), threshold=lowest)
