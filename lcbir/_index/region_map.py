"""Where an image's regions lie, and what follows from that alone."""

from functools import cached_property

import numpy as np

from lcbir._core.types import Object
from segmentation.outlines import box_cells

# Heat crosses a border e times as freely for each step of this size in the two regions' cosine.
LIKENESS_STEP = 0.4
# People put their subject near the middle: this is the spread, in image sides, of that habit.
CENTRE_SPREAD = 0.3


class RegionMap:
    """Where an image's regions lie. It does not depend on the marks, so rounds can share it."""

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels

    @cached_property
    def centrality(self) -> np.ndarray:
        """Each region's nearness to the middle of the image, from 0 to 1."""
        y, x = (
            np.exp(-0.5 * (np.linspace(-0.5, 0.5, n) / CENTRE_SPREAD) ** 2)
            for n in self.labels.shape
        )
        flat = self.labels.ravel()
        return np.asarray(np.bincount(flat, np.outer(y, x).ravel()) / np.bincount(flat))

    @cached_property
    def borders(self) -> np.ndarray:
        """The length of the border between each two regions."""
        cells, count = self.labels.astype(np.uint16), int(self.labels.max()) + 1
        sides = (cells[1:], cells[:-1]), (cells[:, 1:], cells[:, :-1])
        pairs = np.concatenate([(one * count + other)[one != other] for one, other in sides])
        lengths = np.bincount(pairs, minlength=count**2).reshape(count, count)
        return np.asarray(lengths + lengths.T)

    def spread_heat(self, bag: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Add to each region's score its neighbours', so that an object's parts light together."""
        flow = self.borders * np.exp(bag @ bag.T / LIKENESS_STEP) + 1e-9
        return np.asarray(scores + flow @ scores / flow.sum(axis=1))

    def weights(self, thing: Object) -> np.ndarray:
        """Weigh the regions by how much of an object they fill and how wholly they lie in it."""
        labels = self.labels
        cells = thing.mask(labels.shape) if thing.outline else box_cells(labels.shape, thing.box)
        areas = np.bincount(labels.ravel())
        inside = np.bincount(labels[cells].ravel(), minlength=len(areas))
        weights = inside * (inside / areas) ** 2
        return np.asarray(weights / weights.sum(), dtype=np.float32)
