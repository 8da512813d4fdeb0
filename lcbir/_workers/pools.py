"""Pools of worker processes: on this machine, or on a Dask cluster."""

import ctypes
import logging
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
from typing import Any, Protocol

from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from lcbir._core.threads import count_cores

# Maps some items' payloads to their outcomes. It is pickled, to run in another process.
Work = Callable[[Sequence[Any]], list[Any]]

# Each worker holds the network and an image; more of them would starve a laptop of memory.
MAX_DEFAULT_WORKERS = 32
LOCAL_WORKER_ENVIRONMENT = {
    # There is a worker for each core already.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # A crash is reported as a skipped file, and not by a traceback.
    "PYTHONFAULTHANDLER": "",
    # loky restarts a worker that grows by this much, but loading a network late is no leak.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",
}
# A local worker checks this often that its parent is alive.
PARENT_POLL_SECONDS = 0.5

# How long to wait for a Dask scheduler to answer.
CONNECT_TIMEOUT_SECONDS = 15
# How long to wait for its first worker.
FIRST_WORKER_TIMEOUT_SECONDS = 60
# A cluster's workers may come and go, so they are counted again this often.
RECOUNT_SECONDS = 1.0
DASK_LOG = logging.getLogger("distributed.client")
# Dask's event loop logs here if the connection closes while a result is being fetched.
EVENT_LOOP_LOG = logging.getLogger("tornado.application")
# glibc's numbers for two of its settings, and the most that it would choose for each by itself.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
MALLOC_SETTINGS = {M_TRIM_THRESHOLD: 2**26, M_MMAP_THRESHOLD: 2**25}

# The stage that progress shows while a cluster has no workers.
WAITING = "Waiting for a Dask worker"
SCHEDULER_LOST = (
    "The Dask scheduler was lost: start it again, or leave it out, and run this again; "
    "what was indexed stays."
)


class WorkerCrashedError(Exception):
    """A worker died before it finished some work."""


class WorkerKilledError(WorkerCrashedError):
    """A worker was killed from outside, which is how the system ends one when memory runs out."""


class WorkerPool(Protocol):
    """What a pass needs of its workers."""

    @property
    def count(self) -> int:
        """The number of tasks that can run at once; at least 1."""

    def has_workers(self) -> bool:
        """Tell whether any worker is there to take a task now."""

    def submit(self, work: Work, payloads: Sequence[Any]) -> Future[list[Any]]:
        """Have a worker call `work(payloads)`."""

    def get_result(self, future: Future[list[Any]]) -> list[Any]:
        """Return a finished task's result, or raise its error or a `WorkerCrashedError`."""

    def check_connection(self) -> None:
        """Raise an `LcbirError` if the pool can never finish its tasks."""

    def close(self) -> None:
        """Let the workers go, without waiting for their tasks."""


def count_default_workers() -> int:
    """Return the number of local workers for a caller who names none: one for each core."""
    return min(count_cores(), MAX_DEFAULT_WORKERS)


class LocalWorkers:
    """A `WorkerPool` of processes on this machine, started on first use.

    They are processes and not threads, so that a decoder which crashes does not take lcbir along.

    This uses loky, which is also joblib's backend, and not `joblib.Parallel`. That has no future
    for each task, and abandons all of its tasks when one worker dies, whereas a crash must cost
    only its own file. It also leaves its workers running for reuse, whereas `close` must kill them.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._executor: Any = None

    def has_workers(self) -> bool:
        """Return True, since local workers are started when they are needed."""
        return True

    def submit(self, work: Work, payloads: Sequence[Any]) -> Future[list[Any]]:
        """Have a worker call `work(payloads)`, starting new workers if one has crashed."""
        import loky

        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self.count,
                initializer=follow_parent,
                initargs=(os.getpid(),),
                env=LOCAL_WORKER_ENVIRONMENT,
            )
        try:
            return self._executor.submit(work, payloads)  # type: ignore[no-any-return]
        except BrokenExecutor:
            self.close()
            return self.submit(work, payloads)

    def get_result(self, future: Future[list[Any]]) -> list[Any]:
        """Return a finished task's result, or raise its error or a `WorkerCrashedError`."""
        try:
            return future.result()
        except BrokenExecutor as error:
            # loky raises one type however a worker died, and gives the signal only in the text.
            if "SIGKILL" in str(error):
                raise WorkerKilledError from error
            raise WorkerCrashedError from error

    def check_connection(self) -> None:
        """Do nothing, since workers that are lost are replaced."""

    def close(self) -> None:
        """Kill the workers. A later `submit` starts new ones."""
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


class ClusterWorkers:
    """A `WorkerPool` of a running Dask scheduler's workers. It waits until there is one.

    The scheduler itself retries the task of a worker that dies.
    """

    def __init__(self, address: str, progress: Progress) -> None:
        self._client = _connect_to_scheduler(address)
        self._n_threads = 0
        self._counted_at = -math.inf
        # Dask logs a traceback for each try to reach a lost scheduler, which we report ourselves.
        DASK_LOG.addFilter(self._is_connected)
        EVENT_LOOP_LOG.addFilter(self._is_worth_logging)
        try:
            if not self.has_workers():
                progress(WAITING, 0, 0)
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_TIMEOUT_SECONDS)
        except TimeoutError:
            self.close()
            raise LcbirError(
                f"The scheduler has no workers: start some with `dask worker {address}`."
            ) from None
        except OSError as error:
            self.close()
            raise LcbirError(SCHEDULER_LOST) from error
        self._executor = self._client.get_executor(pure=False)

    @property
    def count(self) -> int:
        """The number of tasks that the cluster can run at once; at least 1."""
        return max(1, self._count_threads())

    def has_workers(self) -> bool:
        """Tell whether the cluster has any worker now."""
        return self._count_threads() > 0

    def submit(self, work: Work, payloads: Sequence[Any]) -> Future[list[Any]]:
        """Have a worker call `work(payloads)`."""
        self.check_connection()
        future: Future[list[Any]] = self._executor.submit(run_reusing_memory, work, payloads)
        return future

    def get_result(self, future: Future[list[Any]]) -> list[Any]:
        """Return a finished task's result, or raise its error or a `WorkerCrashedError`."""
        from distributed import KilledWorker

        if future.cancelled() or future.exception():
            self.check_connection()  # a lost scheduler fails every task, through no fault of theirs
        try:
            return future.result()
        except KilledWorker as error:  # the task has ended every worker that tried it
            raise WorkerCrashedError from error

    def check_connection(self) -> None:
        """Raise an `LcbirError` if the scheduler is lost."""
        if not self._is_connected():
            raise LcbirError(SCHEDULER_LOST)

    def close(self) -> None:
        """Disconnect, and leave the cluster running."""
        self._client.close()
        DASK_LOG.removeFilter(self._is_connected)
        EVENT_LOOP_LOG.removeFilter(self._is_worth_logging)

    def _is_connected(self, _: logging.LogRecord | None = None) -> bool:
        return bool(self._client.status == "running")

    def _is_worth_logging(self, record: logging.LogRecord) -> bool:
        """Tell whether a record is about anything but a closed connection of Dask's."""
        from distributed.comm import CommClosedError

        return not (record.exc_info and isinstance(record.exc_info[1], CommClosedError))

    def _count_threads(self) -> int:
        """Return the number of all workers' threads, as last counted."""
        is_due = time.monotonic() >= self._counted_at + RECOUNT_SECONDS
        if is_due and self._is_connected():
            self._counted_at = time.monotonic()
            with suppress(OSError):  # `check_connection` reports a scheduler that is lost
                self._n_threads = sum(self._client.nthreads().values())
        return self._n_threads


def _connect_to_scheduler(address: str) -> Any:
    """Return a Dask client."""
    try:
        from distributed import Client
    except ImportError:
        raise LcbirError("A cluster needs Dask: install lcbir with its dask extra.") from None
    try:
        return Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LcbirError(
            f"No Dask scheduler answers at {address}: start one with `dask scheduler`, and "
            "give the address that it prints."
        ) from error


def run_reusing_memory(work: Work, payloads: Sequence[Any]) -> list[Any]:
    """Return `work(payloads)` in a Dask worker, with glibc set to reuse the memory that is freed.

    Dask has glibc give back every freed array, and fetching it again slows the work by a seventh.
    """
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        for setting, n_bytes in MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, n_bytes)
    return work(payloads)


def follow_parent(parent_pid: int) -> None:
    """Make this worker leave Ctrl-C to its parent, and exit when that is gone, even if killed."""
    import psutil

    def exit_with_parent() -> None:
        try:
            while psutil.Process(parent_pid).status() != psutil.STATUS_ZOMBIE:
                time.sleep(PARENT_POLL_SECONDS)
        finally:  # psutil raises once the parent no longer exists
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
