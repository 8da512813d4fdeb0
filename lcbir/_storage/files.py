"""The files that hold the indexed images, and the sets of folders that steer a rescan."""

import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from lcbir._core.filters import Filter
from lcbir._core.paths import display_path
from lcbir._core.types import Location
from lcbir._storage.database import IN_NUMBERS, Database, encode_numbers
from lcbir._storage.originals import Originals

# An image that loses its last file gets another state, and remembers where that file was.
UNINDEX_IF_NO_FILE = """
    UPDATE images SET state = ?, path = ?, label = ?
    WHERE number = ? AND NOT EXISTS (SELECT 1 FROM files WHERE image = number)
"""


class IndexedFile(NamedTuple):
    """The image that a file held, or its clip's first, and its signature when it was read."""

    image: int
    signature: str


class FileTable:
    """The files that hold the indexed images. An image is indexed for as long as it has one.

    A file holds one photo, or all the kept frames of a clip. Where a method gives one image for a
    clip, that is the first.

    A file's *label* is the name that is shown for it: its path, or for a member of a zip or an
    upload, the name that it came under.
    """

    def __init__(self, database: Database, originals: Originals) -> None:
        self._database = database
        self._originals = originals

    def find_number(self, path: Path) -> int | None:
        """Return the number of the image that was indexed at a path."""
        number: int | None = self._database.fetch_value(
            "SELECT min(image) FROM files WHERE path = ?", [self._originals.encode_path(path)]
        )
        return number

    def read_all(self) -> dict[str, IndexedFile]:
        """Return every file, by its path as text."""
        directory = self._database.path.parent
        rows = self._database.fetch_rows(
            "SELECT path, min(image), signature FROM files GROUP BY path"
        )
        return {
            os.path.join(directory, os.fsdecode(stored_path)): IndexedFile(number, signature)
            for stored_path, number, signature in rows
        }

    def list_labels(self) -> list[tuple[str, int]]:
        """Return every file's label, with the number of its image."""
        return self._database.fetch_rows(
            "SELECT label, min(image) FROM files GROUP BY path ORDER BY min(rowid)"
        )

    def list_dates(self) -> list[tuple[str, datetime]]:
        """Return the label of every file whose photo has a date, with the `Photo.moment`."""
        rows = self._database.fetch_rows(
            "SELECT files.label, coalesce(datetime(taken, CAST(time AS INTEGER) || ' seconds'), "
            "taken) FROM files JOIN images ON number = image LEFT JOIN frames USING (image) "
            "WHERE taken > ''"
        )
        return [(label, datetime.fromisoformat(taken)) for label, taken in rows]

    def list_folders(self) -> list[str]:
        """Return the labels of the folders that hold files, in alphabetical order."""
        # Trimming every character but the slash from a label's end leaves its folder and a slash.
        prefixes = self._database.fetch_column(
            "SELECT DISTINCT rtrim(label, replace(label, '/', '')) FROM files"
        )
        return sorted(prefix[:-1] for prefix in prefixes if prefix[:-1])

    def find_images(self, where: Filter) -> np.ndarray:
        """Return the numbers of the images that pass a filter by one of their files, ascending."""
        name = display_path(where.name).casefold()
        named = [
            number
            for number, label, _ in self._read_under(where.folder)
            if name in label.rpartition("/")[2].casefold()
        ]
        numbers = np.unique(np.array(named, dtype=int))
        days = {
            "date(taken) >= ?": where.since,
            "date(taken) <= ?": where.until,
            "date(added) >= ?": where.added_since,
        }
        conditions = {condition: str(day) for condition, day in days.items() if day}
        if not conditions:
            return numbers
        in_range = self._database.fetch_column(
            f"SELECT number FROM images WHERE {' AND '.join(conditions)}", [*conditions.values()]
        )
        return np.asarray(numbers[np.isin(numbers, in_range)])

    def list_paths_under(self, folder: str) -> list[Path]:
        """Return the files under a folder, which is given by its label."""
        stored_paths = dict.fromkeys(path for _, _, path in self._read_under(folder))
        return [self._originals.decode_path(path) for path in stored_paths]

    def list_paths_of(self, numbers: Iterable[int]) -> list[Path]:
        """Return the files of these images, the last that was linked first."""
        stored_paths = self._database.fetch_column(
            f"SELECT path FROM files WHERE image {IN_NUMBERS} ORDER BY rowid DESC",
            [encode_numbers(numbers)],
        )
        return [self._originals.decode_path(path) for path in dict.fromkeys(stored_paths)]

    def link(self, number: int, location: Location) -> bool:
        """Note that a file holds one image alone, and return whether that made it indexed."""
        with self._database.transaction():
            if self.find_number(location.path) != number:
                self.unlink([location.path], "replaced")
            return self.add(number, location)

    def add(self, number: int, location: Location) -> bool:
        """Note that a file holds an image among others, and return whether that made it indexed."""
        stored_path = self._originals.encode_path(location.path)
        with self._database.transaction():
            self._database.execute(
                "INSERT INTO files (path, image, label, signature) VALUES (?, ?, ?, ?) "
                "ON CONFLICT (path, image) DO UPDATE SET label = excluded.label, "
                "signature = excluded.signature",
                [stored_path, number, location.label, location.signature],
            )
            last_seen_at = self._database.fetch_value(
                "SELECT path FROM images WHERE number = ? AND state != 'member'", [number]
            )
            if last_seen_at is None:  # it is indexed already
                return False
            self._database.execute(
                "UPDATE images SET state = 'member', added = datetime('now', 'localtime') "
                "WHERE number = ?",
                [number],
            )
            if last_seen_at != stored_path:
                self._originals.release([last_seen_at])
            return True

    def unlink(
        self, paths: Iterable[Path], state: Literal["removed", "replaced"] = "removed"
    ) -> int:
        """Forget files, and count the photos and clips that are left without one, in `state`."""
        unindexed = 0
        with self._database.transaction():
            for stored_path in map(self._originals.encode_path, paths):
                rows = self._database.fetch_rows(
                    "SELECT label, image FROM files WHERE path = ?", [stored_path]
                )
                if not rows:
                    continue
                self._database.execute("DELETE FROM files WHERE path = ?", [stored_path])
                self._originals.release([stored_path])
                changes = [
                    self._database.execute(UNINDEX_IF_NO_FILE, [state, stored_path, label, number])
                    for label, number in rows
                ]
                unindexed += any(changes)
        return unindexed

    def _read_under(self, folder: str | None) -> list[tuple[int, str, bytes]]:
        """Return the image, the label and the stored path of each file under a folder."""
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        return self._database.fetch_rows(
            "SELECT image, label, path FROM files WHERE substr(label, 1, ?) = ?",
            [len(prefix), prefix],
        )


class PathSet:
    """A table that is a set of paths."""

    def __init__(self, database: Database, originals: Originals, table: str) -> None:
        self._database = database
        self._originals = originals
        self._table = table

    def read_all(self) -> list[Path]:
        """Return the paths."""
        stored_paths = self._database.fetch_column(f"SELECT path FROM {self._table}")
        return [self._originals.decode_path(path) for path in stored_paths]

    def add(self, paths: Iterable[Path]) -> None:
        """Add those of the paths that are not in the set."""
        self._execute_for_each(f"INSERT OR IGNORE INTO {self._table} VALUES (?)", paths)

    def discard(self, paths: Iterable[Path]) -> None:
        """Remove those of the paths that are in the set."""
        self._execute_for_each(f"DELETE FROM {self._table} WHERE path = ?", paths)

    def _execute_for_each(self, sql: str, paths: Iterable[Path]) -> None:
        with self._database.transaction():
            for path in paths:
                self._database.execute(sql, [self._originals.encode_path(path)])
