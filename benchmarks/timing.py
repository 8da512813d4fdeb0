"""The one way that these benchmarks take a time."""

import statistics
import timeit
from collections.abc import Callable


def time_median(work: Callable[[], object], times: int = 1) -> float:
    """Return the median wall-clock time of some runs."""
    return statistics.median(timeit.repeat(work, number=1, repeat=times))
