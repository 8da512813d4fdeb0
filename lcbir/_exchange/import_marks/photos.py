"""Finding the indexed photo that a row of a table names. All that the row says must agree with it.

Cameras reuse their file names, so a path agrees only if the photo's own ends with it. The exception
is a path from another machine or drive, which may differ down to the folder that was added.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.paths import display_path, is_absolute
from lcbir._core.types import IMAGE_ID, Photo
from lcbir._exchange.import_marks.table import FOLDER_COLUMN, MARK_COLUMNS, NAME_COLUMNS, Record
from lcbir._storage.store import Store

# The folders that every camera makes, and dates, tell no camera from another.
COMMON_FOLDER = re.compile(r"dcim|\d{3}\w{1,5}|[\d_. -]+")
# A name that a camera gives again on its next card, such as IMG_0001.
CAMERA_NAME = re.compile(r"[a-z_]{1,5}\d{1,7}(\.\w+)?")
# A column that says where a photo was taken, which its folder may be named after.
PLACE_COLUMN = re.compile(r"\w*(cam|card|deployment|location|place|site|station|trap)\w*")
# Timelapse's column for the folder that its other paths start from.
ROOT_COLUMNS = "rootfolder", "root_folder"

NormalForm = Literal["NFC", "NFKC"]
Parts = tuple[str, ...]


class NamedFile(NamedTuple):
    """An indexed file. Its first `movable` folders lie above the one that was added."""

    number: int
    folders: Parts
    movable: int

    @property
    def added_folder(self) -> Parts:
        """The path of the folder, zip or upload that it came with."""
        return self.folders[: self.movable + 1]


class PathMatch(NamedTuple):
    """A file that agrees with a path, and the start of that path if the file's own differs."""

    file: NamedFile
    other_start: Parts


class FileNameIndex:
    """The indexed files by name. Paths are compared in one Unicode normal `form`."""

    def __init__(self, store: Store, form: NormalForm) -> None:
        self._form = form
        self._files_by_name: dict[str, list[NamedFile]] = defaultdict(list)
        self._files_by_ending: dict[str, dict[Parts, list[NamedFile]]] = {}
        sources = {_split_path(display_path(source), form) for source in store.sources.read_all()}
        for label, number in store.files.list_labels():
            parts = _split_path(label, form)
            file = NamedFile(number, parts[:-1], _count_movable(label, parts[:-1], sources))
            for key in {parts[-1], PurePosixPath(parts[-1]).stem}:  # the extension may be left out
                self._files_by_name[key].append(file)

    def list_named(self, path: str) -> list[NamedFile]:
        """Return the files that have a path's last part for their name, in whatever folder."""
        name = (_split_path(path, self._form) or ("",))[-1]
        # An exported name that a spreadsheet could take for a formula starts with an apostrophe.
        return self._files_by_name.get(name) or self._files_by_name.get(name.removeprefix("'"), [])

    def find(self, path: str) -> list[PathMatch]:
        """Return the files that agree with a path: wholly, or else in the most folders."""
        *listed, name = _split_path(path, self._form) or ("",)
        folders, by_ending = tuple(listed), self._index_endings(name)
        start = next((i for i in range(len(folders) + 1) if folders[i:] in by_ending), 0)
        common = len(folders) - start
        # The added folder may have been renamed too, but only its name tells two cameras apart.
        may_be_renamed = is_absolute(path) and not CAMERA_NAME.fullmatch(name)
        return [
            PathMatch(file, folders[:start])
            for file in by_ending.get(folders[start:], [])
            if not start
            or common >= len(file.folders) - file.movable
            or (may_be_renamed and _is_renamed(file, folders, common))
        ]

    def _index_endings(self, name: str) -> dict[Parts, list[NamedFile]]:
        """Return the files of one name, under each run of folders that their paths end in."""
        if name not in self._files_by_ending:
            by_ending = self._files_by_ending[name] = {}
            for file in self.list_named(name):
                for start in range(len(file.folders) + 1):
                    by_ending.setdefault(file.folders[start:], []).append(file)
        return self._files_by_ending[name]


class PhotoResolver:
    """Finds the photos that the `records` of one table name."""

    def __init__(self, store: Store, records: Sequence[Record]) -> None:
        self._store = store
        self._records = records
        columns = [column for column in (records[0] if records else ()) if column]
        self._folder_columns = self._choose_folder_columns(columns)
        self._other_columns = set(columns) - {*NAME_COLUMNS, *MARK_COLUMNS, *self._folder_columns}

    def resolve(self, record: Record) -> Photo:
        """Return the one photo that a row names, or raise `LcbirError` with the reason."""
        image_id = _get_image_id(record)
        if image_id:
            return self._resolve_id(image_id, record)
        matches = [match for match in self._match(record) if self._agrees(match, record)]
        numbers = {match.file.number for match in matches}
        if len(numbers) > 1:
            raise LcbirError(f"{len(numbers)} photos have that name; give its folder too")
        if not numbers:
            raise LcbirError(self._explain_no_match(record))
        return self._store.images.read_photos(numbers)[0]

    def list_paths(self, record: Record) -> list[str]:
        """Return what a row calls its photo. A name comes after the folders in other columns."""
        names = [record[column] for column in NAME_COLUMNS if record.get(column)]
        # Beside a name, a path that has no extension is the folder.
        if len(names) > 1 and record.get("path") and not re.search(r"\.\w+$", names[0]):
            names = [_join_paths(names[0], name) for name in names[1:]]
        paths = []
        for name in names or filter(None, [record.get("id")]):
            folders = (record[column] for column in reversed(self._folder_columns))
            for folder in filter(None, folders):
                name = _join_paths(folder, name)
            paths.append(name)
        return paths

    @cached_property
    def _exact_names(self) -> FileNameIndex:
        return FileNameIndex(self._store, "NFC")

    @cached_property
    def _lookalike_names(self) -> FileNameIndex:
        """The index in which a no-break space equals a space, and a full-width letter its own."""
        return FileNameIndex(self._store, "NFKC")

    @cached_property
    def _starts_by_added_folder(self) -> dict[Parts, set[Parts]]:
        """The ways in which the table's paths start, for each added folder that they lead to."""
        starts = defaultdict(set)
        for record in self._records:
            if any(len(_split_path(path)) > 1 for path in self.list_paths(record)):
                for file, other_start in self._match(record):
                    starts[file.added_folder].add(other_start)
        return starts

    @cached_property
    def _folders(self) -> list[str]:
        return self._store.files.list_folders()

    @cached_property
    def _place_columns(self) -> list[str]:
        """The other columns that name folders of the collection, as a column of cameras may.

        One row is evidence enough if the header suggests a place, and otherwise half of them are.
        """
        names = {part for folder in self._folders for part in _split_path(folder)}
        columns = []
        for column in sorted(self._other_columns):
            cells = Counter(record[column] for record in self._records if record[column])
            known = {cell: n for cell, n in cells.items() if set(_split_path(cell)) <= names}
            words = sum(n for cell, n in known.items() if not COMMON_FOLDER.fullmatch(cell))
            if (known and PLACE_COLUMN.fullmatch(column)) or 2 * words >= len(self._records):
                columns.append(column)
        return columns

    def _list_places(self, record: Record) -> dict[str, str]:
        """Return a row's cells that must name folders of its photo, by their columns."""
        columns = self._place_columns
        # Where a name such as IMG_0001 is all that a row has, its camera may be an absent one.
        paths = [_fold(path) for path in self.list_paths(record)]
        if not columns and len(self._folders) > 1 and all(map(CAMERA_NAME.fullmatch, paths)):
            columns = sorted(filter(PLACE_COLUMN.fullmatch, self._other_columns))
        return {column: record[column] for column in columns if record[column]}

    def _choose_folder_columns(self, columns: Sequence[str]) -> list[str]:
        """Return the columns of folders, the outermost first."""
        inner = [c for c in columns if FOLDER_COLUMN.fullmatch(c) and c not in ROOT_COLUMNS]
        # A root that all rows share tells no camera from another, and may have been renamed.
        roots = [
            column
            for column in columns
            if column in ROOT_COLUMNS
            and (not inner or len({_fold(record[column]) for record in self._records}) > 1)
        ]
        return roots + inner

    def _resolve_id(self, image_id: str, record: Record) -> Photo:
        number = self._store.images.find_number(image_id)
        paths = [path for path in self.list_paths(record) if path.lower() != image_id]
        if number is None:
            has_changed = paths and self._match(record)
            raise LcbirError(
                "the file of that name has another id; delete the column id to go by names alone"
                if has_changed
                else "it is not in this collection"
            )
        (photo,) = self._store.images.read_photos([number])
        # A photo may have been renamed, so a name contradicts its id only if another photo has it.
        own_names = {_split_path(location.label)[-1:] for location in photo.locations}
        if paths and not any(_split_path(path)[-1:] in own_names for path in paths):
            named = {match.file.number for match in self._match(record)}
            if named and number not in named:
                raise LcbirError("its id is that of another photo; correct one, or delete the id")
        return photo

    def _match(self, record: Record) -> list[PathMatch]:
        """Return the files that fit a row's fullest path, and that none of its others rules out."""
        paths = self.list_paths(record)
        found = {
            path: self._exact_names.find(path) or self._lookalike_names.find(path) for path in paths
        }
        # A bare name cannot stand in for a path: another folder may hold another photo of the name.
        with_folders = [path for path in paths if len(_split_path(path)) > 1]
        matches = next((found[path] for path in with_folders or paths if found[path]), [])
        for others in filter(None, found.values()):
            numbers = {other.file.number for other in others}
            matches = [match for match in matches if match.file.number in numbers]
        return matches

    def _agrees(self, match: PathMatch, record: Record) -> bool:
        """Tell whether the rest of the table, and of the row, bears a match out."""
        # A folder has come from one place. If the paths start in several, some are other folders.
        if match.other_start and len(self._starts_by_added_folder[match.file.added_folder]) > 1:
            return False
        places = map(_split_path, self._list_places(record).values())
        return all(set(place) <= set(match.file.folders) for place in places)

    def _explain_no_match(self, record: Record) -> str:
        places, paths = self._list_places(record), self.list_paths(record)
        if places and self._match(record):
            return (
                f"no photo of that name is in a folder called {' and '.join(places.values())}; if "
                f"that is no folder, delete the column {' or '.join(places)}"
            )
        if len(paths) > 1 and all(map(self._exact_names.find, paths)):
            return f"the row also names {paths[1]}, which is another photo"
        if re.search(r"\.\w+[,;\t]", paths[0]):
            return "no photo has that name; if it is a row of a table, add the header name,mark"
        for path in paths:
            if files := self._exact_names.list_named(path):
                (photo,) = self._store.images.read_photos([files[0].number])
                return f"it is not in this collection, though {photo.location.label} has its name"
        return "it is not in this collection"


def _get_image_id(record: Record) -> str | None:
    """Return the id that a row gives, in its own column or in place of a name."""
    cells = (record.get(column, "").lower() for column in ("id", *NAME_COLUMNS))
    return next((cell for cell in cells if re.fullmatch(IMAGE_ID, cell)), None)


def _join_paths(outer: str, inner: str) -> str:
    """Return a path under a folder. Either may already hold the other, as a whole path does."""
    outer_parts, inner_parts = _split_path(outer), _split_path(inner)
    if outer_parts[-len(inner_parts) :] == inner_parts:
        return outer
    if inner_parts[:-1][-len(outer_parts) :] == outer_parts:
        return inner
    return f"{outer}/{inner}"


def _fold(text: str, form: NormalForm = "NFC") -> str:
    return unicodedata.normalize(form, text).casefold()


def _split_path(path: str, form: NormalForm = "NFC") -> Parts:
    """Return the parts of a path from any operating system, in lower case."""
    return tuple(part for part in re.split(r"[/\\]", _fold(path, form)) if part not in ("", "."))


def _count_movable(label: str, folders: Parts, sources: set[Parts]) -> int:
    """Return how many of a file's folders, from the top, may be others on another machine."""
    if not is_absolute(label):  # an upload or a zip, whose own name may differ
        return int(bool(folders) and folders[0].endswith(".zip"))
    lengths = (length for length in range(1, len(folders)) if folders[:length] in sources)
    movable = next(lengths, len(folders)) - 1
    while movable > 0 and COMMON_FOLDER.fullmatch(folders[movable]):
        movable -= 1
    return max(movable, 0)


def _is_renamed(file: NamedFile, listed: Parts, common: int) -> bool:
    """Tell whether a path differs from a file's only in the added folder's name and above it."""
    below = file.folders[file.movable + 1 :]
    if common != len(below) or all(map(COMMON_FOLDER.fullmatch, below)):
        return False
    # Under the same parent, it is the folder of another camera or trip.
    return listed[: -common - 1][-1:] != file.folders[: file.movable][-1:]
