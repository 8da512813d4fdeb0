"""Leaving with the result. A format is one module here, and one row of this table."""

from lcbir._export.coco import COCO
from lcbir._export.copies import COPIES
from lcbir._export.crops import CROPS
from lcbir._export.formats import Format
from lcbir._export.tables import CSV, JSON
from lcbir._export.yolo import YOLO

__all__ = ["FORMATS"]

FORMATS: dict[str, Format] = {one.name: one for one in (CSV, JSON, COPIES, CROPS, COCO, YOLO)}
