"""A round of feedback on a large, made-up collection; see `Workshop.grow` for how it is made."""

import json
import shutil
import subprocess
import sys
from functools import partial

import numpy as np

from benchmarks.synthetic import REGIONS, Figures, Workshop
from benchmarks.timing import seconds
from lcbir import Collection, Search
from lcbir._util.paths import bundled

METHODS, SEARCHES, LIMIT = ("auto", "il-smil", "rw-svm"), 5, 48
# A fresh process opens a collection and ranks; then it searches on, for the sake of its memory.
FRESH = """
import json, sys, time
started = time.perf_counter()
import faiss, psutil, mil, lcbir._collection
imported = time.perf_counter()
search = lcbir.Collection.open(sys.argv[1]).search("0")
search.rank()
ranked = time.perf_counter()
for method in ("il-smil", "rw-svm", "whole-image"):
    search.rank(method)
search.rank(limit=None)
print(json.dumps([ranked - started, ranked - imported, psutil.Process().memory_info().rss]))
"""


def measure(workshop: Workshop) -> Figures:
    for count in (workshop.images // 10, workshop.images):
        large = workshop.made_up(count)
        shutil.rmtree(large.directory / "cache", ignore_errors=True)
        yield f"prepare_seconds_{count}", (preparing := seconds(large.prepare))
    workshop.grow(large, 100)
    yield "add_100_vs_prepare", seconds(large.prepare) / preparing
    yield from rounds(large)

    samples = workshop.real("samples", [bundled("sample_images") / "images"])
    marked_search(samples, 0)
    small, big = (np.median([fresh(one) for _ in range(3)], axis=0) for one in (samples, large))
    yield "open_vs_samples", float(big[0] / small[0])
    yield "open_vs_samples_imports_aside", float(big[1] / small[1])
    yield "resident_gigabytes", float(big[2] / 1e9)
    stored = sum(path.stat().st_size for path in large.directory.rglob("*"))
    yield "kilobytes_an_image", stored / len(large) / 1000


def rounds(large: Collection) -> Figures:
    searches = [marked_search(large, seed) for seed in range(SEARCHES)]
    matrix = np.random.default_rng(0).random((len(large) * REGIONS, 192), np.float32)
    scan = seconds(lambda: matrix @ matrix[0], 15)
    yield "scan_milliseconds", 1000 * scan
    ratios, agreements = [], []
    for method in METHODS:
        ratios.append(
            float(np.mean([seconds(partial(s.rank, method, LIMIT), 9) for s in searches])) / scan
        )
        yield f"round_vs_scan_{method}", ratios[-1]
        shared = [set(s.rank(method, LIMIT)) & set(s.rank(method, None)[:LIMIT]) for s in searches]
        agreements.append(float(np.mean([len(hits) for hits in shared])) / LIMIT)
    yield "round_vs_scan", max(ratios)
    yield "top48_agreement", min(agreements)


def marked_search(collection: Collection, seed: int) -> Search:
    """Mark an image and the nine most like it relevant, and ten at random irrelevant."""
    collection.search(str(seed)).delete()
    search, rng = collection.search(str(seed)), np.random.default_rng(seed)
    first, *others = collection._store.images.photos(
        (rng.choice(len(collection), 11, False) + 1).tolist()
    )
    search.mark(first.id)
    for photo in others:
        search.mark(photo.id, relevant=False)
    for hit in search.rank(limit=9):
        search.mark(hit.id)
    return search


def fresh(collection: Collection) -> list[float]:
    return list(
        json.loads(subprocess.check_output([sys.executable, "-c", FRESH, collection.directory]))
    )
