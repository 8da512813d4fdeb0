"""Objects that a person clicks on, boxes or edits.

A window's embeddings are cached, so a click on a photo that was seen before costs only SAM's
decoder. Points and boxes are in fractions of the photo.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from lcbir._core.types import Box, Object, Photo
from lcbir._index.region_map import RegionMap
from lcbir._objects.networks import embed_photo
from lcbir._objects.windows import (
    WHOLE_PHOTO,
    Point,
    add_context,
    choose_window,
    to_window_coordinates,
    trace_object,
)
from lcbir._ranking.highlights import BOX_SHARE
from lcbir._storage.store import Store
from segmentation.models import Inference
from segmentation.outlines import (
    box_to_cells,
    clean_logits,
    compute_iou,
    find_bounding_box,
    path_to_rings,
    rasterize_rings,
    resize_grid,
    rings_to_path,
    split_into_pieces,
)

# In choosing a drawn box's mask, the weight of the IoU of the two boxes beside SAM's quality.
BOX_IOU_WEIGHT = 0.5
# A drawn box snaps to an outline whose own box has at least this IoU with it.
MIN_SNAP_IOU = 0.5
# An object keeps its outline if its box is changed so little that old and new have this IoU.
MIN_IOU_TO_KEEP_OUTLINE = 0.8
# An outline is edited on a grid this much finer than SAM's, so that edits do not wear it down.
EDIT_UPSCALE = 4
# An edited mask is averaged over this many cells of that grid, to smooth its steps.
EDIT_SMOOTHING_CELLS = 3
# A click adds at most this many times an object's area.
MAX_ADDED_AREA = 3.0
# A click removes at most this share of an object's area.
MAX_REMOVED_AREA = 0.7
# Where no mask will do, a click takes a disc of this radius, as a share of the window.
BRUSH_RADIUS = 0.015


class PromptMasks(NamedTuple):
    """The masks that a prompt may mean: (masks, rows, columns) logits, and each one's quality."""

    logits: np.ndarray
    quality: np.ndarray


@dataclass(frozen=True)
class InteractiveSegmenter:
    """Turns a person's clicks and boxes on one photo into objects.

    Attributes
    ----------
    store : Store
        The photo's collection.
    inference : Inference
        The networks.
    photo : Photo
        The photo.
    quick : bool
        Use the photo's stored regions in place of SAM's masks, and so no network.
    suggest_box : callable, optional
        Returns the box that a search likes best at a point, which a click there probably means.
    """

    store: Store
    inference: Inference
    photo: Photo
    quick: bool
    suggest_box: Callable[[Point], Box | None] | None = None

    def segment_point(self, point: Point, view: Box = WHOLE_PHOTO) -> Object:
        """Return the object at a point, for someone who is zoomed in on a `view` of the photo."""
        window = self._choose_window(view)
        masks = self._find_masks_at(point, window)
        best = masks.quality.argmax()
        if self.suggest_box and window == WHOLE_PHOTO and (box := self.suggest_box(point)):
            objects = [trace_object(logits) for logits in masks.logits]
            ious = np.array([compute_iou(box, traced.box) if traced else 0 for traced in objects])
            best = ious.argmax() if ious.max() >= MIN_SNAP_IOU else best
        return self._trace(masks.logits[best], window) or Object(_make_brush_box(point))

    def segment_box(self, box: Box, snap: bool = False, window: Box | None = None) -> Object:
        """Return the object in a box, as seen in a `window` or else in one that suits its size.

        It has that very box, unless `snap` is true and an outline fits the box well enough. Then it
        has the outline's.
        """
        window = window or self._choose_window(add_context(box))
        if self.quick:
            weights = self._region_map.weigh_regions(Object(box))
            is_selected = weights >= BOX_SHARE * weights.max()
            logits = _to_logits(is_selected[self._region_map.labels])
        else:
            prompt = to_window_coordinates(window, box).reshape(1, 4)
            masks = self._predict_masks(prompt, window)
            objects = [trace_object(logits, window) for logits in masks.logits]
            ious = np.array([compute_iou(box, traced.box) if traced else 0 for traced in objects])
            best = int((masks.quality + BOX_IOU_WEIGHT * ious).argmax())
            if snap and ious[best] >= MIN_SNAP_IOU:
                return objects[best] or Object(box)
            logits = masks.logits[best]
        traced = self._trace(_erase_outside_box(logits, box, window), window)
        return _clip_to_box(traced or Object(box, quick=self.quick), box)

    def move_box(self, original: Object, box: Box) -> Object:
        """Return an object with another box. A small change keeps the work done on its outline."""
        if original.outline and compute_iou(original.box, box) >= MIN_IOU_TO_KEEP_OUTLINE:
            return _clip_to_box(original, box)
        return self.segment_box(box)

    def edit_outline(self, original: Object, point: Point, add: bool) -> Object | None:
        """Return an object with the part at a point added or removed; None if nothing is left."""
        rings = path_to_rings(original.outline, original.box)
        window = self._choose_window(add_context(find_bounding_box([*rings, np.array([point])])))
        masks = self._find_masks_at(point, window)
        _, rows, columns = masks.logits.shape
        shape = EDIT_UPSCALE * rows, EDIT_UPSCALE * columns
        mask = rasterize_rings([to_window_coordinates(window, ring) for ring in rings], shape)
        part = _choose_part(masks, mask, add)
        if part is None:
            part = _make_brush_mask(point, window, shape)
        # The two outlines never quite agree, which would leave a seam or a sliver between them. So
        # the part grows into the object by about one of SAM's cells.
        part = ndimage.maximum_filter(part, 2 * EDIT_UPSCALE - 1) & (part | mask)
        edited_mask = mask | part if add else _remove_part(mask, part)
        logits = ndimage.uniform_filter(_to_logits(edited_mask), EDIT_SMOOTHING_CELLS)
        edited = trace_object(logits, window)
        return replace(edited, quick=self.quick or original.quick) if edited else None

    @cached_property
    def _region_map(self) -> RegionMap:
        version = self.store.feature_versions.read_current()
        return RegionMap(self.store.descriptors.read_labels(version, self.photo.number))

    def _choose_window(self, box: Box) -> Box:
        return WHOLE_PHOTO if self.quick else choose_window(box, self.photo.size)

    def _find_masks_at(self, point: Point, window: Box) -> PromptMasks:
        """Return the masks that contain a point. There is at least one, if only the brush's."""
        if self.quick:
            return self._find_region_piece_at(point)
        prompt = to_window_coordinates(window, point)
        logits, quality = self._predict_masks(prompt, window)
        shape = logits.shape[1:]
        cell = box_to_cells(shape, find_bounding_box([prompt]))
        contains_point = np.array([mask_logits[cell].max() > 0 for mask_logits in logits])
        if contains_point.any():
            return PromptMasks(logits[contains_point], quality[contains_point])
        return PromptMasks(_to_logits(_make_brush_mask(point, window, shape))[None], np.ones(1))

    def _find_region_piece_at(self, point: Point) -> PromptMasks:
        """Return the connected piece of a stored region that contains a point."""
        labels = self._region_map.labels
        cell = box_to_cells(labels.shape, (*point, *point))
        pieces = split_into_pieces(labels == labels[cell]).values()
        logits = np.array([_to_logits(piece) for piece in pieces if piece[cell]])
        return PromptMasks(logits, np.ones(1))

    def _predict_masks(self, prompt: np.ndarray, window: Box) -> PromptMasks:
        """Return SAM's masks for a prompt in a window's coordinates, less specks and pinholes."""
        embeddings = embed_photo(self.store, self.inference, self.photo, window)
        (logits,), (quality,) = embeddings.predict_masks(prompt)
        return PromptMasks(np.array([clean_logits(mask) for mask in logits]), quality)

    def _trace(self, logits: np.ndarray, window: Box) -> Object | None:
        traced = trace_object(logits, window)
        return replace(traced, quick=self.quick) if traced else None


def _to_logits(mask: np.ndarray) -> np.ndarray:
    """Return values that are above 0 within a boolean mask, and as far below 0 outside it."""
    return np.asarray(mask - 0.5)


def _erase_outside_box(logits: np.ndarray, box: Box, window: Box) -> np.ndarray:
    """Return a window's logits with everything outside a box made background."""
    box_in_window = find_bounding_box([to_window_coordinates(window, box).clip(0, 1)])
    cells = box_to_cells(logits.shape, box_in_window)
    erased = np.full(logits.shape, -1.0)
    erased[cells] = logits[cells]
    return erased


def _clip_to_box(original: Object, box: Box) -> Object:
    """Return an object with this box, and with its outline kept within the box."""
    rings = (ring.clip(box[:2], box[2:]) for ring in path_to_rings(original.outline, box))
    return Object(box, rings_to_path(rings), quick=original.quick)


def _choose_part(masks: PromptMasks, mask: np.ndarray, add: bool) -> np.ndarray | None:
    """Return the best of some masks to add to a mask or remove from it, at the mask's resolution.

    Return None if each would change the mask by too much.
    """
    parts = np.array([resize_grid(logits, mask.shape) > 0 for logits in masks.logits])
    changeable = ~mask if add else mask
    changed_areas = (parts & changeable).sum(axis=(1, 2))
    is_allowed = changed_areas <= (MAX_ADDED_AREA if add else MAX_REMOVED_AREA) * mask.sum()
    if not is_allowed.any():
        return None
    return np.asarray(parts[(masks.quality * is_allowed).argmax()])


def _remove_part(mask: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Return a mask less a part, and less the crumbs that this leaves beside the part.

    Small pieces elsewhere stay, since the person may have added them.
    """
    remainder = mask & ~part
    border = remainder & ndimage.maximum_filter(part, 3)
    touches_part = ndimage.binary_propagation(border, mask=remainder)
    is_large = clean_logits(_to_logits(remainder)) > 0
    return np.asarray(remainder & (~touches_part | is_large))


def _make_brush_box(point: Point) -> Box:
    """Return a box of the brush's size about a point, within the photo."""
    return find_bounding_box([np.add(point, [[-BRUSH_RADIUS], [BRUSH_RADIUS]]).clip(0, 1)])


def _make_brush_mask(point: Point, window: Box, shape: tuple[int, ...]) -> np.ndarray:
    """Return the mask of the brush's disc about a point, on a grid over a window."""
    x, y = to_window_coordinates(window, point)[0] * shape[::-1]
    rows, columns = np.indices(shape) + 0.5
    return np.asarray(np.hypot(rows - y, columns - x) <= BRUSH_RADIUS * max(shape))
