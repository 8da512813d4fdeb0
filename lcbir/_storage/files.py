"""The files that hold the members, and the folders that a rescan looks in."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lcbir._core.filters import Filter
from lcbir._core.paths import display_path
from lcbir._core.types import Location
from lcbir._storage.database import AMONG, Database, among
from lcbir._storage.originals import Originals

LEAVE = """
    UPDATE images SET state = ?, path = ?, label = ?
    WHERE number = ? AND NOT EXISTS (SELECT 1 FROM files WHERE image = number)
"""
JOIN = "UPDATE images SET state = 'member', added = datetime('now', 'localtime') WHERE number = ?"
WITHIN = "date(taken) >= ?", "date(taken) <= ?", "date(added) >= ?"


class FileTable:
    def __init__(self, database: Database, originals: Originals) -> None:
        self._database, self._originals = database, originals

    def number_at(self, path: Path) -> int | None:
        sql = "SELECT image FROM files WHERE path = ?"
        number: int | None = self._database.value(sql, [self._originals.key(path)])
        return number

    def all(self) -> dict[str, tuple[int, str]]:
        """Map every known path to its image and stamp."""
        directory = self._database.path.parent
        rows = self._database.rows("SELECT path, image, stamp FROM files")
        return {os.path.join(directory, os.fsdecode(key)): (n, stamp) for key, n, stamp in rows}

    def labels(self) -> list[tuple[str, int]]:
        """Return every file as it is shown, with its image."""
        return self._database.rows("SELECT label, image FROM files")

    def folders(self) -> list[str]:
        """Return the folders that hold files, as they are shown."""
        sql = "SELECT DISTINCT rtrim(label, replace(label, '/', '')) FROM files"
        return sorted(folder[:-1] for folder in self._database.column(sql) if folder[:-1])

    def matching(self, where: Filter) -> np.ndarray:
        """Return the numbers of the images that have a file which passes, ascending."""
        name = display_path(where.name).casefold()
        found = [
            number
            for number, label, _ in self._under(where.folder)
            if name in label.rpartition("/")[2].casefold()
        ]
        numbers = np.unique(np.array(found, dtype=int))
        days = zip(WITHIN, (where.since, where.until, where.added_since), strict=True)
        if tests := {test: str(day) for test, day in days if day}:
            sql = f"SELECT number FROM images WHERE {' AND '.join(tests)}"
            numbers = numbers[np.isin(numbers, self._database.column(sql, [*tests.values()]))]
        return numbers

    def paths_under(self, folder: str) -> list[Path]:
        """Return the files under a folder, given as it is shown."""
        return [self._originals.path(key) for _, _, key in self._under(folder)]

    def link(self, number: int, place: Location) -> bool:
        """Note that a file holds an image; true if that made it a member."""
        with self._database.transaction():
            if self.number_at(place.path) != number:
                self.unlink([place.path], "replaced")
            row = [self._originals.key(place.path), number, place.label, place.stamp]
            self._database.change("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", row)
            sql = "SELECT path FROM images WHERE number = ? AND state != 'member'"
            if (earlier := self._database.value(sql, [number])) is None:
                return False
            self._database.change(JOIN, [number])
            self._originals.release({earlier} - {row[0]})
            return True

    def unlink(self, paths: Iterable[Path], state: str = "removed") -> int:
        """Forget files, and return how many images that left without one; those get `state`."""
        left = 0
        with self._database.transaction():
            for key in map(self._originals.key, paths):
                sql = "SELECT label, image FROM files WHERE path = ?"
                for label, number in self._database.rows(sql, [key]):
                    self._database.change("DELETE FROM files WHERE path = ?", [key])
                    self._originals.release([key])
                    left += self._database.change(LEAVE, [state, key, label, number])
        return left

    def paths_of(self, numbers: Iterable[int]) -> list[Path]:
        sql = f"SELECT path FROM files WHERE image {AMONG} ORDER BY rowid DESC"
        return [self._originals.path(key) for key in self._database.column(sql, [among(numbers)])]

    def _under(self, folder: str | None) -> list[tuple[int, str, bytes]]:
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        sql = "SELECT image, label, path FROM files WHERE substr(label, 1, ?) = ?"
        return self._database.rows(sql, [len(prefix), prefix])


class PathSet:
    """A table that is a set of paths."""

    def __init__(self, database: Database, originals: Originals, table: str) -> None:
        self._database, self._originals, self._table = database, originals, table

    def all(self) -> list[Path]:
        keys = self._database.column(f"SELECT path FROM {self._table}")
        return [self._originals.path(key) for key in keys]

    def add(self, paths: Iterable[Path]) -> None:
        self._each(f"INSERT OR IGNORE INTO {self._table} VALUES (?)", paths)

    def discard(self, paths: Iterable[Path]) -> None:
        self._each(f"DELETE FROM {self._table} WHERE path = ?", paths)

    def _each(self, sql: str, paths: Iterable[Path]) -> None:
        with self._database.transaction():
            for path in paths:
                self._database.change(sql, [self._originals.key(path)])
