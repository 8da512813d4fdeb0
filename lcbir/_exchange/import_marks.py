"""Reading marks from lcbir's CSV, however a spreadsheet has saved it, or from a list of names."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from lcbir._core.errors import LcbirError
from lcbir._core.files import read_errors
from lcbir._core.reports import ImportReport
from lcbir._core.types import IMAGE_ID, Mark, Photo
from lcbir._storage.store import Store
from mil.datasets import as_text

NAMES = "path", "name", "file", "filename", "file name", "file_name", "image", "photo"
MARKS = "mark", "relevant"
SIDES = dict.fromkeys("relevant yes y true 1 1.0".split(), True)
SIDES |= dict.fromkeys("irrelevant no n false 0 0.0".split(), False)
HEADER_LINES = 20
Row = Mapping[str, str]


def read_marks(store: Store, path: Path, relevant: bool) -> tuple[dict[int, Mark], ImportReport]:
    """Return the marks by image number. Names with no mark beside them are `relevant`."""
    names, report = Names(store), ImportReport()
    marks: dict[int, Mark] = {}
    for row in _rows(_text(path)):
        name = next((row[column] for column in (*NAMES, "id") if row.get(column)), "")
        said = next((row[column] for column in MARKS if column in row), str(relevant)).lower()
        if not (name and said):
            report.unmarked += bool(name)
            continue
        try:
            photo = names.photo(row)
            mark = _mark(row, said, photo)
        except LcbirError as error:
            report.skipped.append((name, str(error)))
            continue
        if marks.setdefault(photo.number, mark).relevant != mark.relevant:
            raise LcbirError(f"{name} is listed as both relevant and irrelevant: choose one.")
    if not marks:
        first = " ({}: {})".format(*report.skipped[0]) if report.skipped else ""
        raise LcbirError(
            f"That file marks no photo of this collection{first}: give a CSV with the columns name "
            "and mark, or one file name a line."
        )
    report.relevant = sum(mark.relevant for mark in marks.values())
    report.irrelevant = len(marks) - report.relevant
    return marks, report


class Names:
    """Finds a member by its id, or else by as much of its path as tells it from the others."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._files: dict[str, list[tuple[tuple[str, ...], int]]] = defaultdict(list)
        for label, number in store.files.labels():
            *folders, name = _parts(label)
            for known in {name, PurePosixPath(name).stem}:
                self._files[known].append((tuple(folders), number))

    def photo(self, row: Row) -> Photo:
        if re.fullmatch(IMAGE_ID, image_id := row.get("id", "").lower()):
            numbers = {self._store.images.number_of(image_id) or 0} - {0}
        else:
            given = [row[column] for column in NAMES if row.get(column)] or [row["id"]]
            # Another folder may well have other photos so named.
            exact = [name for name in given if len(_parts(name)) > 1] or given
            numbers = next(filter(None, map(self._named, exact)), set())
        if len(numbers) > 1:
            raise LcbirError(f"{len(numbers)} photos have that name; give its folder too")
        if not numbers:
            raise LcbirError("it is not in this collection")
        return self._store.images.photos(numbers)[0]

    def _named(self, text: str) -> set[int]:
        if re.fullmatch(IMAGE_ID, text) and (number := self._store.images.number_of(text)):
            return {number}
        *folders, name = _parts(text) or [""]
        files = self._files.get(name) or self._files.get(name.removeprefix("'"), [])
        shared = [(_shared(own, tuple(folders)), number) for own, number in files]
        # A folder that is named must agree, though those above it may have moved.
        most = max((count for count, _ in shared), default=0)
        return {number for count, number in shared if count == most and (most or not folders)}


def _parts(text: str) -> list[str]:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", text).casefold())
    return [part for part in parts if part not in ("", ".")]


def _shared(own: tuple[str, ...], named: tuple[str, ...]) -> int:
    pairs = list(zip(own[::-1], named[::-1], strict=False))
    return next((i for i, (a, b) in enumerate(pairs) if a != b), len(pairs) if own else 1)


def _mark(row: Row, said: str, photo: Photo) -> Mark:
    if said not in SIDES:
        raise LcbirError(f"its mark is {said!r}; write relevant or irrelevant")
    if row.get("box_source", "").lower() not in ("drawn", "confirmed"):
        return Mark(SIDES[said])
    try:
        corners = [float(row[corner]) for corner in ("x0", "y0", "x1", "y1")]
        box = [value / side for value, side in zip(corners, photo.size * 2, strict=True)]
        return Mark.checked(SIDES[said], [box])
    except (KeyError, ValueError):
        raise LcbirError(
            "its box is not in the photo; give whole pixels, or no box_source"
        ) from None


def _text(path: Path) -> str:
    with read_errors(path):
        data = path.read_bytes()
    if not (text := as_text(data)) and data:
        raise LcbirError(
            "That file is not text: give a CSV or a list of names, or load a saved search."
        )
    return text


def _rows(text: str) -> Iterator[Row]:
    """Yield the rows under a header, or else each line as a name."""
    lines = [line.strip().strip('"') for line in text.strip().splitlines()] or [""]
    for delimiter in ",;\t":
        with suppress(csv.Error):
            file = io.StringIO(text.strip("\r\n"), None)
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
            rows = [[cell.strip() for cell in row] for row in reader]
            for start, row in enumerate(rows[:HEADER_LINES]):
                if len(row) > 1 and _is_header(header := [cell.lower() for cell in row], start):
                    padded = (cells + [""] * len(header) for cells in rows[start + 1 :])
                    return (dict(zip(header, cells, strict=False)) for cells in padded)
    return ({"name": line} for line in lines[lines[0].lower() in (*NAMES, "id") :])


def _is_header(cells: list[str], line: int) -> bool:
    """Below the first line it takes a column of marks, for a photo may be called "photo"."""
    named, marked = {*NAMES, "id"} & set(cells), set(MARKS) & set(cells)
    if named and not marked and not line and (others := set(cells) - {*NAMES, "id", ""}):
        raise LcbirError(
            f"The table has a column {min(others)!r} but none called mark: add one that says "
            "relevant or irrelevant, or keep only the names."
        )
    return bool(named and (marked or not line))
