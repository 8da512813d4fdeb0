"""The export formats. A new format is one module here, and one entry in `FORMATS`."""

from lcbir._core.errors import check_choice
from lcbir._exchange.export.formats.base import ExportFormat
from lcbir._exchange.export.formats.clips import CLIPS
from lcbir._exchange.export.formats.coco import COCO_DATASET, COCO_FILE
from lcbir._exchange.export.formats.copies import COPIES
from lcbir._exchange.export.formats.crops import CROPS
from lcbir._exchange.export.formats.tables import CSV, JSON
from lcbir._exchange.export.formats.yolo import YOLO, YOLO_SEG

__all__ = ["FORMATS", "ExportFormat", "get_format", "list_formats"]

# Of two formats with one name, a single search takes the first.
FORMATS = [CSV, JSON, COPIES, CROPS, CLIPS, COCO_FILE, COCO_DATASET, YOLO, YOLO_SEG]


def list_formats(*, datasets_only: bool = False) -> dict[str, ExportFormat]:
    """Return the formats by name: all that one search can take, or those for several classes."""
    formats: dict[str, ExportFormat] = {}
    for export_format in FORMATS:
        if export_format.kind == "dataset" or not datasets_only:
            formats.setdefault(export_format.name, export_format)
    return formats


def get_format(name: str, *, datasets_only: bool = False) -> ExportFormat:
    """Return the format of that name, or raise an error that lists the names."""
    formats = list_formats(datasets_only=datasets_only)
    check_choice("format", name, formats)
    return formats[name]
