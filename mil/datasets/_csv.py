"""The project's one CSV reader: from a file's bytes to numbered rows of cells."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from mil.datasets._errors import FormatError
from mil.datasets._text import decode_lines

# In the order in which they are tried. The comma is last, because it may be the decimal mark.
DELIMITERS = "\t;|,"
# The delimiter of a table without a known header is guessed from this many lines.
SAMPLED_LINES = 200
# The most cells of a table. Each takes some 60 bytes of memory.
MAX_CELLS = 40_000_000


@dataclass(frozen=True)
class CsvRow:
    """One row of a CSV file.

    Attributes
    ----------
    line : int
        The line of the file on which the row starts, counted from 1.
    cells : list of str
        The cells, without the padding around them.
    has_line_break : bool
        Whether a quoted cell runs past the end of a line.
    """

    line: int
    cells: list[str]
    has_line_break: bool = False


@dataclass(frozen=True)
class CsvTable:
    """The rows of a CSV file, as `read_csv` returns them.

    Attributes
    ----------
    rows : list of CsvRow
        The rows below the header, or all rows if there is none. Empty rows are left out.
    delimiter : str or None
        What separates the cells, or None if the file was read as a single column.
    columns : list of str
        The header's cells in lower case, with underscores between words. It is empty if no header
        was looked for or found.
    is_unicode : bool
        Whether the file was in UTF-8 or UTF-16. Any other was taken for Windows-1252, so its
        letters outside ASCII may be wrong.
    """

    rows: list[CsvRow]
    delimiter: str | None = None
    columns: list[str] = field(default_factory=list)
    is_unicode: bool = True

    def cells_by_column(self, row: CsvRow) -> dict[str, str]:
        """Map each column's name to its cell in a row.

        Parameters
        ----------
        row : CsvRow
            One of `rows`.

        Returns
        -------
        cells : dict of str to str
            The cells that a short row lacks are "".
        """
        padded = row.cells + [""] * len(self.columns)
        return dict(zip(self.columns, padded, strict=False))


def read_csv(data: bytes, is_header: Callable[[CsvRow], bool] | None = None) -> CsvTable:
    """Read a table as people and spreadsheets save it.

    The text may be UTF-8, UTF-16 or Windows-1252, with any line endings, and the cells may be
    separated by tabs, semicolons, vertical bars or commas.

    Parameters
    ----------
    data : bytes
        The file's contents.
    is_header : callable, optional
        Recognises the header. It is given each line, split at each delimiter in turn and spelt as
        `CsvTable.columns` is, until it returns True. That fixes the delimiter. Title lines above
        the header, and repetitions of it in files that were joined, are left out. If no line is the
        header, the file is read as a single column.

        Without `is_header`, every row is returned. The delimiter is then the one that occurs at
        least twice in half of the lines, or else a run of spaces.

    Returns
    -------
    table : CsvTable

    Raises
    ------
    FormatError
        If a quote is left open and takes in the following lines, or if the file has more than 2
        million lines or 40 million cells.
    NotTextError
        If the bytes are not text. This is a subclass of `FormatError`.

    Examples
    --------
    >>> data = b"Birds, May\\n\\nName;Count\\nwren;2\\n"
    >>> table = read_csv(data, is_header=lambda row: "name" in row.cells)
    >>> [(row.line, table.cells_by_column(row)) for row in table.rows]
    [(4, {'name': 'wren', 'count': '2'})]
    """
    if max(data.count(delimiter.encode()) for delimiter in DELIMITERS) > MAX_CELLS:
        raise FormatError(f"it is over the limit of {MAX_CELLS:,} cells: split it.")
    lines, is_unicode = decode_lines(data)
    return replace(_read_lines(lines, is_header), is_unicode=is_unicode)


def _read_lines(lines: Sequence[str], is_header: Callable[[CsvRow], bool] | None) -> CsvTable:
    if is_header is None:
        delimiter = _guess_delimiter(lines)
        return CsvTable(list(_split_rows(lines, delimiter)), delimiter)

    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            if delimiter in line and is_header(_split_possible_header(line, delimiter, number)):
                return _read_from_header(lines[number - 1 :], delimiter, number)
    return _read_single_column(lines)


def _guess_delimiter(lines: Sequence[str]) -> str:
    """Return the first delimiter that occurs twice in half of the lines, or else a space."""
    sample = [line for line in lines if line.strip()][:SAMPLED_LINES]
    for delimiter in DELIMITERS:
        n_delimited = sum(line.count(delimiter) >= 2 for line in sample)
        if 2 * n_delimited >= len(sample):
            return delimiter
    return " "


def _split_possible_header(line: str, delimiter: str, number: int) -> CsvRow:
    """Split one line by itself, so that an open quote in a title cannot hide the header."""
    with suppress(FormatError):
        for row in _split_rows([line], delimiter, number):
            return replace(row, cells=_normalize_column_names(row))
    return CsvRow(number, [])


def _read_from_header(lines: Sequence[str], delimiter: str, first_line: int) -> CsvTable:
    """Read lines of which the first is the header."""
    header, *rows = _split_rows(lines, delimiter, first_line)
    rows = [row for row in rows if row.cells != header.cells]
    return CsvTable(rows, delimiter, _normalize_column_names(header))


def _normalize_column_names(header: CsvRow) -> list[str]:
    """Return a header's cells in one spelling, so that "Box Source" is box_source."""
    return [re.sub(r"[\s-]+", "_", name.lower()) for name in header.cells]


def _read_single_column(lines: Sequence[str]) -> CsvTable:
    """Read each line as one cell, whatever delimiters it holds."""
    cells = (line.strip().strip('"') for line in lines)
    return CsvTable([CsvRow(number, [cell]) for number, cell in enumerate(cells, 1) if cell])


def _split_rows(lines: Sequence[str], delimiter: str, first_line: int = 1) -> Iterator[CsvRow]:
    """Yield the rows that are not empty. `first_line` is the number of `lines[0]` in the file."""
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for raw_cells in reader:
            if _has_open_quote(lines[start : reader.line_num], delimiter):
                raise make_open_quote_error(first_line + start)
            cells = [_strip_padding(cell) for cell in raw_cells]
            if any(cells):
                yield CsvRow(first_line + start, cells, any("\n" in cell for cell in raw_cells))
            start = reader.line_num
    except csv.Error as error:
        raise FormatError(f"line {first_line + start}: {error}: check its quotes.") from None


def _strip_padding(cell: str) -> str:
    """Return a cell without white space, or the NULs that fixed-width exports put after a word.

    A NUL in a number stays, so that it is reported: it may stand where a digit was.
    """
    cell = cell.strip()
    return cell.rstrip("\0").rstrip() if cell[:1].isalpha() else cell


def _has_open_quote(row_lines: Sequence[str], delimiter: str) -> bool:
    """Tell whether a row spans several lines only because one of its quotes was not closed.

    Such a cell runs to the end of the file, or to the quote that opens a later cell. Strict parsing
    refuses both. It is not used for every row, since it also refuses a space after a closing quote.
    """
    if not any(line.strip() for line in row_lines[1:]):
        return False
    stripped = (line.strip() for line in row_lines)
    try:
        list(csv.reader(stripped, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def make_open_quote_error(line: int) -> FormatError:
    """Return the error for a quoted cell that has swallowed the rows after `line`."""
    return FormatError(f"line {line}: a quote is left open, and takes in the next rows: close it.")
