"""The speed of indexing on a GPU and on a Dask cluster, beside that of this machine's own cores."""

import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection
from lcbir._core.paths import find_bundled_path
from segmentation.models import DINOV2, SIGLIP, SIGLIP_TEXT, explain_missing_gpu

# The photos that are indexed on a cluster, and again by local workers.
CLUSTER_PHOTOS = 600
# The workers of each.
N_WORKERS = 2
# The whole command is timed, its start included, so a GPU is measured on no fewer photos than this.
MIN_GPU_PHOTOS = 2_500


def measure(data: BenchmarkData) -> Figures:
    """Yield the name and the value of each figure, or the reason that it has none."""
    DINOV2.prepare()
    yield "dask_vs_local", _measure_cluster_speedup(data.sample_photos(CLUSTER_PHOTOS))

    photos = [*data.photos, *sorted((find_bundled_path("sample_images") / "images").iterdir())]
    for name, flags in (("gpu_vs_cpu", []), ("gpu_vs_cpu_words", ["--words"])):
        if explain_missing_gpu() or len(photos) < MIN_GPU_PHOTOS:
            yield name, f"needs a GPU and {MIN_GPU_PHOTOS:,} photos"
        else:
            yield name, _measure_gpu_speedup(photos, flags)


def _measure_cluster_speedup(photos: list[Path]) -> float:
    """Return how many times as fast a cluster on this machine is as its own local workers."""
    from distributed import LocalCluster

    local_seconds = _time_adding(photos, workers=N_WORKERS)
    # Dask leaves its workers' settings in our environment, which would slow every later process.
    with (
        patch.dict("os.environ"),
        LocalCluster(
            n_workers=N_WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
    ):
        return local_seconds / _time_adding(photos, scheduler=cluster.scheduler_address)


def _measure_gpu_speedup(photos: list[Path], flags: list[str]) -> float:
    """Return how many times as fast `lcbir index` is on the GPU as on the CPU."""
    SIGLIP.prepare()
    SIGLIP_TEXT.prepare()
    cpu_seconds = _time_command(photos, [*flags, "--device", "cpu"])
    gpu_seconds = _time_command(photos, [*flags, "--device", "gpu"])
    return cpu_seconds / gpu_seconds


def _time_adding(
    photos: list[Path], workers: int | None = None, scheduler: str | None = None
) -> float:
    with tempfile.TemporaryDirectory() as folder:
        add = Collection.open(folder).add
        return time_median(lambda: add(photos, device="cpu", workers=workers, scheduler=scheduler))


def _time_command(photos: list[Path], flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lcbir", "index", f"{folder}/c", *map(str, photos), *flags]
        return time_median(lambda: subprocess.run(command, check=True, capture_output=True))
