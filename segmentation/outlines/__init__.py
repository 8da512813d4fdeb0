"""Masks, their pieces, and their boxes, polygons and paths. Boxes are in fractions of the image."""

from segmentation.outlines._boxes import Box, bounding_box, box_cells, box_iou, box_of
from segmentation.outlines._grids import cell_coverage, resize_grid
from segmentation.outlines._paths import (
    path_to_rings,
    rasterize_path,
    rasterize_rings,
    rings_to_path,
)
from segmentation.outlines._pieces import (
    clean_logits,
    remove_small_pieces,
    split_into_pieces,
    split_touching_objects,
)
from segmentation.outlines._polygons import mask_to_rings, merge_rings, signed_area, trace_contours

__all__ = [
    "Box",
    "bounding_box",
    "box_cells",
    "box_iou",
    "box_of",
    "cell_coverage",
    "clean_logits",
    "mask_to_rings",
    "merge_rings",
    "path_to_rings",
    "rasterize_path",
    "rasterize_rings",
    "remove_small_pieces",
    "resize_grid",
    "rings_to_path",
    "signed_area",
    "split_into_pieces",
    "split_touching_objects",
    "trace_contours",
]
