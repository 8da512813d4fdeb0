"""The outcome of a ranking, which later marks do not change."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lcbir._core.ascending import leave_out, select_among
from lcbir._core.types import Threshold
from lcbir._index.index import Index
from lcbir._ranking.parts.combination import CombinedHighlights
from lcbir._ranking.parts.ranking import PartRanking
from lcbir._ranking.query import Query
from lcbir._ranking.retrieval import MIN_LIMIT, Retriever, ScoredImages, rerank
from lcbir._ranking.threshold import SCORE_MARGIN

# A shortlist of the matches is made for at least this many images.
MIN_MATCH_DEPTH = 256
# It is made for this many images for each match, as it misses images mostly near its end.
DEPTH_PER_MATCH = 2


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
    carried : tuple of int
        The frames that match whatever they score, as the user moved their burst above it whole.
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
    carried: tuple[int, ...] = ()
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

    def is_match(self, scored: ScoredImages) -> np.ndarray:
        """Tell of each of some scored images whether it is a match."""
        return np.asarray((scored.scores >= self.threshold) | np.isin(scored.numbers, self.carried))

    def has_match(self, number: int) -> bool:
        """Tell whether one image is a match."""
        return len(self.select_matches(np.array([number]))) > 0

    def select_matches(self, images: np.ndarray) -> np.ndarray:
        """Return those of some images that are matches, in the order given."""
        scored = self.score(images)
        return np.asarray(scored.numbers[self.is_match(scored)])

    def find_best(self, candidates: np.ndarray, limit: int | None) -> ScoredImages:
        """Return the best of some images from `select_unmarked`, in order."""
        if limit and limit <= MIN_LIMIT and candidates is self.unmarked:
            return ScoredImages(self.best.numbers[:limit], self.best.scores[:limit])
        shortlist = self.scorer.retrieve(candidates, limit).best if limit else candidates
        return rerank(self.scorer, shortlist, limit)

    def find_matches(self, candidates: np.ndarray) -> ScoredImages:
        """Return all of the candidates that are matches, in order, scored exactly."""
        scored = self.find_best(candidates, None)
        is_match = self.is_match(scored)
        return ScoredImages(scored.numbers[is_match], scored.scores[is_match])

    def shortlist_matches(self, candidates: np.ndarray) -> np.ndarray:
        """Return the candidates that are matches and many that come near them, ascending.

        Unlike `find_matches`, it does not score all of a large collection, and so may miss one.
        """
        depth = MIN_MATCH_DEPTH
        while len(shortlist := self.scorer.retrieve(candidates, depth).best) < len(candidates):
            shortlist = np.union1d(shortlist, select_among(self.carried, candidates))
            wanted_depth = DEPTH_PER_MATCH * len(self.select_matches(shortlist))
            if wanted_depth <= depth:
                return shortlist
            depth = 2 * wanted_depth
        return candidates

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
        if saved.below is None:
            below = leave_out([*saved.above, *saved.marked], self.unmarked)
        else:
            below = select_among(saved.below, self.unmarked)
        best_below = self.find_best(below[below < saved.first_new_image], 1).scores
        if len(best_below):
            return self._carry_bursts(float(best_below[0]) + SCORE_MARGIN, saved.bursts)
        above = select_among(saved.above, self.unmarked)
        lowest = float(self.scorer.score(above).min(initial=self.automatic_threshold))
        return replace(self, threshold=lowest - SCORE_MARGIN)

    def with_threshold(self, score: float | None, tiles: Sequence[Sequence[int]] = ()) -> Self:
        """Return a ranking whose matches end at a score, or with None at the automatic threshold.

        Its query's settings hold the `Threshold` that would keep that for later rankings. Each of
        the `tiles`, a photo or a burst with its best frame first, stays whole on one side.
        """
        if score is None:
            moved, threshold = replace(self, threshold=self.automatic_threshold, carried=()), None
        else:
            bursts = [list(tile) for tile in tiles if len(tile) > 1]
            moved = self._carry_bursts(score - SCORE_MARGIN, bursts)
            scored = moved.shortlist_matches(self.unmarked)
            above = moved.find_matches(scored).numbers
            threshold = Threshold(
                score,
                above=above.tolist(),
                marked=list(self.query.marks),
                first_new_image=len(self.index.rows),
                bursts=[burst for burst in bursts if burst[-1] in moved.carried],
                below=None if scored is self.unmarked else leave_out(above, scored).tolist(),
            )
        settings = replace(self.query.settings, threshold=threshold)
        return replace(moved, query=replace(self.query, settings=settings))

    def _carry_bursts(self, threshold: float, bursts: Sequence[Sequence[int]]) -> Self:
        """Return a ranking with a threshold, and with each burst whose first frame reaches it."""
        numbers, scores = self.score(np.array([burst[0] for burst in bursts], int))
        leaders = set(numbers[scores >= threshold].tolist())
        carried = tuple(frame for burst in bursts if burst[0] in leaders for frame in burst[1:])
        return replace(self, threshold=threshold, carried=carried)
