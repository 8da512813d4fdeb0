"""Choosing where work runs, and having its networks ready there."""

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

# A worker gets this many images at a time if its networks run on a GPU, and otherwise one.
GPU_BATCH_SIZE = 8


class RunningWorkers(NamedTuple):
    """A pool of workers, the most items that each gets at a time, and its networks' device.

    With a `gpu_address`, the workers use this process's GPU server.
    """

    pool: pools.WorkerPool
    batch_size: int
    device: str
    gpu_address: str | None = None


@dataclass(frozen=True)
class WorkerOptions:
    """A caller's choice of where to extract features.

    Attributes
    ----------
    inference : Inference
        This process's networks. It downloads for the local workers, and shares its GPU with them.
    device : str
        "auto", "cpu" or "gpu".
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used in place of local ones.
    processes : int, optional
        The number of local workers. None or 0 is one for each core.
    """

    inference: Inference
    device: str = "auto"
    scheduler: str | None = None
    processes: int | None = None

    def __post_init__(self) -> None:
        check_choice("device", self.device, DEVICES)
        is_count = isinstance(self.processes, Integral) and self.processes >= 0
        if self.processes is not None and not is_count:
            raise LcbirError(f"There cannot be {self.processes!r} workers: ask for one or more.")

    def make_sendable(self, content: Content) -> Content:
        """Return a file as a worker can read it: as bytes for a cluster, which shares no disk."""
        return read_bytes(content) if self.scheduler else content

    def start(
        self, models: Sequence[ModelFiles], n_items: int, progress: Progress
    ) -> RunningWorkers:
        """Return workers for so many items, which need these models. The caller closes the pool."""
        if self.scheduler:  # a cluster's workers fetch the models for themselves
            cluster = pools.ClusterWorkers(self.scheduler, progress)
            batch_size = GPU_BATCH_SIZE if self.device == "gpu" else 1
            return RunningWorkers(cluster, batch_size, self.device)
        with translate_model_errors():
            # Work without a network needs no GPU, but asking for a missing one is still an error.
            is_on_gpu = (bool(models) or self.device == "gpu") and uses_gpu(self.device)
        download_models(self.inference, models, progress)
        pool = pools.LocalWorkers(min(self.processes or pools.count_default_workers(), n_items))
        if is_on_gpu:
            return RunningWorkers(
                pool, GPU_BATCH_SIZE, self.device, self.inference.gpu_server.address
            )
        return RunningWorkers(pool, 1, "cpu")


@cache
def get_worker_inference(device: str, gpu_address: str | None) -> Inference:
    """Return the networks of this worker process, which stay loaded from one task to the next."""
    if not gpu_address:
        uses_gpu(device)  # asking a cluster for a missing GPU is an error, as it is locally
    return Inference(device, threads=1, gpu_address=gpu_address)


def download_models(inference: Inference, models: Sequence[ModelFiles], progress: Progress) -> None:
    """Put the models on this machine's disk, unless they are there."""
    with translate_model_errors():
        inference.download(models, partial(progress, DOWNLOADING))


@contextmanager
def translate_model_errors() -> Iterator[None]:
    """Raise the public `ModelError` in place of a network's `ModelUnavailableError`."""
    try:
        yield
    except ModelUnavailableError as error:
        raise ModelError(str(error)) from error
