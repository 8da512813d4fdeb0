"""Masks and their outlines: connected pieces, boxes, polygons and SVG paths.

A box is (x0, y0, x1, y1), and a ring is a closed polygon as rows of (x, y). Both are in fractions
of the image's width and height. Logits are a grid of scores whose mask is the part above 0.
"""

from segmentation.outlines._boxes import (
    Box,
    box_to_cells,
    cells_to_box,
    compute_areas,
    compute_iou,
    compute_overlaps,
    find_bounding_box,
    suppress_overlaps,
)
from segmentation.outlines._grids import average_in_boxes, resize_grid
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
)
from segmentation.outlines._polygons import (
    compute_signed_area,
    mask_to_rings,
    merge_rings,
    trace_contours,
)

__all__ = [
    "Box",
    "average_in_boxes",
    "box_to_cells",
    "cells_to_box",
    "clean_logits",
    "compute_areas",
    "compute_iou",
    "compute_overlaps",
    "compute_signed_area",
    "find_bounding_box",
    "mask_to_rings",
    "merge_rings",
    "path_to_rings",
    "rasterize_path",
    "rasterize_rings",
    "remove_small_pieces",
    "resize_grid",
    "rings_to_path",
    "split_into_pieces",
    "suppress_overlaps",
    "trace_contours",
]
