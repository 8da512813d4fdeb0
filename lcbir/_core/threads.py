"""Keeping the numerical libraries to one thread, and sharing out work in their place."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Made = TypeVar("Made")

# Each thread holds an item, and one thread draws them all.
MOST_THREADS = 6

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


def count_cores() -> int:
    """Return how many this process may use, which in a container is fewer than the machine has."""
    import loky

    return int(loky.cpu_count())


@contextmanager
def single_threaded() -> Iterator[None]:
    """On small problems NumPy's and SciPy's pools fight each other, and vary the last bits.

    The limit is the whole process's, so the last thread to leave lifts it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


def map_in_threads(work: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
    """Map items, which this thread draws only as the others become free.

    >>> map_in_threads(abs, range(-9, 0))
    [9, 8, 7, 6, 5, 4, 3, 2, 1]
    """
    count = min(count_cores(), MOST_THREADS)
    made: list[Made] = []
    begun: deque[Callable[[], Made]] = deque()
    with single_threaded(), ThreadPoolExecutor(count) as pool:
        for item in items:
            try:
                begun.append(pool.submit(work, item).result)
            except RuntimeError:  # Python is ending, and this thread goes on until it is stopped
                begun.append(partial(work, item))
            if len(begun) > count:
                made.append(begun.popleft()())
        return made + [result() for result in begun]


@cache
def _pools() -> Any:
    import scipy.linalg  # noqa: F401 - only libraries that are loaded by now get limited

    return ThreadpoolController()
