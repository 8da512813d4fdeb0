"""Large, made-up collections; see `Workshop.grow` for how they are made."""

import json
import subprocess
import sys

import numpy as np

from benchmarks.indexing import PHOTOS, index_rates
from benchmarks.rounds import LARGE, METHODS, WORDS, Review, marked_search, scan_seconds
from benchmarks.synthetic import Figures, Workshop
from benchmarks.timing import seconds
from lcbir import Collection
from lcbir._core.paths import bundled_path
from lcbir._review.views import PAGE_SIZE

MILLION = 1_000_000
# A fresh process opens a collection and ranks; then it searches on, for the sake of its memory.
FRESH = """
import json, sys, time
started = time.perf_counter()
import faiss, psutil, mil, lcbir._api.collection
imported = time.perf_counter()
search = lcbir.Collection.open(sys.argv[1]).search("0")
search.rank()
ranked = time.perf_counter()
for method in ("il-smil", "rw-svm", "whole-image"):
    search.rank(method)
for search.words in sys.argv[2:]:
    search.rank()
search.results().paging(36).page(0)
reviewing = psutil.Process().memory_info()
search.rank(limit=None)
everything = psutil.Process().memory_info().rss
sizes = reviewing.rss - getattr(reviewing, "shared", 0), reviewing.rss, everything
print(json.dumps([ranked - started, ranked - imported, *(size / 1e9 for size in sizes)]))
"""


def measure(workshop: Workshop) -> Figures:
    count = min(workshop.images, LARGE)
    yield from _preparing(workshop, large := workshop.made_up(count))
    scan, worded = scan_seconds(count), workshop.made_up(count, words=True)
    yield "prepare_seconds_words", _prepare_anew(worded)
    reviews = {method: Review.of(large, method) for method in METHODS}
    yield from _rounds(reviews | {"words": Review.of(worded, "words")}, scan, "")
    yield "page_vs_scan", _page_seconds(large) / scan
    yield from _opening(workshop, large)
    if workshop.images > LARGE:
        yield from _largest(workshop)


def _preparing(workshop: Workshop, large: Collection) -> Figures:
    real = workshop.real("real", workshop.photos)
    rate = index_rates(workshop.spread(PHOTOS), "deep")[0]
    yield "prepare_seconds", (preparing := _prepare_anew(large))
    yield "prepare_vs_index", preparing / len(large) * rate
    yield "prepare_vs_index_real", _prepare_anew(real) / len(real) * rate
    workshop.grow(large, 100)
    yield "add_100_vs_prepare", seconds(large.prepare) / preparing


def _largest(workshop: Workshop) -> Figures:
    """It has words, which doubles the width of what every method scans."""
    suffix = "_million" if workshop.images == MILLION else f"_{workshop.images}"
    largest = workshop.made_up(workshop.images, words=True)
    yield f"prepare_seconds{suffix}", _prepare_anew(largest)
    scan = scan_seconds(len(largest))
    reviews = {method: Review.of(largest, method) for method in (*METHODS, "words")}
    yield from _rounds(reviews, scan, suffix)
    yield f"page_vs_scan{suffix}", _page_seconds(largest) / scan
    *_, own, reviewing, everything = _fresh(largest, *WORDS)
    yield f"resident_gigabytes{suffix}", reviewing
    yield f"resident_gigabytes{suffix}_mapped_files_aside", own
    yield f"resident_gigabytes{suffix}_ranking_all", everything
    yield f"disk_gigabytes{suffix}", _stored(largest) / 1e9


def _rounds(reviews: dict[str, Review], scan: float, suffix: str) -> Figures:
    yield f"scan_milliseconds{suffix}", 1000 * scan
    for name, review in reviews.items():
        yield f"round_vs_scan{suffix}_{name}", review.round / scan
        yield f"highlights_vs_scan{suffix}_{name}", review.highlights / scan
        yield f"top48_agreement{suffix}_{name}", review.agreement
    timed = [reviews["auto"], reviews["words"]] if suffix else reviews.values()
    yield f"round_vs_scan{suffix}", max(review.round for review in timed) / scan
    yield f"top48_agreement{suffix}", min(review.agreement for review in reviews.values())


def _page_seconds(collection: Collection) -> float:
    """The app's round, which also gathers each tile's burst."""
    search = marked_search(collection, 0)
    return seconds(lambda: search.results().paging(PAGE_SIZE).page(0), 5)


def _opening(workshop: Workshop, large: Collection) -> Figures:
    both = workshop.real("samples", [bundled_path("sample_images") / "images"]), large
    for one in both:
        marked_search(one, 0)
    small, big = (np.median([_fresh(one) for _ in range(3)], axis=0) for one in both)
    yield "open_vs_samples", float(big[0] / small[0])
    yield "open_vs_samples_imports_aside", float(big[1] / small[1])
    yield "resident_gigabytes", float(big[-1])
    yield "kilobytes_an_image", _stored(large) / len(large) / 1000


def _prepare_anew(collection: Collection) -> float:
    collection._backend.indexes.delete()
    return seconds(Collection.open(collection.directory).prepare)


def _stored(collection: Collection) -> int:
    return sum(path.stat().st_size for path in collection.directory.rglob("*"))


def _fresh(collection: Collection, *words: str) -> list[float]:
    command = [sys.executable, "-c", FRESH, str(collection.directory), *words]
    return list(json.loads(subprocess.check_output(command)))
