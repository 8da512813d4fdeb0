"""Connecting to a collection's SQLite file: making it, checking it and upgrading its format."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import quote

from filelock import FileLock

from lcbir._core.errors import LcbirError, UnwritableError, translate_disk_errors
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


class Statement(NamedTuple):
    """An SQL statement and the values of its parameters."""

    sql: str
    parameters: Sequence[Any] = ()


def create_file(path: Path, first_rows: Iterable[Statement]) -> None:
    """Make the file whole or not at all, unless another process has just made it."""
    with translate_disk_errors(), translate_database_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if path.exists():
                return
            with (
                stage_atomically(path, durable=True) as temporary,
                closing(sqlite3.connect(temporary, isolation_level=None)) as connection,
            ):
                connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")
                _initialize(connection, first_rows)
                connection.execute("PRAGMA journal_mode = WAL")


def open_new_in_memory(path: Path, first_rows: Iterable[Statement]) -> sqlite3.Connection:
    """Return what `create_file` would make, without touching the disk."""
    with _connect(path, "mode=memory") as connection:
        _initialize(connection, first_rows)
    return connection


def open_for_writing(path: Path) -> sqlite3.Connection:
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


def open_for_reading(path: Path) -> sqlite3.Connection:
    """Open the file without writing to it or beside it. An earlier format is upgraded in memory."""
    connection, version = _open_without_locks(path)
    if version == len(MIGRATIONS):
        return connection
    with closing(connection), _connect(path, "mode=memory") as copy:
        copy.execute("PRAGMA temp_store = MEMORY")
        connection.backup(copy)
        _migrate(copy)
    return copy


def open_for_counting(path: Path) -> sqlite3.Connection:
    """Open the file and leave it as it is, whatever its format and whoever else has it open.

    An earlier format is upgraded in memory, without its pictures and vectors, which may not fit.
    """
    try:
        with translate_disk_errors(), _connect(path, "mode=rw") as connection:
            connection.execute("PRAGMA query_only = ON")
            version = _check_format(connection, path)
    except UnwritableError:
        connection, version = _open_without_locks(path)
    if version == len(MIGRATIONS):
        return connection
    with closing(connection), _connect(path, "mode=memory") as copy:
        _copy_without_blobs(connection, copy)
        copy.execute(f"PRAGMA user_version = {version}")
        _migrate(copy)
    return copy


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
    with ExitStack() as on_failure, translate_database_errors(path):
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


def _open_without_locks(path: Path) -> tuple[sqlite3.Connection, int]:
    """Return a connection that works on a disk which takes no writes, and the file's format."""
    log = path.with_name(f"{path.name}-wal")
    has_log = log.exists() and log.stat().st_size > 0
    options = f"mode=ro&vfs={UNLOCKED_VFS}" if has_log else "immutable=1"
    with _connect(path, options) as connection:
        # A reader that claims the file for itself can read the log without an index file.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        return connection, _check_format(connection, path)


def _copy_without_blobs(source: sqlite3.Connection, copy: sqlite3.Connection) -> None:
    """Copy a database, with every blob that is no path left empty."""
    schema = source.execute(
        "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' "
        "ORDER BY type != 'table'"
    ).fetchall()
    for kind, table, definition in schema:
        copy.execute(definition)
        if kind == "table":
            columns = [
                "x''" if column_type == "BLOB" and name != "path" else name
                for _, name, column_type, *_ in source.execute(f"PRAGMA table_info({table})")
            ]
            rows = source.execute(f"SELECT {', '.join(columns)} FROM {table}")
            copy.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' for _ in columns)})", rows
            )


def _initialize(connection: sqlite3.Connection, first_rows: Iterable[Statement]) -> None:
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    _migrate(connection)
    for statement in first_rows:
        connection.execute(*statement)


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
    """Apply the migrations that the file lacks: all of them, or none if one fails.

    Foreign keys must still be off, so that a migration can rebuild a table.
    """
    scripts = ";".join(MIGRATIONS[_read_pragma(connection, "user_version") :])
    with connection:
        connection.executescript(
            f"BEGIN IMMEDIATE; {scripts}; PRAGMA user_version = {len(MIGRATIONS)};"
        )


@contextmanager
def translate_database_errors(path: Path) -> Iterator[None]:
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
