"""Rounds of feedback as a review has them: each is a ranking that comes after new marks."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.synthetic import N_REGIONS, BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection, Search

METHODS = ("auto", "il-smil", "rw-svm")
# What is typed. There is one simulated search for each, with or without its words.
QUERIES = ("dog", "red kayak", "lamp", "tennis court", "a cup of coffee")
# The hits of a round, which is the default of `rank`.
N_HITS = 48
N_ROUNDS = 8
# A round adds this many relevant marks, and as many irrelevant ones.
N_NEW_MARKS = 3
# The numbers of marks at which a round is timed.
MARK_COUNTS = (20, 80, 800, 1000)
# The size of the large collection. `--images` can add a larger one.
LARGE = 100_000


@dataclass(frozen=True)
class RoundFigures:
    """Means over the rounds of several searches.

    Attributes
    ----------
    ranking_seconds, highlight_seconds : float
        The time to rank, and then to compute the highlights of the hits.
    agreement : float
        The share of the exact best `N_HITS` that the first and the last round gave.
    """

    ranking_seconds: float
    highlight_seconds: float
    agreement: float


def measure(data: BenchmarkData) -> Figures:
    """Yield how a round's time grows with the marks, on the real photos and a large collection."""
    real = data.index_real("real", data.photos)
    large = data.make_synthetic(min(data.images, LARGE), words=True)
    cases = [(method, large, method) for method in (*METHODS, "whole-image", "words")]
    if len(real) >= 2 * max(MARK_COUNTS):
        cases += [(f"{method}_real", real, method) for method in (*METHODS, "whole-image")]
    ratios = []
    for name, collection, method in cases:
        took = {
            count: _time_round(_start_search(collection, method, seed=1, each=count // 2))
            for count in MARK_COUNTS
        }
        ratios.append((took[1000] / took[20], took[800] / took[80]))
        yield f"marks_1000_vs_20_{name}", ratios[-1][0]
        yield f"marks_800_vs_80_{name}", ratios[-1][1]
    worst = np.max(ratios, axis=0).tolist()
    yield from zip(("marks_1000_vs_20", "marks_800_vs_80"), worst, strict=True)


def measure_rounds(collection: Collection, method: str) -> RoundFigures:
    """Simulate a review for each of the `QUERIES`. The method "words" is `auto` with words."""
    times, agreements = [], []
    for seed in range(len(QUERIES)):
        search = _start_search(collection, method, seed, N_NEW_MARKS)
        for turn, round_times in enumerate(_run_rounds(search)):
            times.append(round_times)
            if turn in (0, N_ROUNDS - 1):
                agreements.append(_measure_agreement(search))
    ranking_seconds, highlight_seconds = np.mean(times, axis=0).tolist()
    return RoundFigures(ranking_seconds, highlight_seconds, float(np.mean(agreements)))


def time_scan(n_images: int) -> float:
    """Return the seconds to multiply so many images' regions, as 192 floats each, by a vector."""
    n_held = min(n_images, LARGE)  # more would not fit in memory, so the time is scaled up
    matrix = np.random.default_rng(0).random((n_held * N_REGIONS, 192), np.float32)
    return time_median(lambda: matrix @ matrix[0], 15) * n_images / n_held


def make_marked_search(
    collection: Collection, seed: int, each: int = 10, words: str | None = None
) -> Search:
    """Return a new search with `each` random images marked irrelevant, and as many relevant.

    The relevant ones are the best for the words, or else a random one and those most like it.
    """
    collection.search(str(seed)).delete()
    search, images = collection.search(str(seed)), collection._backend.store.images
    numbers = np.random.default_rng(seed).choice(images.list_indexed(), each + 1, replace=False)
    first, *others = images.read_photos(numbers.tolist())
    search.words = words
    search.mark_all(irrelevant=[photo.id for photo in others])
    if not words:
        search.mark(first.id)
    search.mark_all(search.rank(limit=each if words else each - 1))
    return search


def _start_search(collection: Collection, method: str, seed: int, each: int) -> Search:
    search = make_marked_search(
        collection, seed, each, QUERIES[seed] if method == "words" else None
    )
    search._backend.change_settings(method="auto" if method == "words" else method)
    return search


def _time_round(search: Search) -> float:
    """Return the median seconds of some rounds, each with one more mark that is then undone."""
    times = []
    for hit in search.rank(limit=N_ROUNDS):
        search.mark(hit)
        times.append(time_median(lambda: search.rank(limit=N_HITS)))
        search.undo()
    return float(np.median(times))


def _run_rounds(search: Search) -> Iterator[tuple[float, float]]:
    """Mark the first hits relevant and the last not. Yield the seconds to rank and to highlight."""
    hits = search.rank(limit=N_HITS)
    for _ in range(N_ROUNDS):
        search.mark_all(hits[:N_NEW_MARKS], hits[-N_NEW_MARKS:])
        started = time.perf_counter()
        hits = search.rank(limit=N_HITS)
        ranked = time.perf_counter()
        for hit in hits:
            hit.mask()
        yield ranked - started, time.perf_counter() - ranked


def _measure_agreement(search: Search) -> float:
    ranking = search._backend.rank()
    approximate = ranking.find_best(ranking.unmarked, N_HITS).numbers
    exact = ranking.find_best(ranking.unmarked, None).numbers[:N_HITS]
    return float(np.isin(exact, approximate).mean())
