"""A row for each image, as CSV or JSON."""

import json
from collections.abc import Sequence

from lcbir._core.spreadsheet import csv_bytes
from lcbir._exchange.export.formats import Document
from lcbir._exchange.export.records import COLUMNS, ExportRecord, provenance


def _csv(entries: Sequence[ExportRecord], label: str) -> bytes:
    return csv_bytes((entry.row() for entry in entries), COLUMNS)


def _json(entries: Sequence[ExportRecord], label: str) -> bytes:
    rows = [entry.facts() | {"objects": list(map(provenance, entry.objects))} for entry in entries]
    return json.dumps(rows, indent=1).encode()


CSV = Document("csv", "Table (CSV)", ".csv", _csv)
JSON = Document("json", "Table (JSON)", ".json", _json)
