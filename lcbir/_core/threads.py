"""Keeping the numerical libraries to one thread, and sharing out work in their place."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds an item in memory, and a single thread has to produce the items for them all.
MAX_THREADS = 6


class BlasLimit:
    """The limit of BLAS to one thread, which holds for as long as any thread asks for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._limit = ExitStack()
        self._holders = 0

    def acquire(self) -> None:
        """Count one more holder. The first one sets the limit."""
        with self._lock:
            if not self._holders:
                self._limit.enter_context(self._controller.limit(limits=1, user_api="blas"))
            self._holders += 1

    def release(self) -> None:
        """Count one holder less. The last one lifts the limit."""
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.close()

    @cached_property
    def _controller(self) -> Any:
        import scipy.linalg  # noqa: F401 - only libraries that are loaded by now get limited

        return ThreadpoolController()


# BLAS has one setting for the whole process, so there must be exactly one of these.
_BLAS_LIMIT = BlasLimit()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep NumPy and SciPy to one thread within the block.

    On small problems their thread pools fight each other, and vary the last bits of a result.
    """
    _BLAS_LIMIT.acquire()
    try:
        yield
    finally:
        _BLAS_LIMIT.release()


def count_cores() -> int:
    """Return how many cores this process may use, which in a container is not all of them."""
    import loky

    return int(loky.cpu_count())


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return `work(item)` for each item, in order, computed in several threads.

    The calling thread takes the next item only when a thread is about to be free, so that few
    items are in memory at once.

    >>> map_in_threads(abs, range(-9, 0))
    [9, 8, 7, 6, 5, 4, 3, 2, 1]
    """
    # joblib's `Parallel(pre_dispatch=...)` bounds the items too, but takes them in a thread of its
    # own. Producing an item calls the user's progress callback, which must run in their thread.
    thread_count = min(count_cores(), MAX_THREADS)
    results: list[Result] = []
    pending: deque[Callable[[], Result]] = deque()
    with single_threaded(), ThreadPoolExecutor(thread_count) as pool:
        for item in items:
            try:
                pending.append(pool.submit(work, item).result)
            except RuntimeError:  # Python is ending, and this thread goes on until it is stopped
                pending.append(partial(work, item))
            if len(pending) > thread_count:
                wait_for_oldest = pending.popleft()
                results.append(wait_for_oldest())
        return results + [wait_for_result() for wait_for_result in pending]
