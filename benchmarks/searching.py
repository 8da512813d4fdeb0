"""Preparing, opening and searching large collections, which `synthetic.py` makes."""

import json
import subprocess
import sys
from typing import NamedTuple

import numpy as np

from benchmarks.indexing import N_PHOTOS, measure_indexing_rates
from benchmarks.rounds import (
    LARGE,
    METHODS,
    QUERIES,
    RoundFigures,
    make_marked_search,
    measure_rounds,
    time_scan,
)
from benchmarks.screens import time_screens
from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection
from lcbir._core.paths import find_bundled_path

MILLION = 1_000_000
# Opens a collection and ranks. Given words, it goes on to search by them and to show every screen,
# so that its memory is that of a review.
FRESH_PROGRAM = """
import json, sys, threading, time
started = time.perf_counter()
import faiss, psutil, mil, lcbir._api.collection
imported = time.perf_counter()
sizes = []
def watch_memory():
    while True:
        sizes.append(psutil.Process().memory_info().rss / 1e9)
        time.sleep(0.01)
threading.Thread(target=watch_memory, daemon=True).start()
collection = lcbir.Collection.open(sys.argv[1])
search = collection.search("0")
search.rank()
ranked = time.perf_counter()
for method in ("il-smil", "rw-svm", "whole-image"):
    search.rank(method)
for search.words in sys.argv[2:]:
    search.rank()
if sys.argv[2:]:
    from benchmarks.screens import time_screens
    time_screens(collection)
reviewing = psutil.Process().memory_info().rss / 1e9, max(sizes)
search.rank(limit=None)
print(json.dumps([ranked - started, ranked - imported, *reviewing, max(sizes)]))
"""


class FreshProcessFigures(NamedTuple):
    """A new process's time to its first ranking, and its resident memory."""

    seconds: float
    seconds_after_imports: float
    gigabytes_after_review: float
    peak_gigabytes_reviewing: float
    peak_gigabytes_ranking_all: float


def measure(data: BenchmarkData) -> Figures:
    """Yield the name and the value of each figure."""
    count = min(data.images, LARGE)
    large = data.make_synthetic(count)
    yield from _measure_preparing(data, large)
    with_words = data.make_synthetic(count, words=True)
    yield "prepare_seconds_words", _time_rebuild(with_words)
    scan_seconds = time_scan(count)
    rounds = {method: measure_rounds(large, method) for method in METHODS}
    rounds["words"] = measure_rounds(with_words, "words")
    yield from _compare_with_scan(rounds, scan_seconds, "")
    yield from _measure_screens(large, "")
    yield from _measure_opening(data, large)
    if data.images > LARGE:
        yield from _measure_largest(data)


def _measure_preparing(data: BenchmarkData, large: Collection) -> Figures:
    real = data.index_real("real", data.photos)
    indexing_rate = measure_indexing_rates(data.sample_photos(N_PHOTOS), "deep").first
    rebuild_seconds = _time_rebuild(large)
    yield "prepare_seconds", rebuild_seconds
    yield "prepare_vs_index", rebuild_seconds / len(large) * indexing_rate
    yield "prepare_vs_index_real", _time_rebuild(real) / len(real) * indexing_rate
    data.add_synthetic(large, 100)
    yield "add_100_vs_prepare", time_median(large.prepare) / rebuild_seconds


def _measure_largest(data: BenchmarkData) -> Figures:
    """Yield the largest collection's figures. It has words, which double every region's width."""
    suffix = "_million" if data.images == MILLION else f"_{data.images}"
    largest = data.make_synthetic(data.images, words=True)
    yield f"prepare_seconds{suffix}", _time_rebuild(largest)
    scan_seconds = time_scan(len(largest))
    rounds = {method: measure_rounds(largest, method) for method in (*METHODS, "words")}
    yield from _compare_with_scan(rounds, scan_seconds, suffix)
    yield from _measure_screens(largest, suffix)
    fresh = _run_fresh_process(largest, *QUERIES)
    yield f"resident_gigabytes{suffix}", fresh.gigabytes_after_review
    yield f"peak_gigabytes{suffix}", fresh.peak_gigabytes_reviewing
    yield f"peak_gigabytes{suffix}_ranking_all", fresh.peak_gigabytes_ranking_all
    yield f"disk_gigabytes{suffix}", count_stored_bytes(largest) / 1e9


def _compare_with_scan(
    rounds: dict[str, RoundFigures], scan_seconds: float, suffix: str
) -> Figures:
    yield f"scan_milliseconds{suffix}", 1000 * scan_seconds
    for name, figures in rounds.items():
        yield f"round_vs_scan{suffix}_{name}", figures.ranking_seconds / scan_seconds
        yield f"highlights_vs_scan{suffix}_{name}", figures.highlight_seconds / scan_seconds
        yield f"top48_agreement{suffix}_{name}", figures.agreement
    timed = [rounds["auto"], rounds["words"]] if suffix else rounds.values()
    slowest = max(figures.ranking_seconds for figures in timed)
    yield f"round_vs_scan{suffix}", slowest / scan_seconds
    yield f"top48_agreement{suffix}", min(figures.agreement for figures in rounds.values())


def _measure_screens(collection: Collection, suffix: str) -> Figures:
    seconds = time_screens(collection)
    results = float(np.median(seconds.pop("results")))
    yield f"results_screen_milliseconds{suffix}", 1000 * results
    for name, took in seconds.items():
        yield f"{name}_vs_results{suffix}", float(np.median(took)) / results
        yield f"{name}_vs_results{suffix}_first", took[0] / results


def _measure_opening(data: BenchmarkData, large: Collection) -> Figures:
    def run_three_times(collection: Collection) -> FreshProcessFigures:
        make_marked_search(collection, 0)
        runs = [_run_fresh_process(collection) for _ in range(3)]
        return FreshProcessFigures(*np.median(runs, axis=0).tolist())

    small = run_three_times(
        data.index_real("samples", [find_bundled_path("sample_images") / "images"])
    )
    big = run_three_times(large)
    yield "open_vs_samples", big.seconds / small.seconds
    yield "open_vs_samples_imports_aside", big.seconds_after_imports / small.seconds_after_imports
    yield "peak_gigabytes_ranking_all", big.peak_gigabytes_ranking_all
    yield "kilobytes_an_image", count_stored_bytes(large) / len(large) / 1000


def _time_rebuild(collection: Collection) -> float:
    collection._backend.indexes.delete()
    return time_median(Collection.open(collection.directory).prepare)


def count_stored_bytes(collection: Collection) -> int:
    """Return the size of a collection's directory."""
    return sum(path.stat().st_size for path in collection.directory.rglob("*"))


def _run_fresh_process(collection: Collection, *queries: str) -> FreshProcessFigures:
    command = [sys.executable, "-c", FRESH_PROGRAM, str(collection.directory), *queries]
    return FreshProcessFigures(*json.loads(subprocess.check_output(command)))
