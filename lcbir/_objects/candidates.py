"""Candidates: the boxes in a photo that may be objects of any kind, each with its descriptors.

A candidate is described by the detector's own vector, and by the mean of DINOv2's patches under it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from PIL import Image

from lcbir._core.types import Box
from lcbir._objects.windows import TILES, WHOLE_PHOTO
from lcbir._storage.candidates import PackedCandidates
from lcbir._storage.descriptors import PackedDescriptor
from segmentation.models import Detections, Inference
from segmentation.outlines import compute_areas, compute_overlaps, suppress_overlaps
from segmentation.vectors import normalize

# The window of each stored tile, by its number. The first is the whole photo.
WINDOWS = WHOLE_PHOTO, *TILES
# Of two boxes with more than this IoU, only the one that is more like an object is kept.
DUPLICATE_IOU = 0.7
# But this many of the best are always kept. The detector gives a thing several boxes and answers to
# its name with only one of them, which need not be the one that is most like an object.
ALWAYS_KEPT = 120
# A photo keeps this many. With 250, small things in aerial photos begin to be lost.
MAX_CANDIDATES = 400
# A tile keeps this many, as it is there only for the small things.
MAX_TILE_CANDIDATES = 200
# Such a thing's longer side is at most this share of the tile's.
MAX_TILE_BOX_SIDE = 1 / 3
# A box that comes this near to a tile's inner edge may be cut off. Another tile has it whole.
TILE_EDGE_MARGIN = 0.01
# A box has at least this side, as a share of its window's.
MIN_BOX_SIDE = 0.003
# DINOv2 looks at a window in about this many patches, which takes a quarter of the detector's time.
CONTENT_PATCHES = 448
# Patches count less away from a box's centre, with this standard deviation in box sides.
POOLING_SPREAD = 0.3
# That standard deviation is at least this many patches.
MIN_POOLING_SPREAD = 0.35
# A box's size is a feature too, as its nearness to each of these logarithms of its side.
LOG_SIDES = np.arange(-4.5, 0.1, 0.5)
# So is its shape, by these logarithms of its aspect ratio.
LOG_ASPECT_RATIOS = np.arange(-2, 2.1, 0.5)
# Nearness falls with this standard deviation.
GEOMETRY_SPREAD = 0.5
# The weight of those features, beside 1 for the descriptors.
GEOMETRY_WEIGHT = 0.1
# A box that the detector lacks is described by its candidates, weighted by this power of the IoU.
INTERPOLATION_POWER = 3
# Each box is stored as its corners, the length of its detector vector, its bias and its objectness.
BOX_COLUMNS = 7


@dataclass(frozen=True)
class Candidates:
    """The candidates of one photo, one in each row.

    Attributes
    ----------
    boxes : ndarray of shape (n, 4)
        In fractions of the photo.
    features : ndarray of shape (n, features)
        What the learners see: both descriptors, and then the geometry. A descriptor is taken less
        its mean in the photo, which tells things apart as well as whitening by a whole collection.
    weights, biases, objectness : ndarray
        As in `Detections`. The weights are in half precision.
    """

    boxes: np.ndarray
    features: np.ndarray
    weights: np.ndarray
    biases: np.ndarray
    objectness: np.ndarray

    @classmethod
    def unpack(cls, packed: PackedCandidates, photo_size: tuple[int, int]) -> Self:
        """Return stored candidates. Damaged bytes raise one of `DECODING_ERRORS`."""
        table = np.frombuffer(packed.boxes, "<f4").reshape(-1, BOX_COLUMNS)
        boxes = table[:, :4].astype(float)
        lengths, biases, objectness = table[:, 4:].T
        if not (np.isfinite(table).all() and (boxes[:, 2:] > boxes[:, :2]).all()):
            raise ValueError("A box is not as it was packed.")
        detector, content = (
            PackedDescriptor(vectors, None, coarse=True).unpack(len(table))
            for vectors in (packed.detector_vectors, packed.content_vectors)
        )
        centred = [normalize(rows - mean) * 0.5**0.5 for rows, mean in (detector, content)]
        features = np.hstack([*centred, _describe_geometry(boxes, photo_size)], dtype=np.float32)
        weights = (detector[0] * lengths[:, None]).astype(np.float16)
        return cls(boxes, features, weights, biases, objectness)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Return the candidates of several parts as one set."""
        if len(parts) == 1:
            return parts[0]
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        return self.features.nbytes + self.weights.nbytes

    def take(self, rows: np.ndarray) -> Self:
        """Return some of them."""
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def compute_text_logits(self, text: np.ndarray) -> np.ndarray:
        """Return the detector's logit of each candidate, for a text's vector."""
        return np.asarray(self.weights.astype(np.float32) @ text + self.biases)

    def compare_kinds(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the cosines of some candidates with others, by the detector's vectors alone."""
        width = self.weights.shape[1]
        return np.asarray(2 * self.features[rows, :width] @ self.features[others, :width].T)

    def include(self, boxes: Sequence[Box], min_iou: float, photo_size: tuple[int, int]) -> Self:
        """Return them with each of some boxes added, unless a candidate has `min_iou` with it."""
        wanted = np.reshape(boxes, (-1, 4))
        ious, _ = compute_overlaps(wanted, self.boxes)
        is_missing = ious.max(axis=1) < min_iou
        if not is_missing.any():
            return self
        added = wanted[is_missing]
        shares = ious[is_missing] ** INTERPOLATION_POWER + 1e-12
        shares = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
        geometry = _describe_geometry(added, photo_size)
        descriptors = normalize(shares @ self.features[:, : -geometry.shape[1]])
        interpolated = type(self)(
            added,
            np.hstack([descriptors, geometry], dtype=np.float32),
            (shares @ self.weights).astype(np.float16),
            shares @ self.biases,
            shares @ self.objectness,
        )
        return self.concatenate([self, interpolated])


def extract_candidates(
    images: Sequence[Image.Image], window: Box, inference: Inference
) -> list[PackedCandidates]:
    """Return the candidates in some images, each of which is that window of a photo."""
    all_detections = inference.load_detector().detect(images)
    all_embeddings = inference.load_dinov2().embed(images, CONTENT_PATCHES)
    return [
        _pack(detections, embeddings.patches, window)
        for detections, embeddings in zip(all_detections, all_embeddings, strict=True)
    ]


def pool_patches(patches: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return, for each box, a weighted mean of the (rows, columns, width) patches under it."""
    n_rows, n_columns, width = patches.shape
    vertical = _weigh_cells(boxes[:, 1], boxes[:, 3], n_rows)
    horizontal = _weigh_cells(boxes[:, 0], boxes[:, 2], n_columns)
    weights = (vertical[:, :, None] * horizontal[:, None]).reshape(len(boxes), -1)
    return np.asarray(weights.astype(np.float32) @ normalize(patches.reshape(-1, width)))


def _weigh_cells(starts: np.ndarray, ends: np.ndarray, n_cells: int) -> np.ndarray:
    """Return (intervals, cells): how much each cell of a line counts for each interval."""
    starts, ends = starts[:, None] * n_cells, ends[:, None] * n_cells
    cells = np.arange(n_cells)
    covered = (np.minimum(ends, cells + 1) - np.maximum(starts, cells)).clip(0)
    spreads = np.maximum(POOLING_SPREAD * (ends - starts), MIN_POOLING_SPREAD)
    weights = covered * np.exp(-0.5 * ((cells + 0.5 - (starts + ends) / 2) / spreads) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _pack(detections: Detections, patches: np.ndarray, window: Box) -> PackedCandidates:
    rows = _select_rows(detections, window)
    boxes, weights, biases, objectness = (column[rows] for column in detections)
    corner, extent = np.array(window[:2]), np.subtract(window[2:], window[:2])
    in_photo = (np.tile(corner, 2) + np.tile(extent, 2) * boxes).clip(0, 1)
    table = np.column_stack([in_photo, np.linalg.norm(weights, axis=1), biases, objectness])
    return PackedCandidates(
        table.astype("<f4").tobytes(),
        PackedDescriptor.pack(weights, None, coarse=True).regions,
        PackedDescriptor.pack(pool_patches(patches, boxes), None, coarse=True).regions,
    )


def _select_rows(detections: Detections, window: Box) -> np.ndarray:
    """Return the detections to keep, the most like objects first. There is at least one."""
    boxes = detections.boxes
    sides = boxes[:, 2:] - boxes[:, :2]
    is_wanted = sides.min(axis=1) >= MIN_BOX_SIDE
    if window != WHOLE_PHOTO:
        is_inner_edge = np.not_equal(window, WHOLE_PHOTO)
        is_at_edge = np.abs(boxes - WHOLE_PHOTO) < TILE_EDGE_MARGIN
        is_wanted &= ~(is_at_edge & is_inner_edge).any(axis=1)
        is_wanted &= sides.max(axis=1) <= MAX_TILE_BOX_SIDE
    is_wanted[compute_areas(boxes).argmax()] |= not is_wanted.any()
    rows = np.flatnonzero(is_wanted)
    rows = rows[np.argsort(-detections.objectness[rows], kind="stable")]
    ious, _ = compute_overlaps(boxes[rows], boxes[rows])
    are_duplicates = (ious > DUPLICATE_IOU) & (np.arange(len(rows)) >= ALWAYS_KEPT)
    limit = MAX_CANDIDATES if window == WHOLE_PHOTO else MAX_TILE_CANDIDATES
    return np.asarray(rows[suppress_overlaps(are_duplicates)[:limit]])


def _describe_geometry(boxes: np.ndarray, photo_size: tuple[int, int]) -> np.ndarray:
    log_widths, log_heights = np.log(boxes[:, 2:] - boxes[:, :2]).T
    log_sides = (log_widths + log_heights) / 2
    log_aspect_ratios = log_widths - log_heights + np.log(photo_size[0] / photo_size[1])
    distances = np.hstack(
        [log_sides[:, None] - LOG_SIDES, log_aspect_ratios[:, None] - LOG_ASPECT_RATIOS]
    )
    return np.asarray(GEOMETRY_WEIGHT * np.exp(-0.5 * (distances / GEOMETRY_SPREAD) ** 2))
