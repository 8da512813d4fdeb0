"""Running work in other processes, on this machine or on a Dask cluster."""

import ctypes
import math
import os
import platform
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any

from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from lcbir._core.threads import count_cores

# Maps some items' payloads to their results. It is pickled, to run in another process.
Work = Callable[[Sequence[Any]], list[Any]]

# Each worker holds the network and an image; more of them would starve a laptop of memory.
MOST_LOCAL_WORKERS = 32
COUNT_SECONDS = 1.0
# M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, at the most that glibc would choose if left to itself.
GLIBC_THRESHOLDS = {-1: 2**26, -3: 2**25}
WAITING = "Waiting for a Dask worker"
LOST = (
    "The Dask scheduler was lost: start it again, or leave it out, and run this again; "
    "what was indexed stays."
)


def usual_count() -> int:
    return min(count_cores(), MOST_LOCAL_WORKERS)


class LocalWorkers:
    """Processes, started on first use, so that a decoder that crashes takes only one of them."""

    crash: type[BaseException] = BrokenExecutor
    absent = False

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool: Any = None

    def submit(self, work: Work, payloads: Sequence[Any]) -> Future[list[Any]]:
        import loky

        if self._pool is None:
            single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
            single["PYTHONFAULTHANDLER"] = ""  # a crash is reported as a skipped file instead
            single["LOKY_MAX_MEMORY_LEAK_SIZE"] = "2e9"  # loading a network late is no leak
            self._pool = loky.ProcessPoolExecutor(
                self.count, initializer=follow_parent, initargs=(os.getpid(),), env=single
            )
        try:
            return self._pool.submit(work, payloads)  # type: ignore[no-any-return]
        except BrokenExecutor:
            self.close()
            return self.submit(work, payloads)

    def check(self) -> None:
        """A worker that is lost is replaced."""

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


class ClusterWorkers:
    """The workers of a running Dask scheduler, which itself retries the work of one that dies."""

    def __init__(self, address: str, progress: Progress) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise LcbirError("A cluster needs Dask: install lcbir with its dask extra.") from None
        self.crash: type[BaseException] = KilledWorker
        try:
            self._client: Any = Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LcbirError(
                f"No Dask scheduler answers at {address}: start one with `dask scheduler`, and "
                "give the address that it prints."
            ) from error
        self._count, self._counted_at = 0, -math.inf
        try:
            if self.absent:
                progress(WAITING, 0, 0)
            self._client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            self.close()
            raise LcbirError(
                f"The scheduler has no workers: start some with `dask worker {address}`."
            ) from None
        except OSError as error:
            self.close()
            raise LcbirError(LOST) from error
        self._pool = self._client.get_executor(pure=False)

    @property
    def count(self) -> int:
        return max(1, self._threads())

    @property
    def absent(self) -> bool:
        return not self._threads()

    def _threads(self) -> int:
        """How many tasks the cluster can run now; workers may come and go."""
        due = time.monotonic() >= self._counted_at + COUNT_SECONDS
        if due and self._client.status == "running":
            self._counted_at = time.monotonic()
            with suppress(OSError):  # `check` tells of a scheduler that is lost
                self._count = sum(self._client.nthreads().values())
        return self._count

    def submit(self, work: Work, payloads: Sequence[Any]) -> Future[list[Any]]:
        self.check()
        return self._pool.submit(reusing_memory, work, payloads)  # type: ignore[no-any-return]

    def check(self) -> None:
        if self._client.status != "running":
            raise LcbirError(LOST)

    def close(self) -> None:
        self._client.close()


def reusing_memory(work: Work, payloads: Sequence[Any]) -> list[Any]:
    """Dask has glibc give back every freed array, and fetching it again slows this by a seventh."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        for setting, size in GLIBC_THRESHOLDS.items():
            ctypes.CDLL(None).mallopt(setting, size)
    return work(payloads)


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and exit when it is gone, even if it was killed."""
    import psutil

    def watch() -> None:
        try:
            while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
