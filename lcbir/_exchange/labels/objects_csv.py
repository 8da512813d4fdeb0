"""objects.csv: a row for each object, with its photo, its label and perhaps its box."""

from collections.abc import Sequence
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import read_limited
from lcbir._core.types import Box
from lcbir._exchange.labels.dataset_files import DatasetFiles, normalize_name
from lcbir._exchange.labels.photos import LabelledPhotos
from mil.datasets import MAX_TEXT_BYTES, CsvTable, FormatError, read_csv

BOX_COLUMNS = ("x0", "y0", "x1", "y1")
TRUE_WORDS = frozenset({"1", "1.0", "true", "yes"})
# A label file that the user names is read as a table, unless it has one of these extensions.
OTHER_FORMATS = ("json", "xml", "yaml", "yml", "names", "data")
# Labelling tools let a box pass its photo's edge, by up to this share.
MAX_OVERSHOOT = 0.05


def read_objects_csv(dataset: DatasetFiles) -> LabelledPhotos | None:
    """Read the table that the user named, or else objects.csv in the data set's root."""
    path = _find_table(dataset)
    if path is None:
        return None
    labelled = LabelledPhotos(path, "objects.csv", dataset.photos)
    table = _read_table(path)
    for row in table.rows:
        location = f"{path.name}, line {row.line}"
        if row.has_line_break:  # two stray quotes would hide the rows between them
            raise LcbirError(
                f"{location}: a quote is left open, or a cell has a line break: keep the row on "
                "one line."
            )
        cells = table.cells_by_column(row)
        photo = dataset.find_photo(cells["file"], path)
        if not photo or not cells["label"]:
            raise LcbirError(
                f"{location}: {cells['file']!r} needs a label, and must name exactly one photo "
                f"under {dataset.root}: correct or remove the line."
            )
        labelled.add_label(
            photo,
            normalize_name(cells["label"]).rstrip("."),
            _parse_box([cells.get(column, "") for column in BOX_COLUMNS], location),
            difficult=cells.get("difficult", "").lower() in TRUE_WORDS,
        )
    return labelled


def _find_table(dataset: DatasetFiles) -> Path | None:
    if dataset.label_file:
        return None if dataset.find_label_files(*OTHER_FORMATS) else dataset.label_file
    top_level = (file for file in dataset.files if file.parent == dataset.root)
    return next((file for file in top_level if file.name.lower() == "objects.csv"), None)


def _read_table(path: Path) -> CsvTable:
    """Return the rows below the header that has the columns file and label."""
    data = read_limited(path, MAX_TEXT_BYTES, "keep the rows of fewer photos")
    try:
        table = read_csv(data, lambda row: {"file", "label"} <= set(row.cells))
    except FormatError as error:
        raise LcbirError(f"{path.name}: {error}") from None
    if not {"file", "label"} <= set(table.columns):
        raise LcbirError(f"{path.name} has no header: start it with file,label,x0,y0,x1,y1.")
    return table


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
