"""Reading the rows of a list of marks."""

import re
from collections.abc import Mapping
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import read_limited
from mil.datasets import MAX_TEXT_BYTES, CsvRow, CsvTable, FormatError, NotTextError, read_csv

# The columns that may name a photo's file, in order of preference.
NAME_COLUMNS = ("path", "name", "file", "filename", "file_name", "image", "photo")
PHOTO_COLUMNS = (*NAME_COLUMNS, "id")
MARK_COLUMNS = ("mark", "relevant")
# A column that gives the file's folder, such as Timelapse's RelativePath.
FOLDER_COLUMN = re.compile(r"(\w*_|sub|root)?(folder|dir|directory)(_?name)?|\w+path")

# A row's cells, by the lower-case name of their column.
Record = Mapping[str, str]


def read_table(path: Path) -> CsvTable:
    """Return the rows under a file's header, or else each of its lines as a name."""
    data = read_limited(path, MAX_TEXT_BYTES, "split it into several lists")
    try:
        table = read_csv(data, is_header=_is_header_with_marks)
        return table if table.columns or not table.rows else _read_names(data, table)
    except NotTextError:
        raise LcbirError(
            "That file is not text in UTF-8 or UTF-16: give a list of names or a CSV, saved as "
            '"CSV UTF-8", or load a saved search.'
        ) from None
    except FormatError as error:
        raise LcbirError(f"That file cannot be read: {error}") from None


def _is_header_with_marks(row: CsvRow) -> bool:
    return _has_photo_column(row) and any(cell in MARK_COLUMNS for cell in row.cells)


def _has_photo_column(row: CsvRow) -> bool:
    return any(cell in PHOTO_COLUMNS for cell in row.cells)


def _read_names(data: bytes, lines: CsvTable) -> CsvTable:
    """Read a file that has no column of marks. `lines` has its lines, as rows of one cell."""
    first = lines.rows[0]
    # Only the first line can be such a header, since further down a photo may be called "photo".
    table = read_csv(data, lambda row: row.line == first.line and _has_photo_column(row))
    for column in table.columns:
        if column and column not in PHOTO_COLUMNS and not FOLDER_COLUMN.fullmatch(column):
            raise LcbirError(
                f"The table has a column {column!r} but none called mark: add one that says "
                "relevant or irrelevant, or keep only the names."
            )
    if table.columns:
        return table
    has_header = first.cells[0].lower().replace(" ", "_") in PHOTO_COLUMNS
    rows = lines.rows[1:] if has_header else lines.rows
    return CsvTable(rows, columns=["name"], is_unicode=lines.is_unicode)
