"""Retrieving a shortlist from the approximate index, and re-ranking it exactly."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from lcbir._core.ascending import is_among, select_among
from lcbir._ranking.scoring import Scorer

# The approximate index is asked for this many regions for each image that is wanted.
REGIONS_PER_IMAGE = 80
# A shortlist serves at least this many images, so that the first pages share one.
MIN_LIMIT = 48
# At first, this many proposals are scored exactly for each image that is wanted.
SCORED_PER_IMAGE = 4
# Asking the index for more regions than this for each candidate costs more than scoring them all.
MAX_REGIONS_PER_CANDIDATE = 4
# An answer of the index is used only if it has this many candidates for each image that is wanted.
MIN_PROPOSED_PER_IMAGE = 2
# Each new request asks for this many times the regions, so that there are few requests.
REGION_GROWTH = 4
# The index has proposed enough if at most this share of the best images is in its lower half.
MAX_LATE_PROPOSED = 0.05
# Exact scoring stops once at most this share of the best is in the second half of what it scored.
MAX_LATE_SCORED = 0.025


class ScoredImages(NamedTuple):
    """Images' numbers, and a score for each."""

    numbers: np.ndarray
    scores: np.ndarray


class Shortlist(NamedTuple):
    """The images that the approximate index `proposed`, ascending, and the `best` of those."""

    proposed: np.ndarray
    best: np.ndarray


class Retriever(Protocol):
    """What a ranking gets its scores from: one part of a query, or a combination of parts."""

    def score(self, numbers: np.ndarray) -> np.ndarray:
        """Return the exact scores of some images."""

    def retrieve(self, candidates: np.ndarray, limit: int) -> Shortlist:
        """Return a shortlist that should hold the best `limit` of some images, which ascend."""


def retrieve(scorer: Scorer, candidates: np.ndarray, limit: int, mark_count: int = 0) -> Shortlist:
    """Return a shortlist that should hold the best `limit` of the candidates, which are ascending.

    The approximate index proposes images by their regions alone. Its list grows until exact scores
    show that the best images lie near its top. It asks for `mark_count` more images, as the marked
    ones are proposed too. In a small collection, the shortlist is all the candidates.
    """
    limit = max(limit, MIN_LIMIT)
    whole = scorer.model.whole
    for proposed, region_scores in _propose(scorer, candidates, limit, mark_count):
        estimates = region_scores
        if whole is not None:
            estimates = region_scores + scorer.index.score_whole_images(whole, proposed)
        order = np.argsort(-estimates)
        count, best = _score_until_settled(scorer, proposed[order], limit)
        if np.mean(region_scores[order[best]] < np.median(region_scores)) <= MAX_LATE_PROPOSED:
            moved = select_among(scorer.reordered, candidates)
            return Shortlist(
                np.union1d(proposed, moved), np.union1d(proposed[order[:count]], moved)
            )
    return Shortlist(candidates, candidates)


def rerank(scorer: Scorer | Retriever, numbers: np.ndarray, limit: int | None) -> ScoredImages:
    """Return the best `limit` images by exact score, in order. The lower number wins a tie."""
    scores = scorer.score(numbers)
    if limit and limit < len(scores):  # sorting them all would cost more than scoring them
        is_best = scores >= np.partition(scores, -limit)[-limit]
        numbers, scores = numbers[is_best], scores[is_best]
    order = np.lexsort((numbers, -scores))[:limit]
    return ScoredImages(numbers[order], scores[order])


def find_best(
    scorer: Scorer, candidates: np.ndarray, limit: int | None, mark_count: int = 0
) -> ScoredImages:
    """Retrieve and re-rank. With no limit, every candidate is scored exactly."""
    shortlist = retrieve(scorer, candidates, limit, mark_count).best if limit else candidates
    return rerank(scorer, shortlist, limit)


def _propose(
    scorer: Scorer, candidates: np.ndarray, limit: int, mark_count: int
) -> Iterator[ScoredImages]:
    """Yield ever more candidates, ascending, with the approximate scores of their best regions."""
    index, direction = scorer.index, scorer.model.regions
    if index.ivf_pq is None or direction is None:
        return
    regions = REGIONS_PER_IMAGE * (limit + mark_count) * len(index) // max(len(candidates), 1)
    while regions <= MAX_REGIONS_PER_CANDIDATE * len(candidates):
        numbers, scores = index.search_approximately(direction, regions)
        is_candidate = is_among(numbers, candidates)
        if is_candidate.sum() >= MIN_PROPOSED_PER_IMAGE * limit:
            yield ScoredImages(numbers[is_candidate], scores[is_candidate])
        regions *= REGION_GROWTH


def _score_until_settled(scorer: Scorer, numbers: np.ndarray, limit: int) -> tuple[int, np.ndarray]:
    """Score ever more of a list. Return how many that took, and the positions of the best."""
    count = SCORED_PER_IMAGE * limit
    while True:
        best = np.argsort(-scorer.score_raw(numbers[:count]), kind="stable")[:limit]
        if count >= len(numbers) or np.mean(best >= count / 2) <= MAX_LATE_SCORED:
            return min(count, len(numbers)), best
        count *= 2
