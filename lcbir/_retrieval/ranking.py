"""One fit to one state of the marks, and everything that follows from it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lcbir._hit import Hit
from lcbir._retrieval.cut import learn_cut
from lcbir._retrieval.highlight import box_weights, highlight
from lcbir._retrieval.index import Index
from lcbir._retrieval.methods.base import Examples, learn
from lcbir._storage.images import Store
from lcbir._storage.searches import Box, Mark
from lcbir._util.threads import one_thread
from mil._embedding import unit

# The fast scan proposes this many regions for each image wanted, and for at least this many images.
SHORTLIST_REGIONS, SHORTLIST_LEAST = 80, 48
SHORTLIST_STEP = 200
COUNTED_IMAGES, CALIBRATION_IMAGES = 4_000, 300
# Below this mean cosine, the witnesses of the relevant images are probably different things.
AGREEMENT = 0.45


class Ranking:
    """Scores are scaled so that an ordinary image of the collection has 0 and a relevant one 1."""

    def __init__(
        self,
        store: Store,
        index: Index,
        marks: Mapping[int, Mark],
        method: str,
        parameters: Mapping[str, Any],
    ) -> None:
        self.store, self.index, self.marks = store, index, marks
        self.relevant, self.irrelevant = (
            np.array(sorted(n for n, mark in marks.items() if mark.relevant == side), dtype=int)
            for side in (True, False)
        )
        self._drawn = {
            number: box_weights(index.layout(number).labels, mark.box)
            for number, mark in marks.items()
            if mark.relevant and mark.box
        }
        self.examples = self._examples()
        with one_thread():
            self.model = learn(method, self.examples, parameters)
        self._calibrate()

    def _examples(self) -> Examples:
        relevant = [
            unit(self._drawn[number] @ bag)[None] if number in self._drawn else bag
            for number, bag in zip(self.relevant, self.index.bags(self.relevant), strict=True)
        ]
        return Examples(
            relevant,
            self.index.bags(self.irrelevant),
            [bag for number, bag in self.index.background.items() if number not in self.marks],
            self.index.wholes[self.relevant - 1],
            self.index.wholes[self.irrelevant - 1],
            [
                np.ones(1) if n in self._drawn else self.index.layout(n).centrality
                for n in self.relevant.tolist()
            ],
            self.index.space,
        )

    def _calibrate(self) -> None:
        groups = self.index.space.sample[:CALIBRATION_IMAGES], self.relevant, self.irrelevant
        raw = [self._raw(numbers) for numbers in groups]
        self._zero = float(np.median(raw[0]))
        # The floor keeps scores in bounds where the relevant images are no better than ordinary.
        self._unit = max(float(raw[1].mean()) - self._zero, 0.05)
        self.cut = self._learned_cut = learn_cut(*((one - self._zero) / self._unit for one in raw))

    def place_cut(self, score: float | None) -> None:
        """End the matches at a score of the user's, or with None where the marks suggest."""
        self.cut = self._learned_cut if score is None else score

    def _raw(self, numbers: np.ndarray) -> np.ndarray:
        scores = np.zeros(len(numbers), np.float32)
        if self.model.regions is not None:
            scores += self.index.best_region_scores(self.model.regions, numbers)
        if self.model.whole is not None:
            scores += np.einsum("ij,j", self.index.wholes[numbers - 1], self.model.whole)
        return scores

    def scores(self, numbers: np.ndarray) -> np.ndarray:
        return np.asarray((self._raw(numbers).astype(float) - self._zero) / self._unit)

    def candidates(self, among: np.ndarray | None = None) -> np.ndarray:
        """Return, at each image's number, whether it is an unmarked member and in `among`."""
        eligible = self.store.membership()[: len(self.index) + 1]
        eligible[list(self.marks)] = False
        if among is not None:
            eligible &= np.isin(np.arange(len(eligible)), among)
        return np.asarray(eligible)

    def top(self, limit: int | None, among: np.ndarray | None = None) -> list[Hit]:
        """Return the best unmarked images, in order."""
        numbers, scores = self._shortlist(limit, self.candidates(among))
        order = np.lexsort((numbers, -scores))[:limit]
        return self._hits(numbers[order], scores[order])

    def _shortlist(self, limit: int | None, eligible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return images among which are the best `limit`, and their exact scores."""
        numbers = np.flatnonzero(eligible)
        if not limit or self.index.codes is None:
            return numbers, self.scores(numbers)
        found, rough = self._rough(limit, eligible)
        if len(found) < 2 * limit:
            return numbers, self.scores(numbers)
        # Score in rough order, until not even the largest error seen could lift the next one in.
        scores = np.empty(0)
        while len(scores) < len(found):
            done = len(scores) + max(SHORTLIST_STEP, 2 * limit)
            scores = np.append(scores, self.scores(found[len(scores) : done]))
            error = np.max(scores - rough[:done])
            if rough[len(scores) - 1] + error < np.sort(scores)[-limit]:
                break
        return found[: len(scores)], scores

    def _rough(self, limit: int, eligible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return promising images and their rough scores, best first; none if it would not pay."""
        numbers, whole = np.flatnonzero(eligible), self.model.whole
        wanted = max(limit, SHORTLIST_LEAST) + len(self.marks)
        proposed = SHORTLIST_REGIONS * wanted * len(eligible) // max(len(numbers), 1)
        if proposed > 4 * len(numbers):
            return numbers[:0], numbers[:0]
        if self.model.regions is None:
            found, rough = numbers, (self.index.wholes @ whole)[numbers - 1]
        else:
            found, rough = self.index.rough_best(self.model.regions, proposed)
            found, rough = found[eligible[found]], rough[eligible[found]]
            if whole is not None:
                rough = rough + np.einsum("ij,j", self.index.wholes[found - 1], whole)
        order = np.argsort(-rough)
        return found[order], (rough[order] - self._zero) / self._unit

    def matches(self, among: np.ndarray | None) -> list[Hit]:
        """Return every unmarked image that matches, in order, scored exactly."""
        numbers = np.flatnonzero(self.candidates(among))
        scores = self.scores(numbers)
        order = np.argsort(-scores, kind="stable")[: np.sum(scores >= self.cut)]
        return self._hits(numbers[order], scores[order])

    def count_matches(self, top: Sequence[Hit], among: np.ndarray | None) -> tuple[int, bool]:
        """Return how many unmarked images match, and whether that is a count or an estimate."""
        if not top or not top[-1].is_match:
            return sum(hit.is_match for hit in top), True
        numbers = np.flatnonzero(self.candidates(among))
        sample = numbers[:: -(-len(numbers) // COUNTED_IMAGES)]
        share = float(np.mean(self.scores(sample) >= self.cut))
        return max(len(top), round(share * len(numbers))), len(sample) == len(numbers)

    def hits(self, numbers: Sequence[int]) -> list[Hit]:
        """Return hits for any images, marked ones too, in the order given."""
        chosen = np.array(numbers, dtype=int)
        return self._hits(chosen, self.scores(chosen))

    def _hits(self, numbers: np.ndarray, scores: np.ndarray) -> list[Hit]:
        photos = self.store.photos(numbers.tolist())
        return [
            Hit(photo.id, score, score >= self.cut, photo, self)
            for photo, score in zip(photos, scores.tolist(), strict=True)
        ]

    def region_scores(self, number: int) -> np.ndarray:
        """Return each region's score: 0 for an average region, 1 for the relevant images' best."""
        bag = self.index.bags([number])[0]
        if self.model.regions is None:
            return np.ones(len(bag))
        return np.asarray(bag @ self.model.regions / self._witness_score)

    @cached_property
    def _witness_score(self) -> float:
        best = [(bag @ self.model.regions).max() for bag in self.examples.relevant]
        return max(float(np.mean(best)), 1e-6)

    def heat(self, number: int) -> np.ndarray:
        """Weigh the regions by what made the image score, or by what its drawn box selected."""
        if number in self._drawn:
            return np.asarray(1.0 * (self._drawn[number] >= 0.15 * self._drawn[number].max()))
        bag = self.index.bags([number])[0]
        return self.index.layout(number).spread_heat(bag, self.region_scores(number))

    def highlight(self, number: int) -> tuple[np.ndarray, list[Box]]:
        return highlight(self.index.layout(number).labels, self.heat(number))

    def resemblances(self, number: int) -> list[tuple[int, int, float]]:
        """Return (image, region, cosine) for the relevant regions most like this image's best."""
        best = self.index.bags([number])[0][self.region_scores(number).argmax()]
        others = self.relevant[self.relevant != number]
        cosines = [bag @ best for bag in self.index.bags(others)]
        found = [
            (int(n), int(c.argmax()), float(c.max())) for n, c in zip(others, cosines, strict=True)
        ]
        return sorted(found, key=lambda row: -row[2])

    def witnesses_disagree(self) -> bool:
        """Tell whether a box would help, as the relevant images are few or disagree."""
        if self.model.regions is None or len(self._drawn) == len(self.relevant):
            return False
        best = np.array(
            [bag[(bag @ self.model.regions).argmax()] for bag in self.examples.relevant]
        )
        return len(best) < 3 or bool(
            (best @ best.T)[np.triu_indices(len(best), 1)].mean() < AGREEMENT
        )
