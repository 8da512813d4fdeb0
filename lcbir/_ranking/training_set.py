"""What the methods learn from: the marked images' bags, and the collection behind them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from lcbir._core.types import Mark
from lcbir._index.index import Index
from segmentation.vectors import normalize

# A region is e times as likely to be the thing for each step of this size along the text's vector.
TEXT_TEMPERATURE = 0.025
# What a text query finds and the user rejects is a near miss. Alone, those would teach against
# the thing, so ordinary images make up this many negative bags.
MIN_TEXT_NEGATIVES = 32
# More positive or negative bags than these teach no more, and cost as their square.
MAX_BAGS = 48
# The newest marks are always among them, so that the user sees each mark take effect.
NEWEST_MARKS = 12
# Multiples of this spread evenly over the unit interval, whichever numbers they are of.
GOLDEN_RATIO = (5**0.5 - 1) / 2
# A long span repeats itself, so its bag takes only the frames that differ most, and of their
# regions again those that differ most.
MAX_SPAN_FRAMES = 32
MAX_SPAN_INSTANCES = 256


@dataclass(frozen=True)
class SpanMark(Mark):
    """The mark of consecutive `frames`, which make one bag. It lies on one that stands for all."""

    frames: tuple[int, ...] = ()


class TrainingSet:
    """The bags of a query's marked images. A bag is an image's regions, one in each row.

    The bag of a `SpanMark` has regions of all its frames.

    Parameters
    ----------
    index : Index
        The collection's regions.
    marks : mapping
        Each marked image's number and its mark, the oldest first. An image whose mark is None is
        neither learned from nor part of the background.
    text_direction : ndarray, optional
        The direction among the regions that a text query names.

    Attributes
    ----------
    marked : list of int
        The numbers of all the marked images.
    relevant, irrelevant : ndarray
        Those that are learned from, ascending.
    objects : dict
        The objects on each relevant image that has some.
    positives, negatives : list of ndarray
        The bags of at most `MAX_BAGS` images each. A relevant image with objects gives a bag of one
        instance for each object.
    prior : list of ndarray
        How likely each positive instance is to be the thing. Those near the middle of their image
        are, and those that lie along `text_direction`.
    background : list of ndarray
        The bags of a fixed sample of unmarked images.
    """

    def __init__(
        self,
        index: Index,
        marks: Mapping[int, Mark | None],
        text_direction: np.ndarray | None = None,
    ) -> None:
        self.index = index
        self.marked = list(marks)
        self.text_direction = text_direction
        used = {number: mark for number, mark in marks.items() if mark}
        numbers = np.fromiter(used, int)
        numbers = numbers[index.has(numbers)]
        is_relevant = np.array([used[number].relevant for number in numbers.tolist()], dtype=bool)
        self.relevant = np.sort(numbers[is_relevant])
        self.irrelevant = np.sort(numbers[~is_relevant])
        self.objects = {
            number: used[number].objects
            for number in self.relevant.tolist()
            if used[number].objects
        }
        self.positives: list[np.ndarray] = []
        self.prior: list[np.ndarray] = []
        self._spans = {n: mark.frames for n, mark in used.items() if isinstance(mark, SpanMark)}
        chosen = self._subsample(numbers[is_relevant])
        for number, bag in zip(chosen, index.get_bags(chosen), strict=True):
            self._add_positive(number, bag)
        chosen = self._subsample(numbers[~is_relevant])
        self.negatives = [
            self._join_frames(number)[0] if number in self._spans else bag
            for number, bag in zip(chosen, index.get_bags(chosen), strict=True)
        ]
        self.background = [bag for number, bag in index.background.items() if number not in marks]

    @property
    def mark_count(self) -> int:
        """How many marked images the index has."""
        return len(self.relevant) + len(self.irrelevant)

    def weigh_objects(self, number: int) -> list[np.ndarray]:
        """Return the weights of an image's regions, for each object that is marked on it."""
        objects = self.objects.get(number, ())
        return [self.index.read_region_map(number).weigh_regions(thing) for thing in objects]

    def keep_likeliest(self, count: int) -> Self:
        """Reduce each positive bag to its `count` likeliest instances, in place."""
        kept = [np.argsort(-weights)[:count] for weights in self.prior]
        self.positives = [bag[rows] for bag, rows in zip(self.positives, kept, strict=True)]
        self.prior = [weights[rows] for weights, rows in zip(self.prior, kept, strict=True)]
        return self

    def label_bags(self, min_negatives: int) -> tuple[list[np.ndarray], list[int | None]]:
        """Return all bags and their labels: 1, 0, or None for the background.

        Background images are labelled 0 as far as it takes to have `min_negatives` negative bags.
        """
        if self.text_direction is not None:
            min_negatives = max(min_negatives, MIN_TEXT_NEGATIVES)
        bags = [*self.positives, *self.negatives, *self.background]
        if len(bags) == len(self.positives):  # nothing else is known, but the mean is the origin
            bags.append(np.zeros_like(bags[0][:1]))
        labels: list[int | None] = [1] * len(self.positives)
        labels += [0] * max(len(self.negatives), min_negatives)
        return bags, (labels + [None] * len(bags))[: len(bags)]

    def _add_positive(self, number: int, bag: np.ndarray) -> None:
        if number in self.objects:
            for weights in self.weigh_objects(number):
                self.positives.append(normalize(weights @ bag)[None])
                self.prior.append(np.ones(1))
            return
        if number in self._spans:
            bag, centrality = self._join_frames(number)
        else:
            centrality = self.index.read_region_map(number).centrality
        self.positives.append(bag)
        self.prior.append(self._compute_prior(bag, centrality))

    def _join_frames(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the bag of the span that a frame stands for, and each instance's centrality."""
        index = self.index
        frames = np.array([number, *(frame for frame in self._spans[number] if frame != number)])
        frames = frames[index.has(frames)]
        frames = frames[_select_varied(index.get_whole_vectors(frames), 1, MAX_SPAN_FRAMES)]
        bags = index.get_bags(frames)
        centrality = np.concatenate(
            [index.read_region_map(each).centrality for each in frames.tolist()]
        )
        instances = np.vstack(bags)
        rows = _select_varied(instances, len(bags[0]), MAX_SPAN_INSTANCES)
        return instances[rows], centrality[rows]

    def _subsample(self, numbers: np.ndarray) -> list[int]:
        """Keep the newest, then those with objects, then an even draw that a mark hardly changes.

        The hardest examples would teach worse: they are mostly near misses and mistakes.
        """
        older, newest = numbers[:-NEWEST_MARKS].tolist(), numbers[-NEWEST_MARKS:].tolist()
        older.sort(key=lambda number: (number not in self.objects, number * GOLDEN_RATIO % 1))
        return sorted([*newest, *older][:MAX_BAGS])

    def _compute_prior(self, bag: np.ndarray, centrality: np.ndarray) -> np.ndarray:
        if self.text_direction is None:
            return centrality
        scores = (bag @ self.text_direction).astype(float)
        return np.asarray(centrality * np.exp((scores - scores.max()) / TEXT_TEMPERATURE))


def _select_varied(vectors: np.ndarray, n_first: int, count: int) -> list[int]:
    """Return the first rows, and then always the one that is least like those, up to `count`.

    >>> _select_varied(np.array([[1, 0], [0.8, 0.6], [0, 1], [0.6, 0.8]]), 1, 2)
    [0, 2]
    """
    if len(vectors) <= count:
        return list(range(len(vectors)))
    chosen = list(range(n_first))
    similarity = (vectors @ vectors[:n_first].T).max(axis=1)
    while len(chosen) < count:
        chosen.append(int(similarity.argmin()))
        similarity = np.maximum(similarity, vectors @ vectors[chosen[-1]])
    return chosen
