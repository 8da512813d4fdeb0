"""Keeping the numerical libraries to one thread for a while."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_thread() -> Iterator[None]:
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


@cache
def _pools() -> Any:
    import scipy.linalg  # noqa: F401 - only libraries that are loaded by now get limited

    return ThreadpoolController()
