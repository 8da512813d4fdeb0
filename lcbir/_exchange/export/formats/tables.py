"""Tables with a row for each photo or span, as CSV or JSON."""

import json
from collections.abc import Sequence
from typing import Any

from lcbir._core.spreadsheet import encode_csv
from lcbir._exchange.export.files import OutputFile
from lcbir._exchange.export.formats.base import ExportFormat
from lcbir._exchange.export.formats.common import CORNERS, describe_origin
from lcbir._exchange.export.items import ExportItem

COLUMNS = (
    "path name id score match mark box_source x0 y0 x1 y1 width height taken other_boxes "
    "other_sources complete"
).split()
# A table that has a clip also has these: the seconds of the best frame, and of the span.
CLIP_COLUMNS = "time", "start", "end"


def make_index(items: Sequence[ExportItem], classes: Sequence[str]) -> list[OutputFile]:
    """Return the table that says which photo each file of a folder came from."""
    rows = (
        _make_row(item)
        | {"file": item.file, "path": item.relative_path, "name": item.relative_path}
        for item in items
    )
    return [OutputFile("index.csv", encode_csv(rows, ["file", *_list_columns(items)]))]


def _make_csv(items: Sequence[ExportItem], classes: Sequence[str]) -> list[OutputFile]:
    return [OutputFile("photos.csv", encode_csv(map(_make_row, items), _list_columns(items)))]


def _make_json(items: Sequence[ExportItem], classes: Sequence[str]) -> list[OutputFile]:
    rows = [
        _describe_photo(item) | {"objects": [describe_origin(thing) for _, thing in item.objects]}
        for item in items
    ]
    return [OutputFile("photos.json", json.dumps(rows, indent=1).encode())]


def _list_columns(items: Sequence[ExportItem]) -> list[str]:
    return [*COLUMNS, *CLIP_COLUMNS] if any(item.photo.frame for item in items) else COLUMNS


def _make_row(item: ExportItem) -> dict[str, Any]:
    fields: dict[str, Any] = dict.fromkeys(CLIP_COLUMNS) | _describe_photo(item)
    corners = dict(zip(CORNERS, fields["box"] or [None] * 4, strict=True))
    # No separator of any spreadsheet's occurs in these, and none takes them for a number.
    other_boxes = " ".join(f"[{' '.join(map(str, box))}]" for box in fields["boxes"][1:])
    other_sources = " ".join(thing.source for _, thing in item.objects[1:])
    return fields | corners | {"other_boxes": other_boxes, "other_sources": other_sources}


def _describe_photo(item: ExportItem) -> dict[str, Any]:
    photo, annotation = item.photo, item.record.annotation
    mark = annotation.mark
    boxes = [item.to_pixels(thing.box) for _, thing in item.objects]
    times = (photo.frame.time, *(item.record.span or photo.frame[1:])) if photo.frame else ()
    return {
        "path": str(photo.location.path),
        "name": photo.location.label,
        "id": photo.id,
        "score": None if annotation.score is None else round(annotation.score, 4),
        "match": mark.relevant if mark else annotation.is_match,
        "mark": mark and ("relevant" if mark.relevant else "irrelevant"),
        "box_source": item.objects[0].object.source if item.objects else None,
        "box": boxes[0] if boxes else None,
        "boxes": boxes,
        "width": photo.size[0],
        "height": photo.size[1],
        "taken": photo.taken and str(photo.taken),
        "complete": bool(mark and mark.relevant and mark.complete),
        **dict(zip(CLIP_COLUMNS, times, strict=False)),
    }


CSV = ExportFormat("csv", "Table (CSV)", "file", ".csv", _make_csv, unit="span")
JSON = ExportFormat("json", "Table (JSON)", "file", ".json", _make_json, unit="span")
