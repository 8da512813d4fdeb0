"""Reading marks from a CSV table, however a spreadsheet has saved it, or from a list of names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.files import translate_read_errors
from lcbir._core.reports import ImportReport
from lcbir._core.types import IMAGE_ID, Mark, Photo, make_mark
from lcbir._storage.store import Store
from mil.datasets import CsvRow, CsvTable, FormatError, NotTextError, read_csv

# The columns that may name a photo's file, in order of preference.
NAME_COLUMNS = ("path", "name", "file", "filename", "file_name", "image", "photo")
PHOTO_COLUMNS = (*NAME_COLUMNS, "id")
MARK_COLUMNS = ("mark", "relevant")
BOX_COLUMNS = ("x0", "y0", "x1", "y1")
RELEVANT_WORDS = frozenset({"relevant", "yes", "y", "true", "1", "1.0"})
IRRELEVANT_WORDS = frozenset({"irrelevant", "no", "n", "false", "0", "0.0"})

# A row's cells, by the lower-case name of their column.
Record = Mapping[str, str]
NormalForm = Literal["NFC", "NFKC"]


def read_marks(store: Store, path: Path, relevant: bool) -> tuple[dict[int, Mark], ImportReport]:
    """Return a file's marks by image number, and a report of what was and was not read.

    If the file has no column of marks, every photo that it names is marked as `relevant` says.
    """
    resolver = PhotoResolver(store)
    report = ImportReport()
    marks: dict[int, Mark] = {}
    for record in _read_records(path):
        name = next((record[column] for column in PHOTO_COLUMNS if record.get(column)), "")
        word = next((record[column] for column in MARK_COLUMNS if column in record), str(relevant))
        if not name:
            continue
        if not word:
            report.unmarked += 1
            continue
        try:
            photo = resolver.resolve(record)
            mark = _parse_mark(word, record, photo)
        except LcbirError as error:
            report.skipped.append((name, str(error)))
            continue
        if marks.setdefault(photo.number, mark).relevant != mark.relevant:
            raise LcbirError(f"{name} is listed as both relevant and irrelevant: choose one.")

    if not marks:
        raise LcbirError(
            f"That file marks no photo of this collection{_explain_no_marks(report)}: give a CSV "
            "with the columns name and mark, or one file name a line."
        )
    report.relevant = sum(mark.relevant for mark in marks.values())
    report.irrelevant = len(marks) - report.relevant
    return marks, report


def _explain_no_marks(report: ImportReport) -> str:
    """Return, in brackets, why a file gave no mark, or "" if it names nothing."""
    if report.skipped:
        name, reason = report.skipped[0]
        return f" ({name}: {reason})"
    return " (its column of marks is empty)" if report.unmarked else ""


def _read_records(path: Path) -> list[Record]:
    """Return the rows under the file's header, or else each of its lines as a name."""
    with translate_read_errors(path):
        data = path.read_bytes()
    try:
        table = read_csv(data, is_header=_is_header_with_marks)
        if not table.columns:
            return _read_names(data, table.rows)
    except NotTextError:
        raise LcbirError(
            "That file is not text: give a CSV or a list of names, or load a saved search."
        ) from None
    except FormatError as error:
        raise LcbirError(f"That file cannot be read: {error}") from None
    return _make_records(table)


def _is_header_with_marks(row: CsvRow) -> bool:
    return _has_photo_column(row) and any(cell in MARK_COLUMNS for cell in row.cells)


def _has_photo_column(row: CsvRow) -> bool:
    return any(cell in PHOTO_COLUMNS for cell in row.cells)


def _read_names(data: bytes, lines: Sequence[CsvRow]) -> list[Record]:
    """Read a file that has no column of marks. `lines` are its lines, as rows of one cell."""
    if not lines:
        return []
    # Only the first line can be such a header, since further down a photo may be called "photo".
    table = read_csv(data, lambda row: row.line == lines[0].line and _has_photo_column(row))
    other_columns = set(table.columns) - {*PHOTO_COLUMNS, ""}
    if other_columns:
        raise LcbirError(
            f"The table has a column {min(other_columns)!r} but none called mark: add one that "
            "says relevant or irrelevant, or keep only the names."
        )
    if table.columns:
        return _make_records(table)
    names = [line.cells[0] for line in lines]
    if names[0].lower().replace(" ", "_") in PHOTO_COLUMNS:
        names = names[1:]
    return [{"name": name} for name in names]


def _make_records(table: CsvTable) -> list[Record]:
    return [table.cells_by_column(row) for row in table.rows]


def _parse_mark(word: str, record: Record, photo: Photo) -> Mark:
    """Return the mark that `word` stands for, with the row's box if a person drew or chose it."""
    word = _normalize_word(word)
    if word not in RELEVANT_WORDS | IRRELEVANT_WORDS:
        raise LcbirError(f"its mark is {word!r}; write relevant or irrelevant")
    relevant = word in RELEVANT_WORDS
    if _normalize_word(record.get("box_source", "")) not in ("drawn", "confirmed"):
        return Mark(relevant)
    width, height = photo.size
    try:
        x0, y0, x1, y1 = (float(record[column]) for column in BOX_COLUMNS)
        return make_mark(relevant, [(x0 / width, y0 / height, x1 / width, y1 / height)])
    except (KeyError, ValueError):
        raise LcbirError(
            "its box is not in the photo; give whole pixels, or no box_source"
        ) from None


def _normalize_word(cell: str) -> str:
    """Return a typed word in plain lower-case letters, without a full stop after it."""
    return unicodedata.normalize("NFKC", cell).lower().removesuffix(".")


class NamedImage(NamedTuple):
    """An indexed image that has a given file name: the folders above it, and its number."""

    folders: list[str]
    number: int


class FileNameIndex:
    """The indexed images by file name. Paths are compared in one Unicode normal `form`."""

    def __init__(self, store: Store, form: NormalForm) -> None:
        self._form = form
        self._images_by_name: dict[str, list[NamedImage]] = defaultdict(list)
        for path, number in store.files.list_labels():
            *folders, name = _split_path(path, form)
            for key in {name, PurePosixPath(name).stem}:  # the extension may be left out
                self._images_by_name[key].append(NamedImage(folders, number))

    def find(self, path: str) -> set[int]:
        """Return the images of that file name whose folders agree best with those in `path`."""
        *folders, name = _split_path(path, self._form) or [""]
        # An exported name that a spreadsheet could take for a formula starts with an apostrophe.
        unguarded = name.removeprefix("'")
        images = self._images_by_name.get(name) or self._images_by_name.get(unguarded, [])
        counts = [_count_common_folders(image.folders, folders) for image in images]
        best = max(counts, default=0)
        # A folder that is named must agree, though those above it may have moved.
        if folders and not best:
            return set()
        return {image.number for image, count in zip(images, counts, strict=True) if count == best}


class PhotoResolver:
    """Finds the indexed photo that a row means: by its id, or else by the end of its path."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def _exact_names(self) -> FileNameIndex:
        return FileNameIndex(self._store, "NFC")

    @cached_property
    def _lookalike_names(self) -> FileNameIndex:
        """The index in which a no-break space equals a space, and a full-width letter its own."""
        return FileNameIndex(self._store, "NFKC")

    def resolve(self, record: Record) -> Photo:
        """Return the one photo that a row names, or raise `LcbirError` with the reason."""
        image_id = record.get("id", "").lower()
        if re.fullmatch(IMAGE_ID, image_id):
            numbers = self._find_by_id(image_id)
        else:
            names = [record[column] for column in NAME_COLUMNS if record.get(column)]
            numbers = self._find_by_any_name(names or [record["id"]])
        if len(numbers) > 1:
            raise LcbirError(f"{len(numbers)} photos have that name; give its folder too")
        if not numbers:
            raise LcbirError("it is not in this collection")
        return self._store.images.read_photos(numbers)[0]

    def _find_by_id(self, image_id: str) -> set[int]:
        number = self._store.images.find_number(image_id)
        return {number} if number else set()

    def _find_by_any_name(self, names: Sequence[str]) -> set[int]:
        """Return the images that the first name to fit any stands for."""
        # Where a row gives a folder, its bare name is not tried: another folder may well hold a
        # different photo of that name.
        paths = [name for name in names if len(_split_path(name)) > 1]
        for name in paths or names:
            numbers = self._find_by_id(name) if re.fullmatch(IMAGE_ID, name) else set()
            numbers = numbers or self._exact_names.find(name) or self._lookalike_names.find(name)
            if numbers:
                return numbers
        return set()


def _split_path(path: str, form: NormalForm = "NFC") -> list[str]:
    """Return the parts of a path from any operating system, in lower case."""
    parts = re.split(r"[/\\]", unicodedata.normalize(form, path).casefold())
    return [part for part in parts if part not in ("", ".")]


def _count_common_folders(indexed: Sequence[str], listed: Sequence[str]) -> int:
    """Return how many folders agree, from the file upwards."""
    if not indexed:
        return 1  # an image that was indexed with no folder contradicts none
    count = 0
    for indexed_folder, listed_folder in zip(indexed[::-1], listed[::-1], strict=False):
        if indexed_folder != listed_folder:
            break
        count += 1
    return count
