"""The connected pieces of a mask."""

import numpy as np
from scipy import ndimage

from segmentation.outlines._boxes import Box, cells_to_box

# Pieces with a smaller area, as a share of the largest piece's, are strays.
MIN_PIECE_SHARE = 0.15
# Holes with a smaller area, as a share of the largest piece's, are noise.
MIN_HOLE_SHARE = 0.02


def remove_small_pieces(mask: np.ndarray) -> np.ndarray:
    """Return a mask without the pieces that are small beside its largest.

    >>> remove_small_pieces(np.array([[1, 0, 1, 1, 1, 1, 1, 1, 1]], bool)).astype(int).tolist()
    [[0, 0, 1, 1, 1, 1, 1, 1, 1]]
    """
    pieces, n_pieces = _label_pieces(mask)
    if n_pieces < 2:
        return mask
    areas = np.bincount(pieces[mask])
    is_large = areas >= MIN_PIECE_SHARE * areas.max()
    return np.asarray(is_large.take(pieces))


def split_into_pieces(mask: np.ndarray) -> dict[Box, np.ndarray]:
    """Map the box of each piece of a mask to a mask of that piece alone."""
    pieces, _ = _label_pieces(mask)
    extents = enumerate(ndimage.find_objects(pieces), 1)
    return {cells_to_box(mask.shape, cells): pieces == label for label, cells in extents}


def clean_logits(logits: np.ndarray) -> np.ndarray:
    """Return logits whose mask has lost its stray pieces and its small holes."""
    pieces, _ = _label_pieces(logits > 0)
    holes, _ = ndimage.label(logits <= 0)
    piece_areas = np.bincount(pieces.ravel())
    hole_areas = np.bincount(holes.ravel())
    largest_area = piece_areas[1:].max(initial=0)
    is_stray = (pieces > 0) & (piece_areas[pieces] < MIN_PIECE_SHARE * largest_area)
    is_small_hole = (holes > 0) & (hole_areas[holes] < MIN_HOLE_SHARE * largest_area)
    return np.where(is_stray, -1, np.where(is_small_hole, 1, logits))


def _label_pieces(mask: np.ndarray) -> tuple[np.ndarray, int]:
    """Number a mask's pieces from 1, and count them. Cells that touch at a corner are connected."""
    labels, n_pieces = ndimage.label(mask, np.ones((3, 3)))
    return labels, n_pieces
