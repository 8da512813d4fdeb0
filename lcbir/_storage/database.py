"""A collection's database: statements and transactions on one shared connection."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from cachetools import LRUCache

from lcbir._core.errors import GoneError, UnwritableError
from lcbir._storage import connections
from lcbir._storage.connections import Statement

# Follows a column, with `encode_numbers(...)` as its parameter. A list passed as one JSON value
# can be longer than SQLite's limit on the number of parameters.
IN_NUMBERS = "IN (SELECT value FROM json_each(?))"
# This many results are cached. Most are lists of images, of up to 8 MB for a million.
CACHED_RESULTS = 12

Result = TypeVar("Result")


class Database:
    """One connection that threads take turns on. Other processes may have the file open too.

    A connection may be for reading only: on a full or read-only disk, or for a new collection that
    has no file yet. Each write then first tries to open the file for writing.
    """

    def __init__(self, path: Path, connection: sqlite3.Connection, *, read_only: bool) -> None:
        self.path = path
        self._lock = threading.RLock()
        # While the file does not exist, these are the rows that it will start with.
        self._first_rows: Sequence[Statement] | None = None
        # Each result is cached with the generation that it was read in.
        self._cache: LRUCache[Hashable, tuple[str | None, Any]] = LRUCache(CACHED_RESULTS)
        self._use_connection(connection, read_only=read_only)

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open the file, and upgrade it if it is in an earlier format."""
        try:
            return cls(path, connections.open_for_writing(path), read_only=False)
        except UnwritableError:
            return cls(path, connections.open_for_reading(path), read_only=True)

    @classmethod
    def open_for_counting(cls, path: Path) -> Self:
        """Open the file to count what it holds, without upgrading it. Blobs may read as empty."""
        return cls(path, connections.open_for_counting(path), read_only=True)

    @classmethod
    def start(cls, path: Path, first_rows: Sequence[Statement]) -> Self:
        """Return a new database, whose file is made only by its first write."""
        database = cls(path, connections.open_new_in_memory(path, first_rows), read_only=True)
        database._first_rows = first_rows
        return database

    @property
    def is_stored(self) -> bool:
        """Whether its file has been made, by it or by another program."""
        return self._first_rows is None or self.path.exists()

    def store(self) -> None:
        """Make its file now, if it has none yet."""
        if self._first_rows is not None:
            with self._access(to_write=True):
                pass

    def fetch_rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Return all the rows of a query."""
        with self._access():
            return self._connection.execute(sql, parameters).fetchall()

    def fetch_column(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Return the first column of every row."""
        return [row[0] for row in self.fetch_rows(sql, parameters)]

    def fetch_value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        return next(iter(self.fetch_column(sql, parameters)), None)

    def fetch_numbers(self, sql: str, parameters: Sequence[Any] = ()) -> np.ndarray:
        """Return the integers of a query with one column. No Python object is made for a row."""
        text = self.fetch_value(
            f"WITH found (number) AS ({sql}) SELECT group_concat(number) FROM found", parameters
        )
        return np.fromstring(text or "", int, sep=",")

    def read_cached(self, key: Hashable, read: Callable[[], Result]) -> Result:
        """Return what `read` gives, which is called once for each key and generation.

        The result is shared, so an array is made read-only.
        """
        with self._lock:
            generation = self.read_setting("generation")
            if key not in self._cache or self._cache[key][0] != generation:
                self._cache[key] = generation, read()
            result: Result = self._cache[key][1]
        if isinstance(result, np.ndarray):
            result.flags.writeable = False
        return result

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Run a statement that writes, and return how many rows it changed."""
        with self._access(to_write=True):
            return self._connection.execute(sql, parameters).rowcount

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run a statement that writes, once with each row of parameters."""
        with self._access(to_write=True):
            self._connection.executemany(sql, rows)

    def insert(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Write one row, and return its number."""
        with self._access(to_write=True):
            return int(self._connection.execute(sql, parameters).lastrowid or 0)

    def read_setting(self, name: str) -> str | None:
        """Return one of the collection's settings, or None if it was never saved."""
        value: str | None = self.fetch_value("SELECT value FROM settings WHERE name = ?", [name])
        return value

    def save_setting(self, name: str, value: object) -> None:
        """Save one of the collection's settings, which starts a new generation."""
        with self.transaction():
            self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, str(value)])
            self.start_generation()

    def start_generation(self) -> None:
        """Change the token by which caches tell that they are out of date."""
        self.execute("UPDATE settings SET value = random() WHERE name = 'generation'")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all of the block's changes or none. A transaction within another is part of it."""
        with self._access(to_write=True):
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield

    def close(self) -> None:
        """Close the connection. Any later use raises `GoneError`."""
        with self._lock:
            self._close_connection()

    @contextmanager
    def _access(self, to_write: bool = False) -> Iterator[None]:
        """Take this thread's turn on the connection."""
        with self._lock, connections.translate_database_errors(self.path):
            if not self._close_connection.alive:
                raise GoneError(
                    "This collection has been deleted or renamed: open it anew, or another."
                )
            if self._first_rows is not None and to_write:
                connections.create_file(self.path, self._first_rows)
            has_new_file = self._first_rows is not None and self.path.exists()
            if has_new_file or (to_write and self._read_only):
                connection = connections.open_for_writing(self.path)
                self._close_connection()
                self._use_connection(connection, read_only=False)
                self._first_rows = None
            yield

    def _use_connection(self, connection: sqlite3.Connection, *, read_only: bool) -> None:
        self._connection = connection
        self._close_connection = weakref.finalize(self, connection.close)
        self._read_only = read_only


def encode_numbers(numbers: Iterable[int]) -> str:
    """Return numbers as the parameter of `IN_NUMBERS`."""
    return json.dumps([int(number) for number in numbers])
