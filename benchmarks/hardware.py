"""The whole indexing command on a GPU and on a cluster, beside this machine's own cores."""

import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.synthetic import Figures, Workshop
from benchmarks.timing import seconds
from lcbir import Collection
from lcbir._core.paths import bundled_path
from segmentation.models import DINOV2, SIGLIP, SIGLIP_TEXT, why_no_gpu

CLUSTER_PHOTOS, WORKERS, GPU_PHOTOS = 600, 2, 2_500


def measure(workshop: Workshop) -> Figures:
    from distributed import LocalCluster

    DINOV2.prepare()
    photos = workshop.spread(CLUSTER_PHOTOS)
    local = _adding(photos, workers=WORKERS)
    # Dask leaves its workers' settings in our environment, which would slow every later process.
    with (
        patch.dict("os.environ"),
        LocalCluster(
            n_workers=WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
    ):
        yield "dask_vs_local", local / _adding(photos, scheduler=cluster.scheduler_address)

    photos = [*workshop.photos, *sorted((bundled_path("sample_images") / "images").iterdir())]
    for key, flags in (("gpu_vs_cpu", []), ("gpu_vs_cpu_words", ["--words"])):
        if why_no_gpu() or len(photos) < GPU_PHOTOS:
            yield key, f"needs a GPU and {GPU_PHOTOS:,} photos"
            continue
        SIGLIP.prepare(), SIGLIP_TEXT.prepare()
        cpu, gpu = (_command(photos, *flags, "--device", one) for one in ("cpu", "gpu"))
        yield key, cpu / gpu


def _adding(photos: list[Path], workers: int | None = None, scheduler: str | None = None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        add = Collection.open(folder).add
        return seconds(lambda: add(photos, device="cpu", workers=workers, scheduler=scheduler))


def _command(photos: list[Path], *flags: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lcbir", "index", f"{folder}/c", *map(str, photos), *flags]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True))
