"""One score from those of several parts, and one highlight.

A photo scores as the part that it meets least well, or for alternatives as the one that it meets
best. So it is a match exactly if it meets all that was asked.
"""

from collections.abc import Sequence

import numpy as np

from lcbir._core.types import Box
from lcbir._ranking.highlights import Highlights, SimilarRegion
from lcbir._ranking.parts.objects import PartMargins
from lcbir._ranking.parts.queries import group_alternatives
from lcbir._ranking.parts.ranking import PartRanking
from lcbir._ranking.retrieval import MIN_LIMIT, Shortlist, rerank

# A photo that only just meets every part has this score.
COMBINED_THRESHOLD = 0.5
# Each part is first asked for this many times the images that are wanted, and then again as many.
DEPTH_GROWTH = 4
# Asking the parts for more than this share of the candidates costs more than scoring them all.
MAX_DEPTH_SHARE = 0.02


class Combination:
    """Scores images by several parts, or by one that is counted or ruled out."""

    def __init__(self, parts: Sequence[PartMargins]) -> None:
        self._parts = parts
        self._groups = group_alternatives([each.ranking.query_part for each in parts])

    def score(self, numbers: np.ndarray) -> np.ndarray:
        """Return the images' scores, which reach `COMBINED_THRESHOLD` if they match."""
        return self._combine(np.array([part.compute(numbers) for part in self._parts]))

    def retrieve(self, candidates: np.ndarray, limit: int) -> Shortlist:
        """Return a shortlist that should hold the best `limit` of some images, which ascend.

        It is Fagin's threshold algorithm: take ever more of each part's best images, until no other
        image could score higher than the best `limit` of those.
        """
        depth = DEPTH_GROWTH * max(limit, MIN_LIMIT)
        while depth <= MAX_DEPTH_SHARE * len(candidates):
            pool, ceilings = np.empty(0, int), np.full(len(self._parts), np.inf)
            for position, part in enumerate(self._parts):
                if part.needs_presence:
                    ranking = part.ranking
                    best = rerank(ranking, ranking.retrieve(candidates, depth).best, depth)
                    pool = np.union1d(pool, best.numbers)
                    ceilings[position] = best.scores[-1] - ranking.threshold
            if np.sum(self.score(pool) >= self._combine(ceilings)) >= limit:
                return Shortlist(pool, pool)
            depth *= DEPTH_GROWTH
        return Shortlist(candidates, candidates)

    def _combine(self, margins: np.ndarray) -> np.ndarray:
        best_alternatives = [margins[group].max(axis=0) for group in self._groups]
        return np.asarray(COMBINED_THRESHOLD + np.min(best_alternatives, axis=0))


class CombinedHighlights:
    """The highlights of all the parts that a photo is wanted for. See `Highlights`."""

    def __init__(self, parts: Sequence[PartRanking]) -> None:
        self._parts = parts
        self._groups = group_alternatives([each.query_part for each in parts])

    def list_parts(self, number: int) -> list[PartRanking]:
        """Return the parts to show in an image: of alternatives those that it has, or the best."""
        shown = []
        for group in self._groups:
            wanted = [self._parts[i] for i in group if not self._parts[i].query_part.is_excluded]
            if len(wanted) > 1:
                leads = [each.score(np.array([number]))[0] - each.threshold for each in wanted]
                lowest = min(max(leads), 0)
                wanted = [each for each, lead in zip(wanted, leads, strict=True) if lead >= lowest]
            shown += wanted
        return shown

    def compute_masks(self, number: int) -> dict[str, np.ndarray]:
        """Map the text of each part that is shown in an image to its highlight."""
        return {
            each.query_part.text: each.highlights.compute_mask(number)
            for each in self.list_parts(number)
        }

    def compute_mask(self, number: int) -> np.ndarray:
        """Return the union of those highlights, or the whole image if nothing is wanted."""
        if masks := self.compute_masks(number):
            return np.asarray(np.any(list(masks.values()), axis=0))
        return np.ones(self._parts[0].index.read_region_map(number).labels.shape, bool)

    def find_boxes(self, number: int) -> list[Box]:
        """Return the box of each piece of each part's highlight, with each part's best first."""
        pieces = [list(each.find_pieces(number)) for each in self._list_highlights(number)]
        boxes = [each[0] for each in pieces] + [box for each in pieces for box in each[1:]]
        return list(dict.fromkeys(boxes)) or [(0.0, 0.0, 1.0, 1.0)]

    def score_regions(self, number: int) -> np.ndarray | None:
        """Return each region's best score for any part, or None if regions are not scored."""
        by_part = [each.score_regions(number) for each in self._list_highlights(number)]
        scores = [each for each in by_part if each is not None]
        return np.asarray(np.max(scores, axis=0)) if scores else None

    def find_similar_regions(self, number: int) -> list[SimilarRegion]:
        """Return the relevant images' regions that are most like this image's best, in order."""
        highlights = self._list_highlights(number)
        similar = [region for each in highlights for region in each.find_similar_regions(number)]
        return sorted(similar, key=lambda region: -region.cosine)

    def needs_box(self) -> bool:
        """Tell whether a box would help, because the relevant images are few or disagree."""
        return any(each.highlights.needs_box() for each in self._parts)

    def _list_highlights(self, number: int) -> list[Highlights]:
        return [each.highlights for each in self.list_parts(number)]
