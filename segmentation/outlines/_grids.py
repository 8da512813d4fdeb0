"""Resampling between grids of different resolutions over one image."""

import numpy as np
from PIL import Image


def resize_grid(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return a 2-D array resized bilinearly to (rows, columns), as float32."""
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def compute_cell_coverage(masks: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    """Return the share of each cell of a grid that each mask covers.

    `masks` has the shape (masks, rows, columns). The result has the shape (masks, cells), with the
    grid's cells row by row.

    >>> compute_cell_coverage(np.array([[[1, 1, 1, 0], [1, 1, 0, 0]]]), (1, 2)).tolist()
    [[1.0, 0.25]]
    """
    n_rows, n_columns = grid
    row_weights = _make_averaging_matrix(masks.shape[1], n_rows)
    column_weights = _make_averaging_matrix(masks.shape[2], n_columns)
    coverage = row_weights @ masks.astype(np.float32) @ column_weights.T
    return np.asarray(coverage).reshape(len(masks), -1)


def _make_averaging_matrix(n_pixels: int, n_cells: int) -> np.ndarray:
    """Return the (cells, pixels) matrix that averages a line of pixels into cells."""
    identity = Image.fromarray(np.eye(n_pixels, dtype=np.float32))
    return np.asarray(identity.resize((n_pixels, n_cells), Image.Resampling.BOX))
