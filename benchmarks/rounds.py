"""Rounds of feedback as a review has them: each comes after new marks."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.synthetic import REGIONS, Figures, Workshop
from benchmarks.timing import seconds
from lcbir import Collection, Search
from lcbir._core.types import Mark

METHODS = ("auto", "il-smil", "rw-svm")
WORDS = ("dog", "red kayak", "lamp", "tennis court", "a cup of coffee")
LIMIT, ROUNDS, NEW = 48, 8, 3
MARKS, LARGE = (20, 80, 800, 1000), 100_000


@dataclass(frozen=True)
class Review:
    """Means over several searches: the seconds of a round and of its highlights, and the share of
    the exact top 48 that the first and the last round gave.
    """

    round: float
    highlights: float
    agreement: float

    @classmethod
    def of(cls, collection: Collection, method: str) -> "Review":
        times, shares = [], []
        for seed in range(len(WORDS)):
            search = _searching(collection, method, seed, NEW)
            for turn, (ranking, lighting) in enumerate(_rounds(search)):
                times.append((ranking, lighting))
                if turn in (0, ROUNDS - 1):
                    shares.append(_agreement(search))
        ranking, lighting = np.mean(times, axis=0).tolist()
        return cls(ranking, lighting, float(np.mean(shares)))


def measure(workshop: Workshop) -> Figures:
    """How a round grows with the marks: on the real photos, and on a large collection's codes."""
    real, worst = workshop.real("real", workshop.photos), []
    large = workshop.made_up(min(workshop.images, LARGE), words=True)
    cases = [(method, large, method) for method in (*METHODS, "whole-image", "words")]
    if len(real) >= 2 * max(MARKS):
        cases += [(f"{method}_real", real, method) for method in (*METHODS, "whole-image")]
    for name, collection, method in cases:
        took = {n: _after_a_mark(_searching(collection, method, 1, n // 2)) for n in MARKS}
        worst.append((took[1000] / took[20], took[800] / took[80]))
        yield f"marks_1000_vs_20_{name}", worst[-1][0]
        yield f"marks_800_vs_80_{name}", worst[-1][1]
    yield from zip(("marks_1000_vs_20", "marks_800_vs_80"), np.max(worst, 0).tolist(), strict=True)


def scan_seconds(images: int) -> float:
    """The time to multiply that many images' regions, as 192 floats each, by a vector."""
    some = min(images, LARGE)  # more would not fit in memory, so it is these over and over
    matrix = np.random.default_rng(0).random((some * REGIONS, 192), np.float32)
    return seconds(lambda: matrix @ matrix[0], 15) * images / some


def marked_search(
    collection: Collection, seed: int, each: int = 10, words: str | None = None
) -> Search:
    """Mark `each` images at random irrelevant, and as many relevant.

    Those are the best for the words, or else one at random and those most like it.
    """
    collection.search(str(seed)).delete()
    search, rng = collection.search(str(seed)), np.random.default_rng(seed)
    numbers = rng.choice(collection._backend.store.images.list_indexed(), each + 1, replace=False)
    first, *others = collection._backend.store.images.read_photos(numbers.tolist())
    search.words = words
    search.update([(photo.id, Mark(False)) for photo in others])
    if not words:
        search.mark(first.id)
    search.update([(hit.id, Mark(True)) for hit in search.rank(limit=each - (not words))])
    return search


def _searching(collection: Collection, method: str, seed: int, each: int) -> Search:
    """With "words" for the method, `auto` ranks by words and marks."""
    search = marked_search(collection, seed, each, WORDS[seed] if method == "words" else None)
    search.configure(method="auto" if method == "words" else method)
    return search


def _after_a_mark(search: Search) -> float:
    """The median round, each with another mark that is then taken back."""
    times = []
    for hit in search.rank(None, ROUNDS):
        search.mark(hit)
        times.append(seconds(partial(search.rank, None, LIMIT)))
        search.undo()
    return float(np.median(times))


def _rounds(search: Search) -> Iterator[tuple[float, float]]:
    """Mark the first three of the screen relevant and the last three not, and rank again."""
    hits = search.rank(None, LIMIT)
    for _ in range(ROUNDS):
        search.update([(hit.id, Mark(hit in hits[:NEW])) for hit in hits[:NEW] + hits[-NEW:]])
        started = time.perf_counter()
        hits = search.rank(None, LIMIT)
        ranked = time.perf_counter()
        for hit in hits:
            hit.mask()
        yield ranked - started, time.perf_counter() - ranked


def _agreement(search: Search) -> float:
    results = search.results()
    rough, exact = (results._ranking.top(results._unmarked, n)[0][:LIMIT] for n in (LIMIT, None))
    return float(np.isin(exact, rough).mean())
