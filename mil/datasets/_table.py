"""Flat CSV, one instance a row, as people and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from mil.datasets._instances import FormatError, Instances, normal_label
from mil.datasets._numbers import Row, is_number, parse_numbers

LABEL_NAMES = {"label", "labels", "baglabel", "class", "target"}
BAG_NAMES = {"bag", "bags", "bagid", "bagids", "bagname", "molecule", "moleculename"}
# Columns that number or name the rows, and are no features.
ROW_NAMES = {
    "id",
    "index",
    "row",
    "unnamed0",
    "instance",
    "instanceid",
    "instancename",
    "conformationname",
}


def read_table(
    lines: Sequence[str], label: str | int | None, bag: str | int | None, decimal: str | None
) -> Instances:
    delimiter, rows = _rows(lines)
    header = rows.pop(0)[1] if _has_header(rows) else None
    rows = [row for row in rows if row[1] != header]  # joined files repeat it
    if not rows:
        raise FormatError("there is a header but no instance: add one row for each.")
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    names = [_key(name) for name in header or ()]
    usable = [i for i in range(len(columns)) if not (header and _names_rows(header[i], i))]
    label_at = _column(label, names, LABEL_NAMES, len(columns))
    bag_at = _column(bag, names, BAG_NAMES, len(columns))
    if bag_at is None and "id" in names:
        ids = columns[names.index("id")]
        bag_at = names.index("id") if len(set(ids)) < len(ids) else None
    label_at, bag_at = _roles(columns, usable, label_at, bag_at, rows[0][0])
    kept = [i for i in usable if i not in (label_at, bag_at) and not _is_row_name(columns[i])]
    titles = [repr(header[i]) if header else str(i + 1) for i in kept]
    cells = [(line, [row[i] for i in kept]) for line, row in rows]
    features = parse_numbers(cells, titles, decimal, delimiter)
    return Instances(features, columns[bag_at], columns[label_at], [line for line, _ in rows])


def _rows(lines: Sequence[str]) -> tuple[str, list[Row]]:
    """Return the delimiter and the table, without titles, notes or empty rows and columns."""
    filled = [line for line in lines if line.strip()][:200]
    # A comma is tried late, because it may be the decimal mark.
    delimiter = next(
        (d for d in "\t;|," if 2 * sum(line.count(d) >= 2 for line in filled) >= len(filled)), " "
    )
    reader = csv.reader(
        (line.strip() if delimiter == " " else line for line in lines),
        delimiter=delimiter,
        skipinitialspace=True,
    )
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise FormatError(f"line {reader.line_num}: {error}: check its quotes.") from None
    rows = [(line, cells) for line, cells in rows if any(cells)]
    counts = Counter(sum(map(bool, cells)) for _, cells in rows if any(map(is_number, cells)))
    usual = counts.most_common(1)[0][0] if counts else 0
    if usual < 3:
        raise FormatError("expected rows of a label, a bag and numbers: check the delimiter.")
    for end in (0, -1):
        while _is_note(rows[end][1], usual):
            rows.pop(end)
    width = max(len(cells) for _, cells in rows)
    padded = [(line, cells + [""] * (width - len(cells))) for line, cells in rows]
    needed = 1 + (len(rows) > 2 and not _has_header(padded))
    used = [i for i in range(width) if sum(bool(cells[i]) for _, cells in padded) >= needed]
    for line, cells in padded:
        if sum(bool(cells[i]) for i in used) < sum(map(bool, cells)):
            raise FormatError(f"line {line}: it has more cells than the other rows: remove them.")
    return delimiter, [(line, [cells[i] for i in used]) for line, cells in padded]


def _is_note(cells: list[str], usual: int) -> bool:
    """Tell a title or a footnote from a row that has lost some cells."""
    filled = [cell for cell in cells if cell]
    return (
        len(filled) < usual - 1
        and not is_number(filled[0])
        and sum(map(is_number, filled)) <= (len(filled) == 2)
    )


def _has_header(rows: Sequence[Row]) -> bool:
    first, second = rows[0][1], rows[min(1, len(rows) - 1)][1]
    # "target" may name the column, or be one of the labels in it.
    titles = (i for i, cell in enumerate(first) if _key(cell) in LABEL_NAMES)
    if any(len({row[i] for _, row in rows}) > 2 for i in titles) or not any(map(is_number, first)):
        return True
    named = [cell for cell in first if cell]
    counting = named == [str(i) for i in range(len(named))]  # what pandas writes for no names
    words = sum(
        bool(a) and not is_number(a) and is_number(b) for a, b in zip(first, second, strict=True)
    )
    return (counting and len(named) > 3) or words > 1


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _names_rows(title: str, position: int) -> bool:
    return _key(title) in ROW_NAMES or (position == 0 and not title)


def _is_row_name(column: Sequence[str]) -> bool:
    """Tell a column of instance names: all different, and none a number."""
    named = all(re.search(r"[^\W\d]", cell) and not is_number(cell) for cell in column)
    return named and len(set(column)) == len(column)


def _column(wanted: str | int | None, names: list[str], usual: set[str], width: int) -> int | None:
    if wanted is None:
        found = [i for i, name in enumerate(names) if name in usual]
        if len(found) > 1:
            rivals = " or ".join(names[i] for i in found)
            raise FormatError(f"the header leaves open which column is meant, {rivals}: name it.")
        return found[0] if found else None
    if isinstance(wanted, str) and _key(wanted) in names:
        return names.index(_key(wanted))
    if re.fullmatch(r"-?\d+", str(wanted)) and -width <= int(wanted) < width:
        return int(wanted) % width
    raise FormatError(
        f"there is no column {wanted!r}: use a name from the header, or a position from 0 to "
        f"{width - 1}."
    )


def _roles(
    columns: Sequence[Sequence[str]],
    usable: list[int],
    label: int | None,
    bag: int | None,
    line: int,
) -> tuple[int, int]:
    """Fill in the label and bag columns from the usual layouts, by their values."""
    free = [i for i in usable if i not in (label, bag)]
    if label == bag is not None or len(free) < 1 + (label is None) + (bag is None):
        raise FormatError("expected a label, a bag and features, each in a column of its own.")
    if label is not None:
        return label, free[0] if bag is None else bag
    if bag is None:
        layouts = [(free[0], free[1]), (free[1], free[0]), (free[-1], free[0])]
    else:
        layouts = [(i, bag) for i in dict.fromkeys((free[0], free[-1]))]

    def fits(layout: tuple[int, int]) -> bool:
        labels, bags = [normal_label(cell) for cell in columns[layout[0]]], columns[layout[1]]
        return len(set(labels)) == 2 and len(set(zip(labels, bags, strict=True))) == len(set(bags))

    fitting = [layout for layout in layouts if fits(layout)]
    if len(fitting) > 1 and not (bag is None and fitting[0] == layouts[0]):
        raise FormatError(
            f"line {line}: the label may be in column {fitting[0][0] + 1} or {fitting[1][0] + 1}: "
            "add a header, or name the label column."
        )
    if fitting:
        return fitting[0]
    # Something is wrong; the likeliest layout gives the most useful message about it.
    return next((one for one in layouts if len(set(columns[one[0]])) in (2, 3)), layouts[0])
