"""Writing CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def encode_csv(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> bytes:
    """Return the rows as CSV in which no text becomes a formula.

    It is UTF-8, with the byte-order mark that Excel needs.
    """
    # Imported late, since `mil` imports NumPy, which `lcbir --help` should not wait for.
    from mil.evaluation import escape_formula

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([escape_formula(row[column]) for column in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")
