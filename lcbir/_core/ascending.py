"""Set operations on an ascending array of images' numbers.

They search it by bisection. NumPy's own would sort a million numbers to find a few among them.
"""

from collections.abc import Sequence

import numpy as np

Numbers = Sequence[int] | np.ndarray


def is_among(numbers: Numbers, ascending: np.ndarray) -> np.ndarray:
    """Tell which of some numbers the array has.

    >>> is_among([9, 2, 3], np.array([2, 4, 9])).tolist()
    [True, True, False]
    """
    numbers = np.asarray(numbers, int)
    if not len(ascending):
        return np.zeros(len(numbers), bool)
    return np.asarray(ascending.take(np.searchsorted(ascending, numbers), mode="clip") == numbers)


def select_among(numbers: Numbers, ascending: np.ndarray) -> np.ndarray:
    """Return those of some numbers that the array has, in the order given."""
    return np.asarray(np.asarray(numbers, int)[is_among(numbers, ascending)])


def leave_out(numbers: Numbers, ascending: np.ndarray) -> np.ndarray:
    """Return the array without some numbers.

    >>> leave_out([9, 2, 3], np.array([2, 4, 9])).tolist()
    [4]
    """
    return np.delete(ascending, np.searchsorted(ascending, select_among(numbers, ascending)))
