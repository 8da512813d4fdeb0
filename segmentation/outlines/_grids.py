"""Grids of values over an image: resampling them, and averaging within boxes."""

import numpy as np
from PIL import Image


def resize_grid(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return a 2-D array resized bilinearly to (rows, columns), as float32."""
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def average_in_boxes(values: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return the mean of a 2-D array within each box, which covers at least one cell.

    >>> average_in_boxes(np.array([[1, 2], [3, 4]]), np.array([[0, 0, 1, 1], [0.5, 0, 1, 1]]))
    array([2.5, 3. ])
    """
    size = np.array(values.shape[::-1])
    starts = np.minimum((boxes[:, :2] * size).round().astype(int), size - 1)
    ends = np.maximum((boxes[:, 2:] * size).round().astype(int), starts + 1)
    (x0, y0), (x1, y1) = starts.T, ends.T
    sums = np.pad(values.cumsum(axis=0, dtype=float).cumsum(axis=1), [(1, 0), (1, 0)])
    totals = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]
    return np.asarray(totals / (ends - starts).prod(axis=1))
