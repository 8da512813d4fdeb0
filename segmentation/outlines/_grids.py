"""Between grids of different fineness over one image."""

import numpy as np
from PIL import Image


def resize_grid(field: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    image = Image.fromarray(field.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def cell_coverage(masks: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    """Map (masks, rows, columns) to the share of each cell of a grid that each covers, row by row.

    >>> cell_coverage(np.array([[[1, 1, 1, 0], [1, 1, 0, 0]]]), (1, 2)).tolist()
    [[1.0, 0.25]]
    """
    down, across = (
        np.asarray(Image.fromarray(np.eye(n, dtype="f4")).resize((n, cells), Image.Resampling.BOX))
        for n, cells in zip(masks.shape[1:], grid, strict=True)
    )
    return np.asarray(down @ masks.astype(np.float32) @ across.T).reshape(len(masks), -1)
