"""Leaving with the result. A format is one module here, and one row of a table."""

from lcbir._exchange.export.coco import COCO, COCO_SET
from lcbir._exchange.export.copies import COPIES
from lcbir._exchange.export.crops import CROPS
from lcbir._exchange.export.formats import Format
from lcbir._exchange.export.tables import CSV, JSON
from lcbir._exchange.export.yolo import YOLO, YOLO_SEG_SET, YOLO_SET
from lcbir._exchange.output import parse_output

__all__ = ["FORMATS", "LAYOUTS", "parse_output"]

# For one search, and for a data set of several.
FORMATS: dict[str, Format] = {one.name: one for one in (CSV, JSON, COPIES, CROPS, COCO, YOLO)}
LAYOUTS = {one.name: one for one in (COCO_SET, YOLO_SET, YOLO_SEG_SET)}
