"""The disk that the models take, and indexing on a GPU or a cluster beside the local cores."""

import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.commands import time_command
from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from benchmarks.video import N_SCENES, make_busy_clip
from lcbir import Collection
from lcbir._core.paths import find_bundled_path
from segmentation.models import (
    DETECTOR,
    DINOV2,
    SAM,
    SIGLIP,
    SIGLIP_TEXT,
    Inference,
    explain_missing_gpu,
)
from segmentation.models._inference import MODELS

# The photos that are indexed on a cluster, and again by local workers.
CLUSTER_PHOTOS = 600
# This many of them also get candidate boxes.
CLUSTER_BOX_PHOTOS = 100
# The workers of each.
N_WORKERS = 2
# The whole command is timed, its start included, so a GPU is measured on no fewer photos than this.
MIN_GPU_PHOTOS = 2_500


def measure_disk(_: BenchmarkData) -> Figures:
    """Yield the disk that the models take, over the size of their downloads."""
    for name, models in (("all", MODELS), ("first_start", [DINOV2, DETECTOR, SAM])):
        Inference("cpu").download(models)
        sources = {source for model in models for source in model.sources}
        files = {part for model in models for part in model.prepare()}
        files.update(path.resolve() for each in sources for path in each.download_folder.rglob("*"))
        megabytes = sum(path.stat().st_size for path in files) / 1e6
        yield f"disk_vs_download_{name}", megabytes / sum(each.megabytes for each in sources)


def measure_cluster(data: BenchmarkData) -> Figures:
    """Yield how many times as fast a cluster on this machine is as its own local workers."""
    from distributed import LocalCluster

    Inference("cpu").download([DINOV2, DETECTOR])
    local_seconds = _time_indexing(data, workers=N_WORKERS)
    # Dask leaves its workers' settings in our environment, which would slow every later process.
    with (
        patch.dict("os.environ"),
        LocalCluster(
            n_workers=N_WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
    ):
        cluster_seconds = _time_indexing(data, scheduler=cluster.scheduler_address)
    for name, seconds in cluster_seconds.items():
        yield f"dask_vs_local_{name}", local_seconds[name] / seconds


def measure_gpu(data: BenchmarkData) -> Figures:
    """Yield how many times as fast the GPU is as the processor, or why that is not measured."""
    photos = [*data.photos, *sorted((find_bundled_path("sample_images") / "images").iterdir())]
    for name, flags in (("gpu_vs_cpu", []), ("gpu_vs_cpu_words", ["--words"])):
        if explain_missing_gpu() or len(photos) < MIN_GPU_PHOTOS:
            yield name, f"needs a GPU and {MIN_GPU_PHOTOS:,} photos"
        else:
            yield name, _measure_gpu_speedup(photos, flags)


def _measure_gpu_speedup(photos: list[Path], flags: list[str]) -> float:
    """Return how many times as fast `lcbir index` is on the GPU as on the CPU."""
    Inference("cpu").download([DINOV2, SIGLIP, SIGLIP_TEXT])
    cpu_seconds = _time_command(photos, [*flags, "--device", "cpu"])
    gpu_seconds = _time_command(photos, [*flags, "--device", "gpu"])
    return cpu_seconds / gpu_seconds


def _time_indexing(data: BenchmarkData, **options: Any) -> dict[str, float]:
    """Return the seconds to add photos, to find some photos' candidate boxes, and to add a clip."""
    photos, clip = data.sample_photos(CLUSTER_PHOTOS), make_busy_clip(data, N_SCENES)
    options["device"] = "cpu"
    with tempfile.TemporaryDirectory() as folder:
        many, few = (Collection.open(Path(folder, name)) for name in ("many", "few"))
        seconds = {"photos": time_median(lambda: many.add(photos, **options))}
        few.add(photos[:CLUSTER_BOX_PHOTOS], **options)
        seconds["boxes"] = time_median(lambda: few.index_objects(**options))
        seconds["video"] = time_median(lambda: few.add(clip, **options))
    return seconds


def _time_command(photos: list[Path], flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lcbir", "index", f"{folder}/c", *map(str, photos), *flags]
        return time_command(command)[0]
