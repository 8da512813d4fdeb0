"""Masks, their pieces, and their boxes, polygons and paths. Boxes are in fractions of the image."""

from segmentation.outlines._boxes import Box, box_cells, box_of, box_overlap, box_round
from segmentation.outlines._grids import resized, shares
from segmentation.outlines._paths import covered, filled, path_of, rings_of
from segmentation.outlines._pieces import bodies, each_piece, tidied, without_strays
from segmentation.outlines._polygons import one_ring, polygons, traced, turning

__all__ = [
    "Box",
    "bodies",
    "box_cells",
    "box_of",
    "box_overlap",
    "box_round",
    "covered",
    "each_piece",
    "filled",
    "one_ring",
    "path_of",
    "polygons",
    "resized",
    "rings_of",
    "shares",
    "tidied",
    "traced",
    "turning",
    "without_strays",
]
