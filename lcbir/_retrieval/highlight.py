"""Between regions and places in an image: highlights, their boxes and outlines, and drawn boxes."""

from functools import cached_property

import numpy as np
from contourpy import contour_generator
from scipy import ndimage

from lcbir._storage.searches import Box

# A region is lit if it is at least this share as hot as the hottest.
HIGHLIGHT_SHARE = 0.8
# Heat crosses a border e times as freely for each step of this size in the two regions' cosine.
LIKENESS_STEP = 0.4
# People put their subject near the middle: this is the spread, in image sides, of that habit.
CENTRE_SPREAD = 0.3
# Smaller pieces, as a share of the largest, are specks and not further instances.
SMALLEST_PIECE = 0.04


def box_cells(shape: tuple[int, ...], box: Box) -> tuple[slice, slice]:
    """Return the rows and columns that a box covers, at least one of each."""
    height, width = shape
    x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
    return slice(y0, max(round(box[3] * height), y0 + 1)), slice(
        x0, max(round(box[2] * width), x0 + 1)
    )


class Layout:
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


def lit_regions(heat: np.ndarray) -> np.ndarray:
    """Tell which regions are hot enough to show; `heat` is zero for an ordinary one."""
    return np.asarray(heat >= min(heat.max(), HIGHLIGHT_SHARE * heat.max()))


def box_weights(labels: np.ndarray, box: Box) -> np.ndarray:
    """Weigh the regions by how much of the box they fill and how wholly they lie inside it."""
    areas = np.bincount(labels.ravel())
    inside = np.bincount(labels[box_cells(labels.shape, box)].ravel(), minlength=len(areas))
    weights = inside * (inside / areas) ** 2
    return np.asarray(weights / weights.sum(), dtype=np.float32)


def highlight(labels: np.ndarray, heat: np.ndarray) -> tuple[np.ndarray, list[Box]]:
    """Return the mask of the hottest regions and the box of each piece of it, the best first.

    >>> mask, boxes = highlight(np.array([[0, 1, 1, 2]]), np.array([0.9, 0.1, 1.0]))
    >>> mask.tolist(), boxes
    ([[True, False, False, True]], [(0.75, 0.0, 1.0, 1.0), (0.0, 0.0, 0.25, 1.0)])
    """
    pieces, count = ndimage.label(lit_regions(heat)[labels], np.ones((3, 3)))
    contents = np.bincount((pieces * len(heat) + labels).ravel(), minlength=(count + 1) * len(heat))
    contents = contents.reshape(count + 1, -1)[1:]
    areas, peaks = contents.sum(axis=1), np.where(contents, heat, -np.inf).max(axis=1)
    kept = areas >= SMALLEST_PIECE * areas.max(initial=0)
    extents, (height, width) = ndimage.find_objects(pieces), labels.shape
    ordered = [extents[i] for i in np.lexsort((-areas, -peaks)) if kept[i]]
    boxes = [
        (x.start / width, y.start / height, x.stop / width, y.stop / height) for y, x in ordered
    ]
    return np.append(False, kept)[pieces], boxes


def outlines(mask: np.ndarray) -> list[np.ndarray]:
    """Return the mask's smoothed borders as rings of (x, y), in fractions of width and height."""
    field = np.pad(ndimage.uniform_filter(mask.astype(np.float32), 3, mode="nearest"), 1)
    rings = contour_generator(z=field, line_type="Separate").lines(0.5)
    return [((np.asarray(ring) - 0.5) / mask.shape[::-1]).clip(0, 1) for ring in rings]
