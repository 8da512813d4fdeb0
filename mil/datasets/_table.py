"""Bags from a CSV table with one instance a row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mil.datasets._columns import LABEL_NAMES, ColumnRoles, normalize_name
from mil.datasets._csv import CsvRow, CsvTable, make_open_quote_error, read_csv
from mil.datasets._errors import FormatError
from mil.datasets._instances import Instances
from mil.datasets._numbers import is_number, parse_numbers

# A label, a bag and one feature.
MIN_COLUMNS = 3
# A note quotes this many characters of a title or a footnote.
MAX_QUOTED_LENGTH = 60


def read_table(
    data: bytes, label_column: str | int | None, bag_column: str | int | None, decimal: str | None
) -> Instances:
    """Read a CSV file's instances. The header is optional."""
    table = read_csv(data)
    _check_no_rows_are_quoted(table)
    rows, captions = _split_off_captions(table.rows)
    header, rows = _split_off_header(_drop_empty_columns(rows))
    roles = ColumnRoles(header, rows, label_column, bag_column)
    feature_rows = [_select_columns(row, roles.feature_columns) for row in rows]
    titles = [roles.format_title(column) for column in roles.feature_columns]
    return Instances(
        parse_numbers(feature_rows, titles, decimal, table.delimiter),
        roles.bag_ids,
        roles.labels,
        [row.line for row in rows],
        notes=[*map(_describe_caption, captions), *roles.make_notes()],
        has_instance_labels=roles.has_instance_labels,
    )


def _check_no_rows_are_quoted(table: CsvTable) -> None:
    """Refuse a cell that holds whole rows, as two stray quotes on different lines make one."""
    for row in table.rows:
        if row.has_line_break and any(
            cell.count(str(table.delimiter)) >= MIN_COLUMNS for cell in row.cells
        ):
            raise make_open_quote_error(row.line)


def _split_off_captions(rows: Sequence[CsvRow]) -> tuple[list[CsvRow], list[CsvRow]]:
    """Return the rows of the table itself, and the titles and footnotes around it."""
    widths = Counter(_count_filled(row) for row in rows if any(map(is_number, row.cells)))
    usual_width = widths.most_common(1)[0][0] if widths else 0
    if usual_width < MIN_COLUMNS and len(rows) <= 1:
        raise FormatError("there is no data: expected rows of a label, a bag and numbers.")
    if usual_width < MIN_COLUMNS:
        raise FormatError("expected rows of a label, a bag and numbers: check the delimiter.")
    body = list(rows)
    captions = []
    for end in (0, -1):
        while _is_caption(body[end], usual_width) and not _shares_a_cell(body[end], body):
            captions.append(body.pop(end))
    return body, sorted(captions, key=lambda row: row.line)


def _is_caption(row: CsvRow, usual_width: int) -> bool:
    """Tell a title or a footnote from a row that has lost some cells."""
    filled = [cell for cell in row.cells if cell]
    max_numbers = 1 if len(filled) == 2 else 0  # as in "Total, 476"
    return (
        len(filled) < usual_width - 1
        and not is_number(filled[0])
        and sum(map(is_number, filled)) <= max_numbers
    )


def _shares_a_cell(row: CsvRow, rows: Sequence[CsvRow]) -> bool:
    """Tell whether a row may have a bag and a label, one of which another row has too."""
    filled = {(column, cell) for column, cell in enumerate(row.cells) if cell}
    others = (other for other in rows if other is not row)
    return len(filled) > 1 and any(filled & set(enumerate(other.cells)) for other in others)


def _describe_caption(row: CsvRow) -> str:
    text = " ".join(filter(None, row.cells))[:MAX_QUOTED_LENGTH]
    return f"line {row.line} is read as a title or a footnote, and left out: {text!r}."


def _drop_empty_columns(rows: Sequence[CsvRow]) -> list[CsvRow]:
    """Return rows of equal length, without the columns that hold nothing."""
    width = max(len(row.cells) for row in rows)
    padded = [replace(row, cells=row.cells + [""] * (width - len(row.cells))) for row in rows]
    # Without a header, a column that a single row fills is that row's mistake.
    min_filled = 2 if len(rows) > 2 and not _has_header(padded) else 1
    columns = [
        column
        for column in range(width)
        if sum(bool(row.cells[column]) for row in padded) >= min_filled
    ]
    trimmed = [_select_columns(row, columns) for row in padded]
    for before, after in zip(padded, trimmed, strict=True):
        if _count_filled(after) < _count_filled(before):
            raise FormatError(
                f"line {before.line}: it has more cells than the other rows: remove them."
            )
    return trimmed


def _split_off_header(rows: list[CsvRow]) -> tuple[list[str] | None, list[CsvRow]]:
    """Return the header's cells, if there is a header, and the rows of instances."""
    if not _has_header(rows):
        return None, rows
    header = rows[0].cells
    rows = [row for row in rows if row.cells != header]  # joined files repeat it
    if not rows:
        raise FormatError("there is a header but no instance: add one row for each.")
    is_numbered = all(row.cells[0] == str(number) for number, row in enumerate(rows, 1))
    if is_numbered and not header[-1]:
        header = ["", *header[:-1]]  # R's write.table gives its row numbers no title
    return header, rows


def _has_header(rows: Sequence[CsvRow]) -> bool:
    """Tell whether the first of some rows of equal length names the columns."""
    first = rows[0].cells
    second = rows[min(1, len(rows) - 1)].cells
    if not any(map(is_number, first)):
        return True
    # "target" may name the column, or be one of the two labels in it.
    for column, cell in enumerate(first):
        if normalize_name(cell) in LABEL_NAMES and len({row.cells[column] for row in rows}) > 2:
            return True
    # pandas writes 0, 1, 2, ... above columns that have no names.
    filled = [cell for cell in first if cell]
    if len(filled) > MIN_COLUMNS and filled == [str(number) for number in range(len(filled))]:
        return True
    n_words_above_numbers = sum(
        bool(upper) and not is_number(upper) and is_number(lower)
        for upper, lower in zip(first, second, strict=True)
    )
    return n_words_above_numbers > 1


def _select_columns(row: CsvRow, columns: Sequence[int]) -> CsvRow:
    return replace(row, cells=[row.cells[column] for column in columns])


def _count_filled(row: CsvRow) -> int:
    return sum(map(bool, row.cells))
