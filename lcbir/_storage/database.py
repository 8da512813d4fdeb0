"""A collection's SQLite file: its format, its migrations and its transactions."""

import json
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from lcbir._core.errors import GoneError, LcbirError, UnwritableError, disk_errors
from lcbir._core.files import atomic_path

APPLICATION_ID = int.from_bytes(b"lcbr")
# Checking every page of a larger file would slow opening; its damage is reported when it is read.
CHECKED_BYTES = 64_000_000
# migrations/N.sql makes format N from the one before. Add one; never edit one that is released.
MIGRATIONS = tuple(
    path.read_text("utf-8")
    for path in sorted(
        Path(__file__).with_name("migrations").glob("*.sql"), key=lambda p: int(p.stem)
    )
)
UNLOCKED = "win32-none" if os.name == "nt" else "unix-none"
UNWRITABLE = "SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR"
# Follows a column, with `among(numbers)` as its parameter.
AMONG = "IN (SELECT value FROM json_each(?))"


def among(numbers: Iterable[int]) -> str:
    return json.dumps([int(number) for number in numbers])


class Database:
    """One connection that threads take turns on. Other processes may have the file open too.

    On a full or read-only disk it is only read, and each change tries to open it properly first.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._lock, self._frozen = path, threading.RLock(), False
        try:
            self._use(_opened(path))
        except UnwritableError:
            self._use(_opened_to_read(path))
            self._frozen = True

    @staticmethod
    def create(path: Path, contents: Iterable[tuple[str, Sequence[Any]]]) -> None:
        """Make the file whole or not at all, unless another process has just made it."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")), _explaining(path):
            if path.exists():
                return
            with (
                atomic_path(path, durable=True) as partial,
                closing(sqlite3.connect(partial, isolation_level=None)) as connection,
            ):
                connection.executescript(
                    "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;"
                    f"PRAGMA application_id = {APPLICATION_ID}"
                )
                _migrate(connection)
                for statement in contents:
                    connection.execute(*statement)
                connection.execute("PRAGMA journal_mode = WAL")

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._using():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """Return the first column of the first row, or None."""
        return next(iter(self.column(sql, parameters)), None)

    def change(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Write, and return how many rows that changed."""
        with self._using(to_write=True):
            return self._connection.execute(sql, parameters).rowcount

    def insert(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Write one row, and return its number."""
        with self._using(to_write=True):
            return int(self._connection.execute(sql, parameters).lastrowid or 0)

    def setting(self, name: str) -> str | None:
        value: str | None = self.value("SELECT value FROM settings WHERE name = ?", [name])
        return value

    def set(self, name: str, value: object) -> None:
        """Save a setting, which starts a new generation."""
        with self.transaction():
            self.change("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, str(value)])
            self.new_generation()

    def new_generation(self) -> None:
        self.change("UPDATE settings SET value = random() WHERE name = 'generation'")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all of the block's changes or none. One within another is part of it."""
        with self._using(to_write=True):
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield

    def close(self) -> None:
        with self._lock:
            self._closer()

    @contextmanager
    def _using(self, to_write: bool = False) -> Iterator[None]:
        with self._lock, _explaining(self.path):
            if not self._closer.alive:
                raise GoneError(
                    "This collection has been deleted or renamed: open it anew, or another."
                )
            if to_write and self._frozen:
                connection = _opened(self.path)
                self._closer()
                self._use(connection)
                self._frozen = False
            yield

    def _use(self, connection: sqlite3.Connection) -> None:
        self._connection, self._closer = connection, weakref.finalize(self, connection.close)


def uri_of(path: PurePath) -> str:
    r"""SQLite refuses a URI that names a host, so a network share's goes into the path.

    >>> from pathlib import PureWindowsPath
    >>> uri_of(PureWindowsPath(r"\\nas\a b\c.db")), uri_of(PureWindowsPath(r"C:\c?.db"))
    ('file:////nas/a%20b/c.db', 'file:///C:/c%3F.db')
    """
    return f"file:///{quote(os.fsencode(path.as_posix().removeprefix('/')), '/:')}"


@contextmanager
def _connecting(path: Path, options: str) -> Iterator[sqlite3.Connection]:
    """Yield a new connection, which stays open unless the block fails."""
    with ExitStack() as failure, _explaining(path):
        uri = f"{uri_of(path)}?{options}"
        connection = sqlite3.connect(
            uri, 120, isolation_level=None, check_same_thread=False, uri=True
        )
        failure.callback(connection.close)
        yield connection
        failure.pop_all()


def _opened(path: Path) -> sqlite3.Connection:
    with disk_errors(), _connecting(path, "mode=rw") as connection:
        version = _checked_version(connection, path)
        # These put a mark on the disk before it is acknowledged; macOS needs the second.
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        if version < len(MIGRATIONS):
            with FileLock(path.with_suffix(".lock")):
                _migrate(connection)
            # The log is as large as what was moved.
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        connection.execute("PRAGMA foreign_keys = ON")
    return connection


def _opened_to_read(path: Path) -> sqlite3.Connection:
    """Write nothing beside the file. An earlier format is upgraded in memory."""
    log = path.with_name(f"{path.name}-wal")
    logged = log.exists() and log.stat().st_size
    # A reader that claims the file for itself can read the log without an index file.
    with _connecting(path, f"mode=ro&vfs={UNLOCKED}" if logged else "immutable=1") as connection:
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        version = _checked_version(connection, path)
    if version == len(MIGRATIONS):
        return connection
    with closing(connection), _connecting(path, "mode=memory") as copy:
        copy.execute("PRAGMA temp_store = MEMORY")
        connection.backup(copy)
        _migrate(copy)
    return copy


def _checked_version(connection: sqlite3.Connection, path: Path) -> int:
    def said(pragma: str) -> Any:
        return connection.execute(f"PRAGMA {pragma}").fetchall()[0][0]

    if said("application_id") != APPLICATION_ID:
        raise _damaged(path, "it is not an lcbir database")
    if (version := int(said("user_version"))) > len(MIGRATIONS):
        raise LcbirError(
            f"{path.parent} is in format {version}, from a newer lcbir than this one, "
            f"which reads up to format {len(MIGRATIONS)}: upgrade lcbir to open it."
        )
    if path.stat().st_size < CHECKED_BYTES and said("quick_check(1)") != "ok":
        raise _damaged(path, "it fails SQLite's check")
    return version


def _damaged(path: Path, cause: object) -> LcbirError:
    return LcbirError(
        f"{path} is damaged ({cause}) and was left as it is: restore it from a backup, or index "
        "the photos into a new collection."
    )


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise _damaged(path, error) from error
        if code == "SQLITE_CONSTRAINT_FOREIGNKEY":
            raise LcbirError("The collection has just changed elsewhere: try again.") from error
        if isinstance(error, sqlite3.OperationalError) and code != "SQLITE_ERROR":
            raise (UnwritableError if code.startswith(UNWRITABLE) else LcbirError)(
                f"{path} could not be used ({error}): check that its disk has free space and can "
                "be written to, then try again; what was saved before is safe."
            ) from error
        raise


def _migrate(connection: sqlite3.Connection) -> None:
    """Foreign keys are still off here, so that a migration can rebuild a table."""
    (current,) = connection.execute("PRAGMA user_version").fetchone()
    for version, script in enumerate(MIGRATIONS[current:], current + 1):
        with connection:
            connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version};")
