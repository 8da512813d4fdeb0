"""A fitted model's scores over a collection. It deals in image numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lcbir._index.index import Index
from lcbir._ranking.methods import LinearModel
from lcbir._ranking.threshold import BEST, estimate_threshold, prior_from_marks, prior_from_text

# The fast scan proposes this many regions for each image wanted, and for at least this many images.
SHORTLIST_REGIONS, SHORTLIST_LEAST = 80, 48
# It starts by scoring this many images exactly for each one wanted.
SHORTLIST_SCORED = 4
# A list is long enough once its second half holds no more than this share of the best.
LATE_PROPOSED, LATE_SCORED = 0.05, 0.025
COUNTED_IMAGES, CALIBRATION_IMAGES = 4_000, 300
NONE = np.empty(0, int)

Scored = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class TextCalibration:
    """What words say of the scores: the `floor` images have 0.

    `unit` is where 1 is, and `cut` where the matches end, as multiples of the `anchors`' height.
    """

    floor: np.ndarray
    anchors: np.ndarray
    unit: float
    cut: float


class Scorer:
    """Scores are scaled so that an ordinary image of the collection has 0 and a relevant one 1."""

    def __init__(
        self,
        index: Index,
        model: LinearModel,
        relevant: np.ndarray = NONE,
        irrelevant: np.ndarray = NONE,
        scale: TextCalibration | None = None,
    ) -> None:
        self._index, self._model, self._marked = index, model, len(relevant) + len(irrelevant)
        # By image number: a screen asks for the same scores for its order, bursts and count.
        self._kept, self._scored = (np.zeros(len(index.rows), kind) for kind in (np.float32, bool))
        self._known = [
            self._raw(one) for one in (index.sample[:CALIBRATION_IMAGES], relevant, irrelevant)
        ]
        self._zero = float(np.median(self._raw(scale.floor) if scale else self._known[0]))
        self._said = scale.cut / scale.unit if scale else None
        anchors = self._raw(scale.anchors) if scale else self._known[1]
        height = float(anchors.mean()) - self._zero if len(anchors) else 1
        # The floor keeps scores in bounds where the relevant images are no better than ordinary.
        self._unit = max(height * (scale.unit if scale else 1), 0.05)

    def cut(self, best: np.ndarray) -> float:
        """Return the score where the matches seem to end, given the best unmarked images'."""
        collection, relevant, irrelevant = ((one - self._zero) / self._unit for one in self._known)
        if self._said is not None:
            return estimate_threshold(collection, relevant, irrelevant, prior_from_text(self._said))
        expected = prior_from_marks(best[:BEST], collection, max(len(relevant), 1))
        return estimate_threshold(collection, relevant, irrelevant, expected)

    def scores(self, numbers: np.ndarray) -> np.ndarray:
        return np.asarray((self._raw(numbers).astype(float) - self._zero) / self._unit)

    def top(self, candidates: np.ndarray, limit: int | None) -> Scored:
        """Return the best of the candidates, which are ascending, and their scores, in order."""
        numbers = self._search(candidates, limit)[1] if limit else candidates
        scores = self.scores(numbers)
        if limit and limit < len(scores):  # sorting them all would cost more than scoring them
            best = scores >= np.partition(scores, -limit)[-limit]
            numbers, scores = numbers[best], scores[best]
        order = np.lexsort((numbers, -scores))[:limit]
        return numbers[order], scores[order]

    def share_above(self, candidates: np.ndarray, cut: float) -> tuple[float, bool]:
        """Return the share of the candidates that reach a score, and whether all were counted."""
        sample = candidates[:: -(-len(candidates) // COUNTED_IMAGES)]
        return float(np.mean(self.scores(sample) >= cut)), len(sample) == len(candidates)

    def promising(self, candidates: np.ndarray, limit: int) -> np.ndarray:
        """Return the best `limit` candidates and many that come near them, ascending."""
        return self._search(candidates, limit)[0]

    def _search(self, candidates: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the candidates that the codes propose, ascending, and those that were scored.

        The codes err, and know nothing of whole images. How far down the best lie because of that
        depends on the search, so exact scores decide; they cannot tell of lists that were not
        probed. Where the codes would not pay, both are all the candidates.
        """
        limit, whole = max(limit, SHORTLIST_LEAST), self._model.whole
        for found, best in self._proposals(candidates, limit):
            rough = best if whole is None else best + self._index.whole_scores(whole, found)
            order = np.argsort(-rough)
            count, places = self._score_down(found[order], limit)
            if np.mean(best[order[places]] < np.median(best)) <= LATE_PROPOSED:
                return found, found[order[:count]]
        return candidates, candidates

    def _proposals(self, candidates: np.ndarray, limit: int) -> Iterator[Scored]:
        """Yield ever more candidates, ascending, and the rough scores of their best regions."""
        index, direction = self._index, self._model.regions
        count = SHORTLIST_REGIONS * (limit + self._marked) * len(index) // max(len(candidates), 1)
        while index.ivf_pq is not None and direction is not None and count <= 4 * len(candidates):
            found, best = index.approximate_best(direction, count)
            eligible = candidates.take(np.searchsorted(candidates, found), mode="clip") == found
            if eligible.sum() >= 2 * limit:
                yield found[eligible], best[eligible]
            count *= 4

    def _score_down(self, numbers: np.ndarray, limit: int) -> tuple[int, np.ndarray]:
        """Score ever more of a list. Return how many it took, and the places of the best."""
        count = SHORTLIST_SCORED * limit
        while True:
            places = np.argsort(-self._raw(numbers[:count]), kind="stable")[:limit]
            if count >= len(numbers) or np.mean(places >= count / 2) <= LATE_SCORED:
                return min(count, len(numbers)), places
            count *= 2

    def _raw(self, numbers: np.ndarray) -> np.ndarray:
        if len(new := numbers[~self._scored[numbers]]):
            self._kept[new] = self._scan(new)
            self._scored[new] = True
        return np.asarray(self._kept[numbers])

    def _scan(self, numbers: np.ndarray) -> np.ndarray:
        scores = np.zeros(len(numbers), np.float32)
        if self._model.regions is not None:
            scores += self._index.best_region_scores(self._model.regions, numbers)
        if self._model.whole is not None:
            scores += self._index.whole_scores(self._model.whole, numbers)
        return scores
