"""objects.csv: a row for each object, with its photo, its label and perhaps its box."""

from collections.abc import Sequence
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import read_limited
from lcbir._core.types import Box
from lcbir._exchange.labels.dataset_files import DatasetFiles, normalize_name
from lcbir._exchange.labels.listing import Label, LabelSet, ListedPhoto
from mil.datasets import MAX_TEXT_BYTES, CsvTable, FormatError, read_csv

BOX_COLUMNS = ("x0", "y0", "x1", "y1")
# The table of a data set that lcbir exported has these columns, among others.
DATASET_COLUMNS = ("file", "class", "source", "id")
TRUE_WORDS = frozenset({"1", "1.0", "true", "yes"})
# A label file that the user names is read as a table, unless it has one of these extensions.
OTHER_FORMATS = ("json", "xml", "yaml", "yml", "names", "data")
# Labelling tools let a box pass its photo's edge, by up to this share.
MAX_OVERSHOOT = 0.05


def read_objects_csv(dataset: DatasetFiles) -> LabelSet | None:
    """Read the table that the user named, or else objects.csv in the data set's root."""
    path = _find_table(dataset)
    if path is None:
        return None
    table = read_object_table(path)
    if "label" not in table.columns:  # it is the table of an lcbir data set, beside its labels
        return None
    photos: dict[Path | str, ListedPhoto] = {}
    for row in table.rows:
        location = f"{path.name}, line {row.line}"
        if row.has_line_break:  # two stray quotes would hide the rows between them
            raise LcbirError(
                f"{location}: a quote is left open, or a cell has a line break: keep the row on "
                "one line."
            )
        cells = table.cells_by_column(row)
        if not (cells["file"] and cells["label"]):
            raise LcbirError(f"{location} needs a file and a label: correct or remove the line.")
        file = dataset.find_photo(cells["file"], path)
        label = Label(
            normalize_name(cells["label"]).rstrip("."),
            _parse_box([cells.get(column, "") for column in BOX_COLUMNS], location) or (),
            is_difficult=cells.get("difficult", "").lower() in TRUE_WORDS,
        )
        listed = photos.setdefault(
            file or cells["file"], ListedPhoto([cells["file"]], file, line=row.line)
        )
        listed.labels.append(label)
    others = [file for file in dataset.photos if file not in photos]
    implied = [ListedPhoto([file.name], file, is_implied=True) for file in others]
    return LabelSet("objects.csv", [*photos.values(), *implied], table=path)


def _find_table(dataset: DatasetFiles) -> Path | None:
    if dataset.label_file:
        return None if dataset.find_label_files(*OTHER_FORMATS) else dataset.label_file
    top_level = (file for file in dataset.files if file.parent == dataset.root)
    return next((file for file in top_level if file.name.lower() == "objects.csv"), None)


def read_object_table(path: Path) -> CsvTable:
    """Return the rows below the header with the columns file and label, or `DATASET_COLUMNS`."""
    data = read_limited(path, MAX_TEXT_BYTES, "keep the rows of fewer photos")
    try:
        table = read_csv(data, lambda row: _is_header(row.cells))
    except FormatError as error:
        raise LcbirError(f"{path.name}: {error}") from None
    if not _is_header(table.columns):
        raise LcbirError(f"{path.name} has no header: start it with file,label,x0,y0,x1,y1.")
    return table


def _is_header(cells: Sequence[str]) -> bool:
    return {"file", "label"} <= set(cells) or set(DATASET_COLUMNS) <= set(cells)


def _parse_box(cells: Sequence[str], location: str) -> Box | None:
    """Return the box of four fractions with either decimal mark, or None if all are empty."""
    if not any(cells):
        return None
    error = LcbirError(
        f"{location}: {cells} is no box: give fractions from 0 to 1, or leave all four empty."
    )
    try:
        x0, y0, x1, y1 = (float(cell.replace(",", ".")) for cell in cells)
    except ValueError:
        raise error from None
    low = -MAX_OVERSHOOT
    high = 1 + MAX_OVERSHOOT
    if not (low <= x0 <= x1 <= high and low <= y0 <= y1 <= high):
        raise error
    return x0, y0, x1, y1
