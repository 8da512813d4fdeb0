"""Small pieces of an image that follow its edges; regions are unions of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from skimage.color import rgb2lab
from skimage.segmentation import slic

from segmentation.extractors._histograms import texture_counts
from segmentation.media import fit

# Outlines are ten times finer than the network's patches, and still take only 1 to 2 kB.
OUTLINE_SIDE = 192
SUPERPIXELS = 700


@dataclass(frozen=True)
class Superpixels:
    """`lab` is the reduced image in CIELAB; `labels` numbers its pieces from 0, without gaps."""

    lab: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, image: Image.Image) -> "Superpixels":
        small = image.resize(fit(image.size, OUTLINE_SIDE), Image.Resampling.BILINEAR)
        lab = rgb2lab(np.asarray(small, dtype=np.float32) / 255)
        # slic divides by the image's range, so the compactness is restated in those units.
        compactness = 9 / max(float(np.ptp(lab)), 1)
        labels = slic(
            lab, SUPERPIXELS, compactness, max_num_iter=3, convert2lab=False, start_label=0
        )
        return cls(lab, renumber(labels)[1])

    @cached_property
    def texture(self) -> np.ndarray:
        """Each piece's texture histogram."""
        return texture_counts(self.lab, self.labels)

    def centres(self) -> np.ndarray:
        """Return each piece's (y, x) centre, in fractions of the height and width."""
        return means(self.labels, coordinates(self.labels.shape))


def coordinates(shape: tuple[int, ...]) -> np.ndarray:
    """Return the (y, x) centre of every cell, in fractions, with shape (rows, columns, 2)."""
    return np.asarray((np.moveaxis(np.indices(shape), 0, -1) + 0.5) / shape)


def renumber(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the labels in use, and `labels` with the gaps between them closed."""
    used = np.bincount(labels.ravel()) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[labels]


def means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Average (rows, columns, channels) over each label."""
    flat = labels.ravel()
    sums = [np.bincount(flat, channel) for channel in values.reshape(len(flat), -1).T]
    return np.asarray(np.transpose(sums) / np.bincount(flat)[:, None])
