"""Masks, their pieces, and their boxes and polygons. Boxes are in fractions of the image."""

from segmentation.outlines._boxes import Box, box_cells, box_of
from segmentation.outlines._pieces import pieces
from segmentation.outlines._polygons import polygons

__all__ = ["Box", "box_cells", "box_of", "pieces", "polygons"]
