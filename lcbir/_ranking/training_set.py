"""What the methods learn from: the marked images' bags, and the collection behind them."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from lcbir._core.types import Mark
from lcbir._index.index import Index
from segmentation.vectors import normalize

# A region is e times as likely to be the thing for each step of this size along the words.
WORDS_STEP = 0.025
# What words find and is irrelevant is a near miss. Alone, those would teach against the thing.
STAND_INS = 32
# More bags of a kind than these teach no more, and cost as their square. The newest always teach.
MOST_BAGS, NEWEST = 48, 12
GOLDEN = (5**0.5 - 1) / 2


class TrainingSet:
    """`relevant` and `irrelevant` are image numbers, ascending.

    A relevant image is one positive bag, or a bag of one instance for each object `drawn` on
    it. `prior` says how likely each positive instance is to be the thing: those near the middle
    are, and those that lie in the direction `said` by any words. An image whose mark is None
    neither teaches nor stands for the collection. Of many `marks`, the oldest first, only some
    give bags.
    """

    def __init__(
        self, index: Index, marks: Mapping[int, Mark | None], said: np.ndarray | None = None
    ) -> None:
        self.index, self.said = index, said
        taught = {number: mark for number, mark in marks.items() if mark}
        numbers = np.fromiter(taught, int)
        numbers = numbers[index.has(numbers)]
        sides = np.array([taught[number].relevant for number in numbers.tolist()], dtype=bool)
        self.relevant, self.irrelevant = np.sort(numbers[sides]), np.sort(numbers[~sides])
        self.boxed = {n: taught[n].objects for n in self.relevant.tolist() if taught[n].objects}
        self.positives: list[np.ndarray] = []
        self.prior: list[np.ndarray] = []
        chosen = self._thinned(numbers[sides])
        for number, bag in zip(chosen, index.bags(chosen), strict=True):
            boxed = [normalize(weights @ bag)[None] for weights in self.drawn(number)]
            self.positives += boxed or [bag]
            self.prior += [np.ones(1)] * len(boxed) or [self._prior(number, bag)]
        self.negatives = index.bags(self._thinned(numbers[~sides]))
        self.background = [bag for n, bag in index.background.items() if n not in marks]

    def drawn(self, number: int) -> list[np.ndarray]:
        """Return the weights of an image's regions, for each object drawn on it."""
        return [self.index.region_map(number).weights(one) for one in self.boxed.get(number, ())]

    def narrowed(self, regions: int) -> Self:
        """Keep only so many of each positive bag's likeliest instances."""
        kept = [np.argsort(-weights)[:regions] for weights in self.prior]
        self.positives = [bag[rows] for bag, rows in zip(self.positives, kept, strict=True)]
        self.prior = [weights[rows] for weights, rows in zip(self.prior, kept, strict=True)]
        return self

    def training(self, negatives: int) -> tuple[list[np.ndarray], list[int | None]]:
        """Return all bags and their labels; background images make up that many negatives."""
        bags = [*self.positives, *self.negatives, *self.background]
        labels: list[int | None] = [1] * len(self.positives)
        labels += [0] * max(len(self.negatives), negatives, 0 if self.said is None else STAND_INS)
        if len(bags) == len(self.positives):  # nothing else is known, but the mean is the origin
            bags.append(np.zeros_like(bags[0][:1]))
        return bags, (labels + [None] * len(bags))[: len(bags)]

    def _thinned(self, numbers: np.ndarray) -> list[int]:
        """Keep the newest, then the boxed, then an even draw that a further mark hardly changes.

        The hardest ones would teach worse: they are mostly near misses and mistakes.
        """
        older, newest = numbers[:-NEWEST].tolist(), numbers[-NEWEST:].tolist()
        older.sort(key=lambda number: (number not in self.boxed, number * GOLDEN % 1))
        return sorted([*newest, *older][:MOST_BAGS])

    def _prior(self, number: int, bag: np.ndarray) -> np.ndarray:
        central = self.index.region_map(number).centrality
        if self.said is None:
            return central
        scores = (bag @ self.said).astype(float)
        return np.asarray(central * np.exp((scores - scores.max()) / WORDS_STEP))
