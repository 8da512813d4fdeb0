"""A fitted model's scores over a collection. It deals in image numbers."""

from dataclasses import dataclass

import numpy as np

from lcbir._retrieval.cut import BEST, by_marks, by_words, learn_cut
from lcbir._retrieval.index import Index
from lcbir._retrieval.methods import Model

# The fast scan proposes this many regions for each image wanted, and for at least this many images.
SHORTLIST_REGIONS, SHORTLIST_LEAST = 80, 48
SHORTLIST_STEP = 200
# Beyond so many images the best lie closer than the codes can tell, and proposals grow as the root.
CROWDED_IMAGES = 100_000
# It proposes so many times more while over this share of the best come from the list's second half.
WIDER, LIFTED_SHARE = 4, 0.1
COUNTED_IMAGES, CALIBRATION_IMAGES = 4_000, 300
NONE = np.empty(0, int)

Scored = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Scale:
    """What words say of the scores: the `floor` images have 0.

    `unit` is where 1 is, and `cut` where the matches end, as multiples of the `anchors`' height.
    """

    floor: np.ndarray
    anchors: np.ndarray
    unit: float
    cut: float


class Ranking:
    """Scores are scaled so that an ordinary image of the collection has 0 and a relevant one 1."""

    def __init__(
        self,
        index: Index,
        model: Model,
        relevant: np.ndarray = NONE,
        irrelevant: np.ndarray = NONE,
        scale: Scale | None = None,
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
            return learn_cut(collection, relevant, irrelevant, by_words(self._said))
        expected = by_marks(best[:BEST], collection, max(len(relevant), 1))
        return learn_cut(collection, relevant, irrelevant, expected)

    def scores(self, numbers: np.ndarray) -> np.ndarray:
        return np.asarray((self._raw(numbers).astype(float) - self._zero) / self._unit)

    def top(self, candidates: np.ndarray, limit: int | None) -> Scored:
        """Return the best of the candidates, which are ascending, and their scores, in order."""
        numbers, scores = self.shortlist(candidates, limit)
        if limit and limit < len(scores):  # sorting them all would cost more than scoring them
            best = scores >= np.partition(scores, -limit)[-limit]
            numbers, scores = numbers[best], scores[best]
        order = np.lexsort((numbers, -scores))[:limit]
        return numbers[order], scores[order]

    def share_above(self, candidates: np.ndarray, cut: float) -> tuple[float, bool]:
        """Return the share of the candidates that reach a score, and whether all were counted."""
        sample = candidates[:: -(-len(candidates) // COUNTED_IMAGES)]
        return float(np.mean(self.scores(sample) >= cut)), len(sample) == len(candidates)

    def shortlist(self, candidates: np.ndarray, limit: int | None) -> Scored:
        """Return candidates among which are the best `limit`, and their exact scores."""
        if not limit:
            return candidates, self.scores(candidates)
        found, rough = self._rough(candidates, limit)
        if len(found) < 2 * limit:
            return candidates, self.scores(candidates)
        # Score in rough order, until not even the largest error seen could lift the next one in.
        scores = np.empty(0)
        while len(scores) < len(found):
            done = len(scores) + max(SHORTLIST_STEP, 2 * limit)
            scores = np.append(scores, self.scores(found[len(scores) : done]))
            error = np.max(scores - rough[:done])
            if rough[len(scores) - 1] + error < np.sort(scores)[-limit]:
                break
        return found[: len(scores)], scores

    def promising(self, candidates: np.ndarray, limit: int) -> np.ndarray:
        """Return candidates among which are the best `limit`, ascending, without scoring any."""
        found = self._rough(candidates, limit)[0]
        return candidates if len(found) < limit else np.sort(found)

    def _rough(self, candidates: np.ndarray, limit: int) -> Scored:
        """Return promising images and their rough scores, best first; none if it would not pay."""
        wanted = max(limit, SHORTLIST_LEAST) + self._marked
        each = round(SHORTLIST_REGIONS * max(1, len(self._index) / CROWDED_IMAGES) ** 0.5)
        proposed = each * wanted * len(self._index) // max(len(candidates), 1)
        codes, regions = self._index.codes, self._model.regions
        while codes is not None and regions is not None and proposed <= 4 * len(candidates):
            found, best = self._index.rough_best(regions, proposed)
            eligible = candidates.take(np.searchsorted(candidates, found), mode="clip") == found
            found, best = found[eligible], best[eligible]
            whole = self._model.whole
            rough = best if whole is None else best + self._index.whole_scores(whole, found)
            order = np.argsort(-rough)
            # If whole images lift many from the end of the list, they would lift some beyond it.
            lifted = np.intersect1d(order[:limit], np.argsort(-best)[max(limit, len(best) // 2) :])
            if len(lifted) <= LIFTED_SHARE * limit:
                return found[order], (rough[order] - self._zero) / self._unit
            proposed *= WIDER
        return candidates[:0], candidates[:0]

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
