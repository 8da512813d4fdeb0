"""Indexing speed, in images a second on all cores, and its memory."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

from benchmarks.synthetic import Figures, Workshop
from benchmarks.timing import seconds
from lcbir import Collection
from lcbir._core.threads import count_cores
from segmentation.models.networks._dinov2 import PATCH, WEIGHTS, Dinov2, patch_grid

PHOTOS, LARGE_PHOTOS, TORCH_BATCH = 600, 120, 16


def measure(workshop: Workshop) -> Figures:
    photos = workshop.spread(PHOTOS)
    network = network_rate(photos[::3])
    deep, rescan = index_rates(photos, "deep")
    yield "images_a_second", deep
    yield "index_vs_network", deep / network
    has_torch = importlib.util.find_spec("transformers")
    yield "index_vs_torch", deep / torch_rate(photos[::3]) if has_torch else "needs the torch extra"
    yield "rescan_vs_index", deep / rescan
    yield "classic_vs_deep", index_rates(photos, "classic")[0] / deep
    with tempfile.TemporaryDirectory() as folder:
        large = [
            enlarged(photo, Path(folder) / f"{i}.jpg")
            for i, photo in enumerate(photos[:LARGE_PHOTOS])
        ]
        yield "large_jpeg_megabytes", float(np.mean([path.stat().st_size for path in large])) / 1e6
        small = index_rates(photos[:LARGE_PHOTOS], "deep")[0]
        yield "large_jpeg_vs_small", index_rates(large, "deep")[0] / small
    few, many = (peak_megabytes(workshop.photos[:count]) for count in (200, 2000))
    yield "index_memory_tenfold", many / few


def index_rates(photos: list[Path], features: str) -> tuple[float, float]:
    """From files to committed rows, the workers' start included; and then the same again."""
    with tempfile.TemporaryDirectory() as folder:
        collection = Collection.open(folder, features)
        first, again = (seconds(lambda: collection.add(photos, device="cpu")) for _ in range(2))
        return len(photos) / first, len(photos) / again


def network_rate(photos: list[Path]) -> float:
    """The network alone, on ready pixels, in one single-threaded session for each core."""
    inputs = []
    for image in map(Image.open, photos):
        rows, columns = patch_grid(image.size, 256)
        inputs.append(
            np.asarray(image.convert("RGB").resize((columns * PATCH, rows * PATCH)))[None]
        )
    networks = [Dinov2("cpu", 1) for _ in range(count_cores())]

    def share(i: int) -> None:
        for pixels in inputs[i :: len(networks)]:
            networks[i].tokens(pixels)

    with ThreadPoolExecutor(len(networks)) as pool:
        return len(inputs) / seconds(lambda: list(pool.map(share, range(len(networks)))))


def torch_rate(photos: list[Path]) -> float:
    """What other tools do: read files, and embed them whole at 224 pixels, in batches."""
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(WEIGHTS.repository, revision=WEIGHTS.revision).eval()

    def embed(paths: list[Path]) -> None:
        for start in range(0, len(paths), TORCH_BATCH):
            batch = paths[start : start + TORCH_BATCH]
            pixels = np.array(
                [Image.open(path).convert("RGB").resize((224, 224)) for path in batch]
            )
            with torch.inference_mode():
                model((torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255 - 0.45) / 0.226)

    embed(photos[:TORCH_BATCH])
    return len(photos) / seconds(lambda: embed(photos))


def enlarged(photo: Path, path: Path) -> Path:
    """Write a 12-megapixel JPEG, with enough noise to be the size of a camera's."""
    pixels = np.asarray(Image.open(photo).convert("RGB").resize((4000, 3000)), np.int16)
    noise = np.random.default_rng(0).integers(-7, 8, (3000, 4000, 1), np.int16)
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def peak_megabytes(photos: list[Path]) -> float:
    """The most that an indexer and its workers hold together; classic, to keep it short."""
    script = "import sys, lcbir; paths = sys.stdin.read().splitlines()\n"
    script += "lcbir.Collection.open(sys.argv[1], 'classic').add(paths)"
    with tempfile.TemporaryDirectory() as folder:
        indexer, peak = (
            psutil.Popen([sys.executable, "-c", script, folder], stdin=subprocess.PIPE),
            0,
        )
        with indexer.stdin:
            indexer.stdin.write(b"\n".join(map(os.fsencode, photos)))
        while indexer.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [indexer, *indexer.children()]))
            time.sleep(0.2)
    return peak / 1e6
