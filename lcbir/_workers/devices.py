"""Where the work runs, and having its networks ready there."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral
from typing import NamedTuple

from lcbir._core.errors import LcbirError, ModelError, check_choice
from lcbir._core.files import Content, read_bytes
from lcbir._core.progress import DOWNLOADING, Progress
from lcbir._workers import pools
from segmentation.models import DEVICES, Inference, ModelFiles, ModelUnavailableError, uses_gpu

GPU_BATCH = 8


class Started(NamedTuple):
    """Each of the `pool` gets a `batch` of items at a time, and runs its networks on `device`."""

    pool: pools.LocalWorkers | pools.ClusterWorkers
    batch: int
    device: str


@dataclass(frozen=True)
class WorkerOptions:
    inference: Inference
    device: str = "auto"
    scheduler: str | None = None
    processes: int | None = None

    def __post_init__(self) -> None:
        check_choice("device", self.device, DEVICES)
        if self.processes is not None and not (
            isinstance(self.processes, Integral) and self.processes >= 0
        ):
            raise LcbirError(f"There cannot be {self.processes!r} workers: ask for one or more.")

    def sendable(self, content: Content) -> Content:
        """A cluster's workers share no disk with this machine."""
        return read_bytes(content) if self.scheduler else content

    def start(self, models: Sequence[ModelFiles], items: int, progress: Progress) -> Started:
        """Return workers for so many items."""
        if self.scheduler:  # a cluster's workers fetch the models for themselves
            batch = GPU_BATCH if self.device == "gpu" else 1
            return Started(pools.ClusterWorkers(self.scheduler, progress), batch, self.device)
        with model_errors():
            on_gpu = (bool(models) or self.device == "gpu") and uses_gpu(self.device)
        download_models(self.inference, models, progress)
        pool = pools.LocalWorkers(min(self.processes or pools.usual_count(), items))
        return (
            Started(pool, GPU_BATCH, self.inference.gpu_server.address)
            if on_gpu
            else Started(pool, 1, "cpu")
        )


@cache
def get_worker_inference(device: str) -> Inference:
    """Return the networks of this worker process, which stay loaded from one task to the next."""
    return Inference(device, threads=1)


def download_models(inference: Inference, models: Sequence[ModelFiles], progress: Progress) -> None:
    """Put the models on this machine's disk, unless they are there."""
    with model_errors():
        inference.download(models, partial(progress, DOWNLOADING))


@contextmanager
def model_errors() -> Iterator[None]:
    try:
        yield
    except ModelUnavailableError as error:
        raise ModelError(str(error)) from error
