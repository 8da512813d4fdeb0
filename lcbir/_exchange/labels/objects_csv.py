"""objects.csv: a row for each object, with its photo, its label and perhaps its box."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.types import Box
from lcbir._exchange.labels.dataset_files import Tree, spelling, text_of
from lcbir._exchange.labels.photos import LabelledPhotos

CORNERS = "x0", "y0", "x1", "y1"
NOT_TABLES = "json", "xml", "yaml", "yml", "names", "data"


def read_objects(tree: Tree) -> LabelledPhotos | None:
    own = (file for file in tree.files if file.parent == tree.root)
    path = tree.named or next((file for file in own if file.name.lower() == "objects.csv"), None)
    if path is None or (tree.named and tree.of_kind(*NOT_TABLES)):
        return None
    photos = LabelledPhotos(path, "objects.csv", tree.photos)
    for line, row in _rows(path):
        where = f"{path.name}, line {line}"
        if not (file := tree.find(row.get("file", ""), path)) or not row.get("label"):
            raise LcbirError(
                f"{where}: {row.get('file')!r} needs a label, and must name exactly one photo "
                f"under {tree.root}: correct or remove the line."
            )
        difficult = row.get("difficult", "").lower() in ("1", "1.0", "true", "yes")
        box = _box([row.get(corner, "") for corner in CORNERS], where)
        photos.note(file, spelling(row["label"]).rstrip("."), box, difficult)
    return photos


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    columns, delimiter = list[str](), ","
    for number, line in enumerate(text_of(path).splitlines(), 1):
        if is_header := {"file", "label"} <= set(re.split(r"\W+", line.lower())) and not columns:
            delimiter = max(",;\t|", key=line.count)
        elif not columns:
            continue
        # A line at a time, so that an open quote cannot take in the next ones.
        reader = csv.reader([f"{line}\n"], delimiter=delimiter, skipinitialspace=True)
        if "\n" in "".join(cells := next(reader)):
            raise LcbirError(f"{path.name}, line {number}: a quote is left open: close it.")
        if is_header:
            columns = [name.strip().lower() for name in cells]
        elif any(map(str.strip, cells)):
            yield number, dict(zip(columns, map(str.strip, cells), strict=False))
    if not columns:
        raise LcbirError(f"{path.name} has no header: start it with file,label,x0,y0,x1,y1.")


def _box(cells: list[str], where: str) -> Box | None:
    if not any(cells):
        return None
    try:
        x0, y0, x1, y1 = (float(cell.replace(",", ".")) for cell in cells)
        if -0.05 <= x0 <= x1 <= 1.05 and -0.05 <= y0 <= y1 <= 1.05:  # labelling tools overshoot
            return x0, y0, x1, y1
    except ValueError:
        pass
    raise LcbirError(
        f"{where}: {cells} is no box: give fractions from 0 to 1, or leave all four empty."
    )
