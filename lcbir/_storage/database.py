"""A collection's SQLite file: opening it, upgrading its format, and transactions."""

import json
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import quote

from filelock import FileLock

from lcbir._core.errors import GoneError, LcbirError, UnwritableError, translate_disk_errors
from lcbir._core.files import stage_atomically

# The number in the file's header that tells an lcbir database from any other.
APPLICATION_ID = int.from_bytes(b"lcbr")
# Checking every page of a larger file would slow opening; its damage is reported when it is read.
MAX_CHECKED_BYTES = 64_000_000
# How long a statement waits for another process's transaction to end.
BUSY_TIMEOUT_SECONDS = 120
# migrations/N.sql makes format N from the one before. Add one; never edit one that is released.
MIGRATIONS = tuple(
    script.read_text("utf-8")
    for script in sorted(
        Path(__file__).with_name("migrations").glob("*.sql"), key=lambda script: int(script.stem)
    )
)
# SQLite's file access that takes no locks.
UNLOCKED_VFS = "win32-none" if os.name == "nt" else "unix-none"
# How the names of SQLite's error codes begin.
UNWRITABLE_CODES = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")
DAMAGED_CODES = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
# Follows a column, with `encode_numbers(...)` as its parameter. A list passed as one JSON value
# can be longer than SQLite's limit on the number of parameters.
IN_NUMBERS = "IN (SELECT value FROM json_each(?))"


class Statement(NamedTuple):
    """An SQL statement and the values of its parameters."""

    sql: str
    parameters: Sequence[Any] = ()


class Database:
    """One connection that threads take turns on. Other processes may have the file open too.

    On a full or read-only disk the file is only read, and each write first tries again to open it
    for writing.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        try:
            self._use_connection(_open_for_writing(path), read_only=False)
        except UnwritableError:
            self._use_connection(_open_for_reading(path), read_only=True)

    @staticmethod
    def create(path: Path, first_rows: Iterable[Statement]) -> None:
        """Make the file whole or not at all, unless another process has just made it."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")), _database_errors(path):
            if path.exists():
                return
            with (
                stage_atomically(path, durable=True) as temporary,
                closing(sqlite3.connect(temporary, isolation_level=None)) as connection,
            ):
                connection.executescript(
                    "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;"
                    f"PRAGMA application_id = {APPLICATION_ID}"
                )
                _migrate(connection)
                for statement in first_rows:
                    connection.execute(*statement)
                connection.execute("PRAGMA journal_mode = WAL")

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

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Run a statement that writes, and return how many rows it changed."""
        with self._access(to_write=True):
            return self._connection.execute(sql, parameters).rowcount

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
        with self._lock, _database_errors(self.path):
            if not self._close_connection.alive:
                raise GoneError(
                    "This collection has been deleted or renamed: open it anew, or another."
                )
            if to_write and self._read_only:
                connection = _open_for_writing(self.path)
                self._close_connection()
                self._use_connection(connection, read_only=False)
            yield

    def _use_connection(self, connection: sqlite3.Connection, *, read_only: bool) -> None:
        self._connection = connection
        self._close_connection = weakref.finalize(self, connection.close)
        self._read_only = read_only


def encode_numbers(numbers: Iterable[int]) -> str:
    """Return numbers as the parameter of `IN_NUMBERS`."""
    return json.dumps([int(number) for number in numbers])


def make_uri(path: PurePath) -> str:
    r"""Return the URI by which SQLite opens a path.

    SQLite refuses a URI that names a host, so a network share's host goes into the path.

    >>> from pathlib import PureWindowsPath
    >>> make_uri(PureWindowsPath(r"\\nas\a b\c.db")), make_uri(PureWindowsPath(r"C:\c?.db"))
    ('file:////nas/a%20b/c.db', 'file:///C:/c%3F.db')
    """
    return f"file:///{quote(os.fsencode(path.as_posix().removeprefix('/')), '/:')}"


@contextmanager
def _connect(path: Path, options: str) -> Iterator[sqlite3.Connection]:
    """Yield a new connection, which stays open unless the block fails."""
    with ExitStack() as on_failure, _database_errors(path):
        connection = sqlite3.connect(
            f"{make_uri(path)}?{options}",
            timeout=BUSY_TIMEOUT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        on_failure.callback(connection.close)
        yield connection
        on_failure.pop_all()


def _open_for_writing(path: Path) -> sqlite3.Connection:
    """Open the file, and upgrade it if it is in an earlier format."""
    with translate_disk_errors(), _connect(path, "mode=rw") as connection:
        version = _check_format(connection, path)
        # These put a mark on the disk before it is acknowledged; macOS needs the second.
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        if version < len(MIGRATIONS):
            with FileLock(path.with_suffix(".lock")):
                _migrate(connection)
            # The write-ahead log has grown as large as all that the migrations moved.
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        connection.execute("PRAGMA foreign_keys = ON")
    return connection


def _open_for_reading(path: Path) -> sqlite3.Connection:
    """Open the file without writing to it or beside it. An earlier format is upgraded in memory."""
    log = path.with_name(f"{path.name}-wal")
    has_log = log.exists() and log.stat().st_size > 0
    options = f"mode=ro&vfs={UNLOCKED_VFS}" if has_log else "immutable=1"
    with _connect(path, options) as connection:
        # A reader that claims the file for itself can read the log without an index file.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        version = _check_format(connection, path)
    if version == len(MIGRATIONS):
        return connection
    with closing(connection), _connect(path, "mode=memory") as copy:
        copy.execute("PRAGMA temp_store = MEMORY")
        connection.backup(copy)
        _migrate(copy)
    return copy


def _check_format(connection: sqlite3.Connection, path: Path) -> int:
    """Return the number of the file's format, or raise if it is damaged, foreign or too new."""
    if _read_pragma(connection, "application_id") != APPLICATION_ID:
        raise _make_damage_error(path, "it is not an lcbir database")
    version = int(_read_pragma(connection, "user_version"))
    if version > len(MIGRATIONS):
        raise LcbirError(
            f"{path.parent} is in format {version}, from a newer lcbir than this one, "
            f"which reads up to format {len(MIGRATIONS)}: upgrade lcbir to open it."
        )
    is_small = path.stat().st_size < MAX_CHECKED_BYTES
    if is_small and _read_pragma(connection, "quick_check(1)") != "ok":
        raise _make_damage_error(path, "it fails SQLite's check")
    return version


def _read_pragma(connection: sqlite3.Connection, pragma: str) -> Any:
    return connection.execute(f"PRAGMA {pragma}").fetchall()[0][0]


def _migrate(connection: sqlite3.Connection) -> None:
    """Apply the migrations that the file lacks, each whole or not at all.

    Foreign keys must still be off, so that a migration can rebuild a table.
    """
    current = _read_pragma(connection, "user_version")
    for version, script in enumerate(MIGRATIONS[current:], current + 1):
        with connection:
            connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version};")


@contextmanager
def _database_errors(path: Path) -> Iterator[None]:
    """Turn those of SQLite's errors that a user can act on into an `LcbirError`."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(DAMAGED_CODES):
            raise _make_damage_error(path, error) from error
        if code == "SQLITE_CONSTRAINT_FOREIGNKEY":
            raise LcbirError("The collection has just changed elsewhere: try again.") from error
        # SQLITE_ERROR means a mistake in our SQL, which should show its traceback.
        if isinstance(error, sqlite3.OperationalError) and code != "SQLITE_ERROR":
            error_type = UnwritableError if code.startswith(UNWRITABLE_CODES) else LcbirError
            raise error_type(
                f"{path} could not be used ({error}): check that its disk has free space and can "
                "be written to, then try again; what was saved before is safe."
            ) from error
        raise


def _make_damage_error(path: Path, cause: object) -> LcbirError:
    return LcbirError(
        f"{path} is damaged ({cause}) and was left as it is: restore it from a backup, or index "
        "the photos into a new collection."
    )
