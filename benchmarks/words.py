"""What words cost: time to index, time a round, disk and memory."""

import itertools
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.rounds import WORDS, marked_search
from benchmarks.synthetic import Figures, Workshop
from benchmarks.timing import seconds
from lcbir import Collection, Search
from lcbir._core.threads import count_cores
from segmentation.models import SIGLIP, SIGLIP_TEXT
from segmentation.models.networks._siglip import INPUT_SIDE, Siglip

PHOTOS, ROUNDS = 1000, 15
SEARCHING = """
import sys, psutil, lcbir
search = lcbir.Collection.open(sys.argv[1]).search("0")
for words in sys.argv[2:]:
    search.words = words
    search.rank()
print(psutil.Process().memory_info().rss)
"""


def measure(workshop: Workshop) -> Figures:
    photos = workshop.spread(PHOTOS)
    SIGLIP.prepare(), SIGLIP_TEXT.prepare()
    plain = workshop.real("plain", photos)
    marked_search(plain, 0)
    with tempfile.TemporaryDirectory() as folder:
        before = stored(plain)
        worded = Collection.open(shutil.copytree(plain.directory, Path(folder) / "worded"))
        rate = len(worded) / seconds(lambda: worded.index_words(device="cpu"))
        yield "words_images_a_second", rate
        yield "words_vs_network", rate / network_rate(photos[::8])
        each, once = stored(worded) - before
        yield "words_kilobytes_an_image", float(each / len(worded) / 1e3)
        yield "words_megabytes_a_collection", float(once / 1e6)
        yield "words_resident_megabytes", (resident(worded, *WORDS) - resident(plain, "")) / 1e6
        yield from rounds(worded)


def rounds(worded: Collection) -> Figures:
    """Each is over a round from ten relevant and ten irrelevant marks, on the same collection."""
    marked, alone = marked_search(worded, 1), worded.search("alone")
    base = seconds(marked.rank, ROUNDS)
    yield "marked_round_milliseconds", 1000 * base
    yield "typed_vs_marked", float(np.mean([typed(alone, words) for words in WORDS])) / base
    yield "both_vs_marked", float(np.mean([typed(marked, words) for words in WORDS])) / base
    fresh = (f"{words} {n}" for n in itertools.count() for words in WORDS)
    yield "new_words_vs_marked", seconds(lambda: rank_by(alone, next(fresh)), ROUNDS) / base


def rank_by(search: Search, words: str) -> None:
    search.words = words
    search.rank()


def typed(search: Search, words: str) -> float:
    rank_by(search, words)
    return seconds(search.rank, ROUNDS)


def network_rate(photos: list[Path]) -> float:
    """The image tower alone, on ready pixels, in one single-threaded session for each core."""
    images = [Image.open(photo).convert("RGB").resize((INPUT_SIDE, INPUT_SIDE)) for photo in photos]
    networks = [Siglip("cpu") for _ in range(count_cores())]

    def share(i: int) -> None:
        for image in images[i :: len(networks)]:
            networks[i].compute_values([image])

    with ThreadPoolExecutor(len(networks)) as pool:
        return len(images) / seconds(lambda: list(pool.map(share, range(len(networks)))))


def stored(collection: Collection) -> np.ndarray:
    """Return the bytes that grow with the images, caches included, and those that do not."""
    collection.prepare()
    collection._backend.store.database.fetch_rows("PRAGMA wal_checkpoint(TRUNCATE)")
    space = collection._backend.indexes.get(None, lambda *_: None).projection.to_bytes().size
    total = sum(path.stat().st_size for path in collection.directory.rglob("*"))
    return np.array([total - space, space])


def resident(collection: Collection, *words: str) -> int:
    command = [sys.executable, "-c", SEARCHING, str(collection.directory), *words]
    return int(subprocess.check_output(command))
