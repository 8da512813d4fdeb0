"""Where an image's regions lie, and what follows from that alone."""

from functools import cached_property

import numpy as np

from lcbir._core.types import Object
from segmentation.outlines import box_to_cells, remove_small_pieces

# Heat crosses a border e times as freely for each step of this size in the two regions' cosine.
SIMILARITY_STEP = 0.4
# People put their subject near the middle: this is the spread, in image sides, of that habit.
CENTRE_SPREAD = 0.3


class RegionMap:
    """The layout of an image's regions. It does not depend on the marks, so rounds can share it.

    Parameters
    ----------
    labels : ndarray of shape (height, width)
        The region of each pixel of the reduced, upright image.
    """

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels
        # The regions that were last masked, and their mask with a bit for each pixel.
        self._last_mask = b"", np.empty(0, np.uint8)

    @cached_property
    def centrality(self) -> np.ndarray:
        """Each region's nearness to the middle of the image, from 0 to 1."""
        vertical, horizontal = (
            np.exp(-0.5 * (np.linspace(-0.5, 0.5, length) / CENTRE_SPREAD) ** 2)
            for length in self.labels.shape
        )
        labels = self.labels.ravel()
        pixel_centrality = np.outer(vertical, horizontal).ravel()
        return np.asarray(np.bincount(labels, pixel_centrality) / np.bincount(labels))

    @cached_property
    def borders(self) -> np.ndarray:
        """The length in pixels of the border between each two regions, as a symmetric matrix."""
        labels = self.labels.astype(np.uint16)
        count = int(self.labels.max()) + 1
        neighbours = [(labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])]
        # Each pair of neighbouring pixels in different regions names one cell of the matrix.
        cells = np.concatenate(
            [(first * count + second)[first != second] for first, second in neighbours]
        )
        lengths = np.bincount(cells, minlength=count**2).reshape(count, count)
        return np.asarray(lengths + lengths.T)

    def spread_heat(self, bag: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return each region's score plus a weighted mean of its neighbours' scores.

        That makes the parts of an object light up together. A neighbour counts for more the longer
        the border is, and the more similar the two regions' vectors in `bag` are.
        """
        flow = self.borders * np.exp(bag @ bag.T / SIMILARITY_STEP) + 1e-9
        return np.asarray(scores + flow @ scores / flow.sum(axis=1))

    def mask_regions(self, is_chosen: np.ndarray) -> np.ndarray:
        """Return the pixels of some regions, without stray pieces.

        The last mask is cached, as the next round mostly highlights the same regions.
        """
        chosen, bits = self._last_mask
        if chosen != is_chosen.tobytes():
            bits = np.packbits(remove_small_pieces(is_chosen.take(self.labels)))
            self._last_mask = is_chosen.tobytes(), bits
        return np.unpackbits(bits, count=self.labels.size).reshape(self.labels.shape).view(bool)

    def weigh_regions(self, marked_object: Object) -> np.ndarray:
        """Return weights that sum to 1, for how well each region stands for an object.

        A region weighs more the more of the object it fills, and the more wholly it lies inside.
        """
        labels = self.labels
        pixels = (
            marked_object.mask(labels.shape)
            if marked_object.outline
            else box_to_cells(labels.shape, marked_object.box)
        )
        areas = np.bincount(labels.ravel())
        areas_inside = np.bincount(labels[pixels].ravel(), minlength=len(areas))
        weights = areas_inside * (areas_inside / areas) ** 2
        return np.asarray(weights / weights.sum(), dtype=np.float32)
