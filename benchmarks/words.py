"""What words cost: time to index, time a round, disk and memory."""

import itertools
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.rounds import QUERIES, make_marked_search
from benchmarks.searching import count_stored_bytes
from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection, Search
from lcbir._core.progress import no_progress
from lcbir._core.threads import count_cores
from segmentation.models import SIGLIP, SIGLIP_TEXT, Inference
from segmentation.models.networks._siglip import INPUT_SIDE

# The photos that are indexed.
N_PHOTOS = 1000
# A round's time is the median of this many.
N_REPEATS = 15
# The words of the queries that have three parts.
TRIPLES = ("dog", "cat", "person"), ("lamp", "mirror", "bed"), ("boat", "bridge", "car")
# Ranks by each of its arguments, and prints its resident memory.
SEARCHING_PROGRAM = """
import sys, psutil, lcbir
search = lcbir.Collection.open(sys.argv[1]).search("0")
for words in sys.argv[2:]:
    search.words = words
    search.rank()
print(psutil.Process().memory_info().rss)
"""


def measure(data: BenchmarkData) -> Figures:
    """Yield the name and the value of each figure."""
    photos = data.sample_photos(N_PHOTOS)
    Inference("cpu").download([SIGLIP, SIGLIP_TEXT])
    plain = data.index_real("plain", photos)
    make_marked_search(plain, 0)
    with tempfile.TemporaryDirectory() as folder:
        bytes_before = measure_disk(plain)
        with_words = Collection.open(shutil.copytree(plain.directory, Path(folder) / "words"))
        rate = len(with_words) / time_median(lambda: with_words.index_words(device="cpu"))
        yield "words_images_a_second", rate
        yield "words_vs_network", rate / measure_network_rate(photos[::8])
        growing_bytes, fixed_bytes = measure_disk(with_words) - bytes_before
        yield "words_kilobytes_an_image", float(growing_bytes / len(with_words) / 1e3)
        yield "words_megabytes_a_collection", float(fixed_bytes / 1e6)
        added_memory = measure_memory(with_words, *QUERIES) - measure_memory(plain, "")
        yield "words_resident_megabytes", added_memory / 1e6
        yield from compare_rounds(with_words)


def compare_rounds(collection: Collection) -> Figures:
    """Yield the times of rounds with words, over that of a round from twenty marks alone."""
    marked, unmarked = make_marked_search(collection, 1), collection.search("words alone")
    baseline = time_median(marked.rank, N_REPEATS)
    yield "marked_round_milliseconds", 1000 * baseline
    for name, search in (("typed_vs_marked", unmarked), ("both_vs_marked", marked)):
        yield name, float(np.mean([time_round(search, words) for words in QUERIES])) / baseline
    new_queries = (f"{words} {n}" for n in itertools.count() for words in QUERIES)
    with_new_words = time_median(lambda: rank_by(unmarked, next(new_queries)), N_REPEATS)
    yield "new_words_vs_marked", with_new_words / baseline
    yield from compare_parts(collection.search("parts"))


def compare_parts(search: Search) -> Figures:
    """Yield the time of three parts over the mean of their words': first typed, and typed again."""
    encoder = search._collection.inference.load_text_encoder()

    def time_first_round(words: str) -> float:
        encoder._get_embedding.cache_clear()
        return time_median(lambda: rank_by(search, words))

    singles = [word for triple in TRIPLES for word in triple]
    compounds = [f"{first} or {second} without {third}" for first, second, third in TRIPLES]
    for words in compounds:  # so that neither side pays for the first reading of the descriptors
        rank_by(search, words)
    for name, timer in (
        ("three_new_parts", time_first_round),
        ("three_parts", partial(time_round, search)),
    ):
        one, three = (np.mean([timer(words) for words in each]) for each in (singles, compounds))
        yield f"{name}_vs_one_word", float(three / one)


def rank_by(search: Search, words: str) -> None:
    """Set a search's words, and rank."""
    search.words = words
    search.rank()


def time_round(search: Search, words: str) -> float:
    """Return the seconds of a round whose words have been embedded before."""
    rank_by(search, words)
    return time_median(search.rank, N_REPEATS)


def measure_network_rate(photos: list[Path]) -> float:
    """Return the rate of SigLIP alone, on ready pixels, with a single-threaded session a core."""
    images = [Image.open(photo).convert("RGB").resize((INPUT_SIDE, INPUT_SIDE)) for photo in photos]
    n_cores = count_cores()
    networks = [Inference("cpu", threads=1).load_siglip() for _ in range(n_cores)]

    def run_on_core(core: int) -> None:
        for image in images[core::n_cores]:
            networks[core].compute_values([image])

    with ThreadPoolExecutor(n_cores) as pool:
        return len(images) / time_median(lambda: list(pool.map(run_on_core, range(n_cores))))


def measure_disk(collection: Collection) -> np.ndarray:
    """Return the bytes that grow with the images, caches included, and those that do not."""
    collection.prepare()
    collection._backend.store.database.fetch_rows("PRAGMA wal_checkpoint(TRUNCATE)")
    fixed_bytes = collection._backend.indexes.get(None, no_progress).projection.nbytes
    return np.array([count_stored_bytes(collection) - fixed_bytes, fixed_bytes])


def measure_memory(collection: Collection, *queries: str) -> int:
    """Return the resident bytes of a new process that has ranked by some words."""
    command = [sys.executable, "-c", SEARCHING_PROGRAM, str(collection.directory), *queries]
    return int(subprocess.check_output(command))
