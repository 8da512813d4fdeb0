"""Numbers as spreadsheets write them, with either decimal mark and perhaps thousands grouped."""

import re
from collections.abc import Sequence

import numpy as np

from mil._bags import Array
from mil.datasets._csv import CsvRow
from mil.datasets._errors import FormatError

# Replaces the typographic minus sign, and drops the spaces and apostrophes that group thousands.
TYPOGRAPHY = str.maketrans({"\u2212": "-", **dict.fromkeys(" \u00a0\u202f'\u2019")})


def _compile_number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"([1-9]\d{{0,2}}(\{thousands}\d{{3}})+|\d+)"
    return re.compile(rf"[+-]?({whole}(\{decimal}\d*)?|\{decimal}\d+)([eE][+-]?\d+)?")


# By decimal mark.
NUMBER_PATTERNS = {
    ".": _compile_number_pattern(decimal=".", thousands=","),
    ",": _compile_number_pattern(decimal=",", thousands="."),
}


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    text = cell.translate(TYPOGRAPHY)
    return any(pattern.fullmatch(text) for pattern in NUMBER_PATTERNS.values())


def parse_numbers(
    rows: Sequence[CsvRow], titles: Sequence[str], decimal: str | None, delimiter: str | None
) -> Array:
    """Return the rows' cells as a matrix. `titles` name the columns in messages."""
    if decimal is not None and decimal not in NUMBER_PATTERNS:
        raise FormatError(f"decimal is {decimal!r}: use '.' or ','.")
    decimal = decimal or _infer_decimal_mark(rows, delimiter)
    to_python_syntax = str.maketrans({".": None, ",": None} | {decimal: "."})
    values = np.empty((len(rows), len(titles)))
    for index, row in enumerate(rows):
        texts = [cell.translate(TYPOGRAPHY) for cell in row.cells]
        for title, cell, text in zip(titles, row.cells, texts, strict=True):
            if not NUMBER_PATTERNS[decimal].fullmatch(text):
                raise FormatError(
                    f"line {row.line}: {cell!r} in column {title} is not a number with the decimal "
                    f"mark {decimal!r}: correct it, or drop that row or column."
                )
        values[index] = [float(text.translate(to_python_syntax)) for text in texts]
    return values


def _infer_decimal_mark(rows: Sequence[CsvRow], delimiter: str | None) -> str:
    """Return the decimal mark of the first number that can be read only one way."""
    first_ambiguity = None
    for row in rows:
        for cell in row.cells:
            if "." not in cell and "," not in cell:
                continue
            text = cell.translate(TYPOGRAPHY)
            marks = [mark for mark, pattern in NUMBER_PATTERNS.items() if pattern.fullmatch(text)]
            if len(marks) == 1:
                return marks[0]
            # Only where semicolons separate the columns might a point be grouping thousands.
            if marks and ("," in cell or delimiter == ";") and first_ambiguity is None:
                first_ambiguity = f"line {row.line}: {cell!r}"
    if first_ambiguity:
        raise FormatError(
            f"{first_ambiguity} may have decimals or thousands: name the decimal mark as `decimal`."
        )
    return "."
