"""Worker processes that run one set's folds, and that no other run shares.

This uses loky, joblib's process pool, directly. `joblib.Parallel` keeps one pool for the whole
program and kills its workers when a call is abandoned, so cancelling one run would fail every
other. It also blocks until a result arrives, so a run could not be cancelled during a long fold.
"""

import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from mil.evaluation._data import LabelledBags
from mil.evaluation._runner.user_code import explain_error

# Computes one fold of a set, given the fold's index. It is pickled, to run in a worker.
FoldFunction = Callable[[LabelledBags, int], Any]

# A worker holds about three float64 matrices of all pairs of instances.
BYTES_PER_INSTANCE_PAIR = 24
# The memory that is allowed for a worker besides those matrices.
BYTES_PER_IDLE_WORKER = 2**28
# The most workers that are started by default, however many cores there are.
MAX_WORKERS = 32
# How often a run that is waiting checks whether it is cancelled, and a worker whether it is alone.
POLL_SECONDS = 0.5
WORKER_ENVIRONMENT = {
    # There is a worker for each core, so each gets one thread.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # A crash is reported as a `FoldError`, and needs no dump on the terminal.
    "PYTHONFAULTHANDLER": "",
    # The matrices that folds share are no leak, so loky should not restart a worker for them.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",
}


class FoldError(RuntimeError):
    """A fold could not be run: the estimator raised an error, or its process died.

    The message names the cause in one line. The `Experiment` can go on with other methods.
    """


class FoldPool:
    """Runs folds of one set in worker processes, which start when they are first needed."""

    def __init__(self, data: LabelledBags, n_workers: int | None = None) -> None:
        self._n_workers = n_workers or _choose_worker_count(data)
        self._executor: Any = None
        # Each worker reads the set once, from this file, and not with every fold.
        self._folder = tempfile.TemporaryDirectory()
        self._data_file = Path(self._folder.name, "data")
        self._data_file.write_bytes(pickle.dumps(data))

    def run(
        self, function: FoldFunction, indices: Sequence[int]
    ) -> Iterator[tuple[int, Any] | None]:
        """Yield (index, result) as each fold ends, and None at least every `POLL_SECONDS`.

        If a fold fails, or the caller stops early, the folds that are still running are killed.
        """
        pending = {self._submit(function, index): index for index in indices}
        try:
            while pending:
                for future in wait(pending, POLL_SECONDS, FIRST_COMPLETED).done:
                    yield pending[future], future.result()
                    del pending[future]
                yield None
        except BrokenExecutor:
            raise FoldError(
                "its process died, perhaps for lack of memory: close other programs, or use a "
                "smaller set."
            ) from None
        finally:
            if pending:
                self._stop_workers()

    def close(self) -> None:
        """Stop the workers, and delete their copy of the set."""
        self._stop_workers()
        self._folder.cleanup()

    def _submit(self, function: FoldFunction, index: int) -> Future[Any]:
        import loky  # imported late, as `compare` and the learners do not need it

        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self._n_workers,
                initializer=_initialize_worker,
                initargs=(os.getpid(),),
                env=WORKER_ENVIRONMENT,
            )
        try:
            future: Future[Any] = self._executor.submit(_run_fold, function, self._data_file, index)
        except BrokenExecutor:  # a worker has died since the last fold, so start afresh
            self._stop_workers()
            return self._submit(function, index)
        return future

    def _stop_workers(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


def _choose_worker_count(data: LabelledBags) -> int:
    """Return a worker for each core, or as many as fit in the memory that is free."""
    import loky

    bytes_per_worker = BYTES_PER_IDLE_WORKER + BYTES_PER_INSTANCE_PAIR * data.stack.n_instances**2
    affordable = psutil.virtual_memory().available // bytes_per_worker
    return int(max(1, min(loky.cpu_count(), MAX_WORKERS, affordable)))


def _initialize_worker(parent_pid: int) -> None:
    """Leave Ctrl-C to the parent, and exit when the parent is gone, even if it was killed."""

    def exit_with_parent() -> None:
        try:
            while psutil.Process(parent_pid).status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


@cache
def _load_data(data_file: Path) -> LabelledBags:
    """Return the worker's one copy of the set, through which its folds share matrices."""
    data: LabelledBags = pickle.loads(data_file.read_bytes())
    return data


def _run_fold(function: FoldFunction, data_file: Path, index: int) -> Any:
    """Return one fold's result, in a worker."""
    # MI-SVM and mi-SVM run out of rounds at some point of any grid. The text picks out their
    # warning, so that other estimators' warnings of convergence are still shown.
    warnings.filterwarnings("ignore", "The labels still changed")
    try:
        with redirect_stdout(sys.stderr):  # what an estimator prints is no part of the results
            return function(_load_data(data_file), index)
    except Exception as error:  # a user's estimator may raise anything
        raise FoldError(explain_error(error)) from None
