"""Numbers as spreadsheets write them, with either decimal mark and perhaps thousands grouped."""

import re
from collections.abc import Sequence

import numpy as np

from mil._bags import Array
from mil.datasets._instances import FormatError

Row = tuple[int, list[str]]  # a line's number and its cells

TIDY = str.maketrans({"\u2212": "-", **dict.fromkeys(" \u00a0\u202f'\u2019")})
FORMS = {
    mark: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def is_number(cell: str) -> bool:
    return any(form.fullmatch(cell.translate(TIDY)) for form in FORMS.values())


def parse_numbers(
    rows: Sequence[Row], names: Sequence[str], decimal: str | None, delimiter: str
) -> Array:
    if decimal not in (None, *FORMS):
        raise FormatError(f"decimal is {decimal!r}: use '.' or ','.")
    mark = decimal or _decimal_mark(rows, delimiter)
    plain = str.maketrans({".": None, ",": None} | {mark: "."})
    values = np.empty((len(rows), len(names)))
    for out, (line, cells) in zip(values, rows, strict=True):
        tidy = [cell.translate(TIDY) for cell in cells]
        for name, cell, text in zip(names, cells, tidy, strict=True):
            if not FORMS[mark].fullmatch(text):
                raise FormatError(
                    f"line {line}: {cell!r} in column {name} is not a number with the decimal "
                    f"mark {mark!r}: correct it, or drop that row or column."
                )
        out[:] = [float(text.translate(plain)) for text in tidy]
    return values


def _decimal_mark(rows: Sequence[Row], delimiter: str) -> str:
    """Let the first number that can be read only one way decide for the file."""
    doubtful = None
    for line, cells in rows:
        for cell in (cell for cell in cells if "." in cell or "," in cell):
            marks = [mark for mark, form in FORMS.items() if form.fullmatch(cell.translate(TIDY))]
            if len(marks) == 1:
                return marks[0]
            # Only where semicolons part the columns might a point be grouping thousands.
            if marks and ("," in cell or delimiter == ";"):
                doubtful = doubtful or (line, cell)
    if doubtful:
        raise FormatError(
            f"line {doubtful[0]}: {doubtful[1]!r} may have decimals or thousands: name the "
            "decimal mark as `decimal`."
        )
    return "."
