"""A collection's SQLite file: its format, its migrations and its transactions."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from lcbir._errors import LcbirError

APPLICATION_ID = int.from_bytes(b"lcbr")
# Checking every page of a larger file would slow opening; its damage is reported when it is read.
CHECKED_BYTES = 64_000_000

# Append only. The format version is the number of migrations applied.
MIGRATIONS = (
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    -- Images are numbered from 1 without gaps and never deleted. One that is no member is an
    -- outside example, or the earlier content of an edited file: it can be marked but not found.
    CREATE TABLE images (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, member INTEGER NOT NULL,
        width INTEGER NOT NULL, height INTEGER NOT NULL, path BLOB NOT NULL, label TEXT NOT NULL
    );
    CREATE INDEX outsiders ON images (number) WHERE NOT member;
    CREATE TABLE regions (
        image INTEGER PRIMARY KEY REFERENCES images, count INTEGER NOT NULL,
        whole BLOB NOT NULL, labels BLOB NOT NULL, appearance BLOB NOT NULL, content BLOB NOT NULL
    );
    CREATE TABLE thumbnails (image INTEGER PRIMARY KEY REFERENCES images, jpeg BLOB NOT NULL);
    -- A path is bytes, because names need not be UTF-8, and relative if inside the collection.
    CREATE TABLE files (
        path BLOB PRIMARY KEY, image INTEGER NOT NULL REFERENCES images,
        label TEXT NOT NULL, stamp TEXT NOT NULL
    );
    CREATE INDEX files_of_image ON files (image);
    CREATE TABLE sources (path BLOB PRIMARY KEY);
    CREATE TABLE searches (
        number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
        settings TEXT NOT NULL DEFAULT '{}'
    );
    CREATE TABLE marks (
        search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
        image INTEGER NOT NULL REFERENCES images, relevant INTEGER NOT NULL, box TEXT,
        UNIQUE (search, image)
    );
    -- Each step holds, as JSON, the marks that an action replaced.
    CREATE TABLE history (
        step INTEGER PRIMARY KEY, search INTEGER NOT NULL REFERENCES searches ON DELETE CASCADE,
        replaced TEXT NOT NULL
    );
    CREATE INDEX history_of_search ON history (search);
    """,
)


class Database:
    """One connection that threads take turns on. Other processes may have the file open too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                f"{path.as_uri()}?mode=rw",
                uri=True,
                timeout=120,
                isolation_level=None,
                check_same_thread=False,
            )
            self.close = weakref.finalize(self, self._connection.close)
            self._check()
            # FULL puts a mark on the disk before it is acknowledged.
            self._connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
            if _version(self._connection) < len(MIGRATIONS):
                with FileLock(path.with_suffix(".lock")):
                    _migrate(self._connection)

    @staticmethod
    def create(path: Path, settings: dict[str, str]) -> None:
        """Make the file whole or not at all, unless another process has just made it."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if path.exists():
                return
            partial = path.with_suffix(".new")
            for leftover in path.parent.glob(f"{partial.name}*"):
                leftover.unlink()
            with closing(sqlite3.connect(partial, isolation_level=None)) as connection:
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                _migrate(connection)
                connection.executemany("INSERT INTO settings VALUES (?, ?)", settings.items())
                connection.execute("PRAGMA journal_mode = WAL")
            partial.replace(path)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """Return the first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def _check(self) -> None:
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise self._damaged("it is not an lcbir database")
        if (version := _version(self._connection)) > len(MIGRATIONS):
            raise LcbirError(
                f"{self.path.parent} is in format {version}, from a newer lcbir than this one, "
                f"which reads up to format {len(MIGRATIONS)}: upgrade lcbir to open it."
            )
        if self.path.stat().st_size < CHECKED_BYTES and self.value("PRAGMA quick_check(1)") != "ok":
            raise self._damaged("it fails SQLite's check")

    def _damaged(self, cause: object) -> LcbirError:
        return LcbirError(
            f"{self.path} is damaged ({cause}) and was left as it is: restore it from a backup, "
            "or index the photos into a new collection."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "")
            if "closed database" in str(error):
                raise LcbirError("This collection has been deleted: reload the page.") from error
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise self._damaged(error) from error
            if code == "SQLITE_CONSTRAINT_FOREIGNKEY":
                raise LcbirError("This search has been deleted: open or start another.") from error
            if isinstance(error, sqlite3.OperationalError) and code != "SQLITE_ERROR":
                raise LcbirError(
                    f"{self.path} could not be used ({error}): check that its disk has free space "
                    "and can be written to, then try again; what was saved before is safe."
                ) from error
            raise


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _migrate(connection: sqlite3.Connection) -> None:
    for version in range(_version(connection), len(MIGRATIONS)):
        with connection:
            connection.executescript(
                f"BEGIN IMMEDIATE; {MIGRATIONS[version]}; PRAGMA user_version = {version + 1};"
            )
