"""Objects that a person points at. A click on a photo once seen costs only SAM's decoder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from lcbir._core.types import Box, Object, Photo
from lcbir._index.region_map import RegionMap
from lcbir._objects.embeddings import embed_photo
from lcbir._objects.heatmap import Heatmap
from lcbir._objects.mask_selection import select_masks
from lcbir._objects.windows import (
    WHOLE,
    Point,
    inside,
    outlined,
    surroundings,
    window_for,
)
from lcbir._ranking.highlights import BOX_SHARE
from lcbir._storage.store import Store
from segmentation.models import Inference
from segmentation.outlines import (
    bounding_box,
    box_cells,
    box_iou,
    clean_logits,
    path_to_rings,
    rasterize_rings,
    resize_grid,
    rings_to_path,
    split_into_pieces,
)

# A box snaps to an outline whose own box overlaps it this much.
SNAP = 0.5
# An object keeps its outline if its box is changed so little that the two overlap this much.
KEPT = 0.8
# An outline is edited on a grid this much finer than SAM's, so that edits do not wear it down.
FINER = 4
# A click adds at most this many times an object's area, and cuts at most this share of it.
MOST_ADDED, MOST_CUT = 3.0, 0.7
# Where nothing else will do, a click takes a disc of this radius, as a share of the window.
DAB = 0.015


@dataclass(frozen=True)
class InteractiveSegmenter:
    """If `quick`, regions stand in for SAM's masks. `heat()` says what a click probably means."""

    store: Store
    inference: Inference
    photo: Photo
    quick: bool
    heat: Callable[[], Heatmap] | None = None

    @cached_property
    def layout(self) -> RegionMap:
        edition = self.store.feature_versions.current()
        return RegionMap(self.store.descriptors.labels(edition, self.photo.number))

    def at(self, point: Point, view: Box = WHOLE) -> Object:
        """Outline the thing at a point, for someone who sees that part of the photo."""
        window = self._window(view)
        fields, quality = self._readings(point, window)
        chosen = []
        if self.heat and window == WHOLE and len(fields) > 1:
            chosen = select_masks(fields, quality, self.heat())
        field = chosen[0][0] if chosen else fields[quality.argmax()]
        return self._object(field, window) or Object(_round(point))

    def within(self, box: Box, snap: bool = False) -> Object:
        """Outline the thing in a box. The box stays, unless it may `snap` and lies near one."""
        window = self._window(surroundings(box))
        if self.quick:
            weights = self.layout.weigh_regions(Object(box))
            field = (weights >= BOX_SHARE * weights.max())[self.layout.labels] - 0.5
        else:
            fields, quality = self._sight(window, inside(window, box).reshape(1, 4))
            found = [outlined(one, window) for one in fields]
            fits = np.array([box_iou(box, one.box) if one else 0 for one in found])
            best = int((quality + fits / 2).argmax())
            if snap and fits[best] >= SNAP:
                return found[best] or Object(box)
            field = fields[best]
        boxed = np.full(field.shape, -1.0)
        cells = box_cells(field.shape, bounding_box([inside(window, box).clip(0, 1)]))
        boxed[cells] = field[cells]
        return _clipped(self._object(boxed, window) or Object(box, quick=self.quick), box)

    def moved(self, thing: Object, box: Box) -> Object:
        """Give an object another box. A small change keeps the work that went into its outline."""
        near = thing.outline and box_iou(thing.box, box) >= KEPT
        return _clipped(thing, box) if near else self.within(box)

    def changed(self, thing: Object, point: Point, add: bool) -> Object | None:
        """Add the part at a point to an object, or cut it out; None if that leaves nothing."""
        rings = path_to_rings(thing.outline, thing.box)
        window = self._window(surroundings(bounding_box([*rings, np.array([point])])))
        fields, quality = self._readings(point, window)
        shape = FINER * fields.shape[1], FINER * fields.shape[2]
        old = rasterize_rings([inside(window, ring) for ring in rings], shape)
        parts = np.array([resize_grid(field, shape) > 0 for field in fields])
        changes = (parts & (old != add)).sum(axis=(1, 2))
        modest = changes <= (MOST_ADDED if add else MOST_CUT) * old.sum()
        part = parts[(quality * modest).argmax()] if modest.any() else _dab(point, window, shape)
        # The two outlines never quite agree, which would leave a seam or a sliver.
        part = ndimage.maximum_filter(part, 2 * FINER - 1) & (part | old)
        new = old | part if add else _without(old, part)
        one = outlined(ndimage.uniform_filter(new - 0.5, 3), window)
        return one and replace(one, quick=self.quick or thing.quick)

    def _readings(self, point: Point, window: Box) -> tuple[np.ndarray, np.ndarray]:
        """Return fields of the things that a point may mean, and how good each is."""
        if self.quick:
            labels = self.layout.labels
            cell = box_cells(labels.shape, (*point, *point))
            found = split_into_pieces(labels == labels[cell]).values()
            return np.array([one - 0.5 for one in found if one[cell]]), np.ones(1)
        fields, quality = self._sight(window, own := inside(window, point))
        cell = box_cells(fields.shape[1:], bounding_box([own]))
        if not (holds := np.array([field[cell].max() > 0 for field in fields])).any():
            return _dab(point, window, fields.shape[1:])[None] - 0.5, np.ones(1)
        return fields[holds], quality[holds]

    def _sight(self, window: Box, prompts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fields, quality = embed_photo(self.store, self.inference, self.photo, window).predict_masks(
            prompts
        )
        return np.array([clean_logits(field) for field in fields]), quality

    def _object(self, field: np.ndarray, window: Box) -> Object | None:
        one = outlined(field, window)
        return one and replace(one, quick=self.quick)

    def _window(self, wanted: Box) -> Box:
        return WHOLE if self.quick else window_for(wanted, self.photo.size)


def _clipped(thing: Object, box: Box) -> Object:
    rings = (ring.clip(box[:2], box[2:]) for ring in path_to_rings(thing.outline, box))
    return Object(box, rings_to_path(rings), quick=thing.quick)


def _without(mask: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Cut out a part, and the crumbs that this leaves beside it."""
    rest = mask & ~part
    beside = ndimage.binary_propagation(rest & ndimage.maximum_filter(part, 3), mask=rest)
    return np.asarray(rest & (~beside | (clean_logits(rest - 0.5) > 0)))


def _round(point: Point) -> Box:
    return bounding_box([np.add(point, [[-DAB], [DAB]]).clip(0, 1)])


def _dab(point: Point, window: Box, shape: tuple[int, ...]) -> np.ndarray:
    (x, y), (rows, columns) = inside(window, point)[0] * shape[::-1], np.indices(shape) + 0.5
    return np.asarray(np.hypot(rows - y, columns - x) <= DAB * max(shape))
