"""The connected pieces of a mask."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from segmentation.outlines._boxes import Box, box_of

# Smaller pieces, as a share of the largest, are strays.
SMALLEST_PIECE = 0.15
# Smaller holes, as a share of the largest piece, are noise.
PINHOLE = 0.02
# Bodies meet in a neck, and are each at least so thick, as shares of the thickest.
NECK, BODY = 0.3, 0.55


def remove_small_pieces(mask: np.ndarray) -> np.ndarray:
    """Return a mask less the pieces that are small beside its largest.

    >>> remove_small_pieces(np.array([[1, 0, 1, 1, 1, 1, 1, 1, 1]], bool)).astype(int).tolist()
    [[0, 0, 1, 1, 1, 1, 1, 1, 1]]
    """
    parts, count = ndimage.label(mask, np.ones((3, 3)))
    if count < 2:
        return mask
    areas = np.bincount(parts[mask])
    return np.asarray((areas >= SMALLEST_PIECE * areas.max()).take(parts))


def split_into_pieces(mask: np.ndarray) -> dict[Box, np.ndarray]:
    """Map the box of each piece of a mask to that piece alone."""
    parts, _ = ndimage.label(mask, np.ones((3, 3)))
    extents = enumerate(ndimage.find_objects(parts), 1)
    return {box_of(mask.shape, cells): parts == number for number, cells in extents}


def clean_logits(field: np.ndarray) -> np.ndarray:
    """Return a field whose part above 0 has lost its strays and its pinholes."""
    parts, holes = ndimage.label(field > 0, np.ones((3, 3)))[0], ndimage.label(field <= 0)[0]
    areas, gaps = np.bincount(parts.ravel()), np.bincount(holes.ravel())
    largest = areas[1:].max(initial=0)
    stray = (parts > 0) & (areas[parts] < SMALLEST_PIECE * largest)
    pinhole = (holes > 0) & (gaps[holes] < PINHOLE * largest)
    return np.where(stray, -1, np.where(pinhole, 1, field))


def split_touching_objects(field: np.ndarray) -> list[np.ndarray]:
    """Split a field's part above 0 where thick bodies barely touch. Thin limbs stay with theirs."""
    depth = ndimage.distance_transform_edt(np.pad(field > 0, 1))[1:-1, 1:-1]
    cores, _ = ndimage.label(depth > NECK * depth.max(), np.ones((3, 3)))
    thick = np.unique(cores[depth >= BODY * depth.max()])
    if len(thick) < 2:
        return [field]
    parts = watershed(-depth, cores * np.isin(cores, thick), mask=field > 0, connectivity=2)
    ordered = sorted(thick, key=lambda number: -np.sum(parts == number))
    return [np.where(parts == number, field, -np.abs(field)) for number in ordered]
