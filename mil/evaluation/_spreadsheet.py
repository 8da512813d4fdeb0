"""Writing CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable

# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@")


def escape_formula(cell: object) -> object:
    """Return a CSV cell in a form that a spreadsheet will not run as a formula.

    Parameters
    ----------
    cell : object
        Any value. Only text is ever changed, so a negative number stays a number.

    Returns
    -------
    object
        The cell, with a leading apostrophe if it is text that starts like a formula.

    Examples
    --------
    >>> escape_formula("=1+1"), escape_formula("plain"), escape_formula(-1)
    ("'=1+1", 'plain', -1)
    """
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell


def format_csv(rows: Iterable[Iterable[object]]) -> str:
    """Return the rows as CSV, with formulas escaped."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(escape_formula, row) for row in rows)
    return text.getvalue()
