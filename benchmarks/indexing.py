"""The speed of indexing, in images a second on all cores, and its memory."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from PIL import Image

from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection
from lcbir._core.threads import count_cores
from segmentation.models import Inference
from segmentation.models.networks._dinov2 import PATCH_SIDE, WEIGHTS, choose_patch_grid

# The photos that are indexed for each rate.
N_PHOTOS = 600
# This many of them are also enlarged to a camera's size.
N_LARGE_PHOTOS = 120
# The photos that PyTorch embeds at a time.
TORCH_BATCH_SIZE = 16
# How often the memory of the indexer and its workers is sampled.
MEMORY_POLL_SECONDS = 0.2
# Indexes the files that its standard input lists. The features are classic, to keep it short.
INDEXER_PROGRAM = """
import sys, lcbir
lcbir.Collection.open(sys.argv[1], "classic").add(sys.stdin.read().splitlines())
"""


class IndexingRates(NamedTuple):
    """Images a second: when they are first added, and when the same files are scanned again."""

    first: float
    rescan: float


def measure(data: BenchmarkData) -> Figures:
    """Yield the name and the value of each figure, or the reason that it has none."""
    photos = data.sample_photos(N_PHOTOS)
    network_rate = measure_network_rate(photos[::3])
    deep = measure_indexing_rates(photos, "deep")
    yield "images_a_second", deep.first
    yield "index_vs_network", deep.first / network_rate
    if importlib.util.find_spec("transformers"):
        yield "index_vs_torch", deep.first / measure_torch_rate(photos[::3])
    else:
        yield "index_vs_torch", "needs the torch extra"
    yield "rescan_vs_index", deep.first / deep.rescan
    yield "classic_vs_deep", measure_indexing_rates(photos, "classic").first / deep.first
    yield from measure_large_photos(photos[:N_LARGE_PHOTOS])
    for_few, for_many = (measure_peak_megabytes(data.photos[:n]) for n in (200, 2000))
    yield "index_memory_tenfold", for_many / for_few


def measure_large_photos(photos: list[Path]) -> Figures:
    """Yield the size of the photos as a camera's JPEGs, and their rate over the originals'."""
    with tempfile.TemporaryDirectory() as folder:
        copies = [write_enlarged(photo, Path(folder, f"{i}.jpg")) for i, photo in enumerate(photos)]
        yield "large_jpeg_megabytes", float(np.mean([path.stat().st_size for path in copies])) / 1e6
        small_rate = measure_indexing_rates(photos, "deep").first
        yield "large_jpeg_vs_small", measure_indexing_rates(copies, "deep").first / small_rate


def measure_indexing_rates(photos: list[Path], features: str) -> IndexingRates:
    """Return the rates from files to committed rows, the workers' start included."""
    with tempfile.TemporaryDirectory() as folder:
        collection = Collection.open(folder, features)
        first, rescan = (
            time_median(lambda: collection.add(photos, device="cpu")) for _ in range(2)
        )
        return IndexingRates(len(photos) / first, len(photos) / rescan)


def measure_network_rate(photos: list[Path]) -> float:
    """Return the rate of DINOv2 alone, on ready pixels, with a single-threaded session a core."""
    inputs = []
    for image in map(Image.open, photos):
        rows, columns = choose_patch_grid(image.size, 256)
        resized = image.convert("RGB").resize((columns * PATCH_SIDE, rows * PATCH_SIDE))
        inputs.append(np.asarray(resized)[None])
    n_cores = count_cores()
    networks = [Inference("cpu", threads=1).load_dinov2() for _ in range(n_cores)]

    def run_on_core(core: int) -> None:
        for pixels in inputs[core::n_cores]:
            networks[core].compute_tokens(pixels)

    with ThreadPoolExecutor(n_cores) as pool:
        return len(inputs) / time_median(lambda: list(pool.map(run_on_core, range(n_cores))))


def measure_torch_rate(photos: list[Path]) -> float:
    """Return the rate of what other tools do: read files, and embed them whole in batches."""
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(WEIGHTS.repository, revision=WEIGHTS.revision).eval()

    def embed(paths: list[Path]) -> None:
        for start in range(0, len(paths), TORCH_BATCH_SIZE):
            batch = paths[start : start + TORCH_BATCH_SIZE]
            pixels = np.array(
                [Image.open(path).convert("RGB").resize((224, 224)) for path in batch]
            )
            with torch.inference_mode():
                model((torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255 - 0.45) / 0.226)

    embed(photos[:TORCH_BATCH_SIZE])  # to warm up
    return len(photos) / time_median(lambda: embed(photos))


def write_enlarged(photo: Path, path: Path) -> Path:
    """Write a 12-megapixel JPEG, with enough noise to be a camera's size, and return its path."""
    pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000)), np.int16)
    noise = np.random.default_rng(0).integers(-7, 8, (3000, 4000, 1), np.int16)
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def measure_peak_megabytes(photos: list[Path]) -> float:
    """Return the most memory that an indexer and its workers hold together."""
    peak_bytes = 0
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", INDEXER_PROGRAM, folder]
        indexer = psutil.Popen(command, stdin=subprocess.PIPE)
        with indexer.stdin:
            indexer.stdin.write(b"\n".join(map(os.fsencode, photos)))
        while indexer.poll() is None:
            with suppress(psutil.Error):  # a worker may end while it is being measured
                processes = [indexer, *indexer.children()]
                n_bytes = sum(process.memory_info().rss for process in processes)
                peak_bytes = max(peak_bytes, n_bytes)
            time.sleep(MEMORY_POLL_SECONDS)
    return peak_bytes / 1e6
