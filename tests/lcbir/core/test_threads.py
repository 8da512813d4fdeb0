"""The bounded map, and the limit on the numerical libraries' threads."""

import threading
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from lcbir._core.threads import MAX_THREADS, map_in_threads, single_threaded


def test_items_are_taken_by_the_calling_thread_and_only_a_few_ahead():
    finished, producers, leads = [], set(), []

    def produce():
        for item in range(100):
            producers.add(threading.current_thread())
            leads.append(item - len(finished))
            yield item

    def work(item):
        finished.append(item)
        return -item

    assert map_in_threads(work, produce()) == [-item for item in range(100)]
    assert producers == {threading.current_thread()}
    assert max(leads) <= MAX_THREADS


def test_an_error_in_the_work_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda item: 1 / item, [2, 1, 0, 3])


def test_the_limit_holds_until_its_last_holder_leaves():
    def count_blas_threads():
        """FAISS and the solvers bring libraries of their own, which the limit is not about."""
        ours = ("numpy.libs", "scipy.libs")
        pools = [pool for pool in threadpool_info() if Path(pool["filepath"]).parent.name in ours]
        return {pool["num_threads"] for pool in pools}

    with single_threaded():  # loads the libraries
        pass
    with threadpool_limits(2, "blas"):
        first, second = single_threaded(), single_threaded()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert count_blas_threads() == {1}
        assert count_blas_threads() == {2}
