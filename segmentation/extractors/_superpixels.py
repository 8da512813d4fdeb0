"""Superpixels: small pieces of an image that follow its edges. Regions are unions of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from skimage.color import rgb2lab
from skimage.segmentation import slic

from segmentation.extractors._histograms import compute_texture_histograms
from segmentation.media import fit_size

# The longer side of the reduced image. Regions' borders are then ten times finer than the
# network's patches, and still take only 1 to 2 kB.
REDUCED_SIDE = 192
# SLIC makes about this many superpixels.
N_SUPERPIXELS = 700
# How far SLIC prefers square superpixels to ones of even colour, in CIELAB's units.
COMPACTNESS = 9
# SLIC's rounds of k-means.
SLIC_ITERATIONS = 3


@dataclass(frozen=True)
class Superpixels:
    """The superpixels of a reduced image.

    Attributes
    ----------
    lab : ndarray of shape (rows, columns, 3)
        The reduced image in CIELAB.
    labels : ndarray of shape (rows, columns)
        Each pixel's superpixel, numbered from 0 without gaps.
    """

    lab: np.ndarray
    labels: np.ndarray

    @cached_property
    def texture_histograms(self) -> np.ndarray:
        """Each superpixel's texture histogram."""
        return compute_texture_histograms(self.lab, self.labels)

    @property
    def centres(self) -> np.ndarray:
        """Each superpixel's (y, x) centre, in fractions of the height and width."""
        return average_by_label(self.labels, compute_cell_centres(self.labels.shape))


def compute_superpixels(image: Image.Image) -> Superpixels:
    """Reduce an image, and segment it with SLIC."""
    reduced = image.resize(fit_size(image.size, REDUCED_SIDE), Image.Resampling.BILINEAR)
    lab = rgb2lab(np.asarray(reduced, dtype=np.float32) / 255)
    # slic divides by the image's range, so the compactness is restated in those units.
    compactness = COMPACTNESS / max(float(np.ptp(lab)), 1)
    labels = slic(
        lab,
        N_SUPERPIXELS,
        compactness,
        max_num_iter=SLIC_ITERATIONS,
        convert2lab=False,
        start_label=0,
    )
    _, labels = relabel_consecutively(labels)
    return Superpixels(lab, labels)


def compute_cell_centres(shape: tuple[int, ...]) -> np.ndarray:
    """Return the (y, x) centre of every cell of a grid, in fractions, as (rows, columns, 2)."""
    return np.asarray((np.moveaxis(np.indices(shape), 0, -1) + 0.5) / shape)


def relabel_consecutively(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels in use, and `labels` with the gaps between them closed.

    >>> [array.tolist() for array in relabel_consecutively(np.array([5, 2, 5]))]
    [[2, 5], [1, 0, 1]]
    """
    is_used = np.bincount(labels.ravel()) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[labels]


def average_by_label(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return (labels, channels): the mean of (rows, columns, channels) values over each label."""
    flat_labels = labels.ravel()
    channels = values.reshape(len(flat_labels), -1).T
    sums = [np.bincount(flat_labels, channel) for channel in channels]
    return np.asarray(np.transpose(sums) / np.bincount(flat_labels)[:, None])
