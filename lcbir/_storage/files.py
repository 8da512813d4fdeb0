"""The files that hold the indexed images, and the sets of folders that steer a rescan."""

import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from lcbir._core.paths import display_path
from lcbir._core.types import Location
from lcbir._storage.database import IN_NUMBERS, Database, encode_numbers
from lcbir._storage.originals import Originals

# An image that loses its last file gets another state, and remembers where that file was.
UNINDEX_IF_NO_FILE = """
    UPDATE images SET state = ?, path = ?, label = ?
    WHERE number = ? AND NOT EXISTS (SELECT 1 FROM files WHERE image = number)
"""
# This steps from each folder to the next in the index, where DISTINCT would read every file.
SELECT_FOLDERS = """
    WITH RECURSIVE folders (found) AS (
        SELECT min(folder) FROM files UNION ALL
        SELECT (SELECT min(folder) FROM files WHERE folder > found) FROM folders
        WHERE found IS NOT NULL
    )
    SELECT found FROM folders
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

    def list_dates(self, folder: str) -> list[datetime]:
        """Return the `Photo.moment` of each photo that has one, directly within a folder."""
        moments = self._database.fetch_column(
            "SELECT coalesce(datetime(taken, CAST(time AS INTEGER) || ' seconds'), taken) "
            "FROM files JOIN images ON number = image LEFT JOIN frames USING (image) "
            "WHERE folder IN (?1 || '/', ?1) AND taken > ''",
            [folder],
        )
        return [datetime.fromisoformat(moment) for moment in moments]

    def list_folders(self) -> list[str]:
        """Return the labels of the folders that hold files, in alphabetical order."""
        folders = self._database.fetch_column(SELECT_FOLDERS)
        return sorted(folder[:-1] for folder in folders if folder and folder[:-1])

    def find_images(self, folder: str | None, name: str = "") -> np.ndarray:
        """Return the images with a file under a folder whose name contains a text, ascending."""
        under, limits = _make_folder_condition(folder)
        if text := display_path(name).casefold():
            # SQLite knows the case of ASCII letters alone, so it lets every other name through.
            rows = self._database.fetch_rows(
                f"SELECT image, name FROM files INDEXED BY files_by_folder WHERE {under} AND "
                "(instr(lower(name), ?) OR length(name) < length(CAST(name AS BLOB)))",
                [*limits, text],
            )
            images = np.array([image for image, each in rows if text in each.casefold()], int)
        else:
            images = self._database.fetch_numbers(f"SELECT image FROM files WHERE {under}", limits)
        return np.flatnonzero(np.bincount(images))

    def find_neighbours(self, numbers: Iterable[int], count: int) -> np.ndarray:
        """Return the images of the `count` files before and after each of theirs, by name."""
        files = self._database.fetch_rows(
            f"SELECT folder, name FROM files WHERE image {IN_NUMBERS}", [encode_numbers(numbers)]
        )
        found = [
            self._database.fetch_numbers(
                f"SELECT image FROM files WHERE folder = ? AND {side} LIMIT ?", [*file, count]
            )
            for file in files
            for side in ("name < ? ORDER BY name DESC", "name > ? ORDER BY name")
        ]
        return np.unique(np.concatenate([np.empty(0, int), *found]))

    def list_paths_under(self, folder: str) -> list[Path]:
        """Return the files under a folder, which is given by its label."""
        under, limits = _make_folder_condition(folder)
        stored_paths = self._database.fetch_column(
            f"SELECT path FROM files WHERE {under} ORDER BY rowid", limits
        )
        return [self._originals.decode_path(path) for path in dict.fromkeys(stored_paths)]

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

    def find_last_row(self) -> int:
        """Return a number that the row of any file which is linked later exceeds."""
        return int(self._database.fetch_value("SELECT coalesce(max(rowid), 0) FROM files"))

    def order_copies(self, after_row: int, labels: Iterable[str]) -> None:
        """Put the new files of each image in the order of some labels. Its first file names it."""
        rows = self._database.fetch_rows(
            "SELECT label, rowid FROM files WHERE rowid > ?1 AND image IN "
            "(SELECT image FROM files WHERE rowid > ?1 GROUP BY image HAVING count(*) > 1)",
            [after_row],
        )
        if rows:
            places = {label: place for place, label in enumerate(labels)}
            rows.sort(key=lambda row: places.get(row[0], len(places)))
            with self._database.transaction():
                self._database.execute_many(
                    "UPDATE files SET rowid = (SELECT max(rowid) + 1 FROM files) WHERE rowid = ?",
                    [(rowid,) for _, rowid in rows],
                )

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


def _make_folder_condition(folder: str | None) -> tuple[str, list[str]]:
    """Return the SQL that selects the files under a folder, or all of them, and its parameters."""
    if not folder:
        return "1", []
    stem = folder.rstrip("/")
    return "folder >= ? AND folder < ?", [f"{stem}/", f"{stem}0"]  # "0" comes right after "/"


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
