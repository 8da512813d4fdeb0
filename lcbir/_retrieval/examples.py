"""What the methods learn from: the marked images' bags, and the collection behind them."""

from collections.abc import Mapping

import numpy as np

from lcbir._errors import LcbirError
from lcbir._retrieval.index import Index
from lcbir._values import Mark
from segmentation.vectors import unit


class Examples:
    """`relevant` and `irrelevant` are image numbers, ascending.

    A relevant image is one positive bag, or a bag of one instance for each box that is `drawn` on
    it. `centrality` has a weight for each positive instance.
    """

    def __init__(self, index: Index, marks: Mapping[int, Mark]) -> None:
        self.index = index
        numbers = np.array(sorted(marks), dtype=int)
        numbers = numbers[index.has(numbers)]
        sides = np.array([marks[number].relevant for number in numbers], dtype=bool)
        self.relevant, self.irrelevant = numbers[sides], numbers[~sides]
        if not len(self.relevant):
            raise LcbirError("No relevant image is described yet: wait for the indexing to finish.")
        self.drawn = {
            number: [index.layout(number).box_weights(box) for box in marks[number].boxes]
            for number in self.relevant.tolist()
            if marks[number].boxes
        }
        self.positives: list[np.ndarray] = []
        self.centrality: list[np.ndarray] = []
        for number, bag in zip(self.relevant.tolist(), index.bags(self.relevant), strict=True):
            boxed = [unit(weights @ bag)[None] for weights in self.drawn.get(number, [])]
            self.positives += boxed or [bag]
            self.centrality += [np.ones(1)] * len(boxed) or [index.layout(number).centrality]
        self.negatives = index.bags(self.irrelevant)
        self.background = [bag for n, bag in index.background.items() if n not in marks]

    def training(self, negatives: int) -> tuple[list[np.ndarray], list[int | None]]:
        """Return all bags and their labels; background images make up that many negatives."""
        bags = [*self.positives, *self.negatives, *self.background]
        labels: list[int | None] = [1] * len(self.positives)
        labels += [0] * max(len(self.negatives), negatives)
        if len(bags) == len(self.positives):  # nothing else is known, but the mean is the origin
            bags.append(np.zeros_like(bags[0][:1]))
        return bags, (labels + [None] * len(bags))[: len(bags)]
