"""Rows of unit length, which is how every descriptor is compared."""

import numpy as np


def normalize(rows: np.ndarray) -> np.ndarray:
    """Scale the last axis to length one; zeros stay zeros."""
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12))
