"""The whole `lcbir index` command, beside a batched `transformers` program on the same networks.

Both are timed from the start of their process to its end. The program only embeds the photos.
"""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir._objects.candidates import CONTENT_PATCHES
from segmentation.models import DETECTOR, DINOV2, SIGLIP, SIGLIP_TEXT, Inference
from segmentation.models.networks._dinov2 import PATCH_SIDE
from segmentation.models.runtime._download import WeightsFile

# The most photos that each command indexes.
N_PHOTOS = 240
# A quick run finds the boxes of only this many, as their baseline is slow.
QUICK_BOX_PHOTOS = 60
# A network's weights, its class in `transformers`, its part to call, and its input's side.
Network = tuple[WeightsFile, str, str, int]
CONTENT = DINOV2.sources[0], "Dinov2Model", "forward", 224
WORDS = SIGLIP.sources[0], "SiglipVisionModel", "forward", 224
BOXES = DETECTOR.sources[0], "OwlViTForObjectDetection", "image_embedder", 768
BOX_CONTENT = (*CONTENT[:3], PATCH_SIDE * round(CONTENT_PATCHES**0.5))
# Takes a folder, and then five arguments for each network. It prints the seconds of its loop.
BASELINE_PROGRAM = """
import pathlib, sys, time
import numpy as np, torch, transformers
from PIL import Image

paths, networks = sorted(pathlib.Path(sys.argv[1]).iterdir()), []
for repository, revision, kind, part, side in zip(*[iter(sys.argv[2:])] * 5):
    model = getattr(transformers, kind).from_pretrained(repository, revision=revision).eval()
    networks.append((getattr(model, part), int(side)))
began = time.perf_counter()
for start in range(0, len(paths), 8):
    images = [Image.open(path).convert("RGB") for path in paths[start : start + 8]]
    for run, side in networks:
        pixels = torch.from_numpy(np.array([image.resize((side, side)) for image in images]))
        with torch.inference_mode():
            run(pixel_values=pixels.permute(0, 3, 1, 2) / 127.5 - 1)
print(time.perf_counter() - began)
"""


def measure(data: BenchmarkData) -> Figures:
    """Yield the rates with words and of candidate boxes, each also over those of `transformers`."""
    Inference("cpu").download([DETECTOR, DINOV2, SIGLIP, SIGLIP_TEXT])
    n_box_photos = QUICK_BOX_PHOTOS if data.is_quick else N_PHOTOS
    with tempfile.TemporaryDirectory() as scratch:
        if has_baseline := importlib.util.find_spec("transformers"):
            time_baseline(Path(scratch), [CONTENT, WORDS, BOXES])  # so that no download is timed
        for name, flag, n_photos, networks in (
            ("words", "--words", N_PHOTOS, [CONTENT, WORDS]),
            ("boxes", "--objects", n_box_photos, [BOXES, BOX_CONTENT]),
        ):
            photos = data.sample_photos(n_photos)
            (folder := Path(scratch, name)).mkdir()
            for position, photo in enumerate(photos):
                shutil.copy(photo, folder / f"{position}.jpg")
            index = [sys.executable, "-m", "lcbir", "index", f"{folder}-index", str(folder)]
            if name == "boxes":  # they are found for photos that have their regions
                time_command(index)
            seconds, _ = time_command([*index, flag, "--device", "cpu"])
            yield f"{name}_command_photos_a_second", len(photos) / seconds
            if has_baseline:
                whole_seconds, loop_seconds = time_baseline(folder, networks)
                yield f"{name}_command_vs_transformers", whole_seconds / seconds
                yield f"{name}_command_vs_transformers_loop", loop_seconds / seconds
            else:
                yield f"{name}_command_vs_transformers", "needs the torch extra"


def time_baseline(folder: Path, networks: Sequence[Network]) -> tuple[float, float]:
    """Return the seconds of the whole `transformers` program, and those of its loop alone."""
    command = [sys.executable, "-c", BASELINE_PROGRAM, str(folder)]
    for weights, kind, part, side in networks:
        command += [weights.repository, weights.revision, kind, part, str(side)]
    seconds, output = time_command(command)
    return seconds, float(output.split()[-1])


def time_command(command: Sequence[str]) -> tuple[float, str]:
    """Return the seconds that a command takes, and what it prints."""
    outputs: list[str] = []

    def run() -> None:
        outputs.append(subprocess.run(command, check=True, capture_output=True, text=True).stdout)

    return time_median(run), outputs[0]
