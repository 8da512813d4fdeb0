"""Normalisation of vectors to unit length, at which all descriptors are compared."""

import numpy as np

# Keeps a vector of zeros from being divided by zero.
MIN_NORM = 1e-12


def normalize(rows: np.ndarray) -> np.ndarray:
    """Return vectors scaled to length one along the last axis. Zeros stay zeros.

    >>> normalize(np.array([[3.0, 4.0], [0.0, 0.0]])).tolist()
    [[0.6, 0.8], [0.0, 0.0]]
    """
    norms = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.maximum(norms, MIN_NORM))
