"""Reading a file that the user named, and writing one whole or not at all."""

import hashlib
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.paths import display_path

MAX_FILE_BYTES = 2**30
# A larger file is handed round by its path, so that no process holds all of it.
MAX_BYTES_IN_MEMORY = 2**25
Content = bytes | Path


def pixel_limit() -> int:
    """Return the most pixels that an image may have: LCBIR_MAX_PIXELS, or 250 million."""
    text = os.environ.get("LCBIR_MAX_PIXELS", "").strip() or "250e6"
    with suppress(ValueError, OverflowError):
        if (limit := int(float(text))) > 0:
            return limit
    raise LcbirError(f"LCBIR_MAX_PIXELS is {text!r}: set it to a number of pixels, such as 1e9.")


def hash_content(content: Content) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with read_errors(content), content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_signature(status: os.stat_result) -> str:
    """Return what changes when a file does."""
    return f"{status.st_size}:{status.st_mtime_ns}"


def load_content(path: Path) -> Content:
    with read_errors(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            raise LcbirError(f"{display_path(path)} is not a file of at most 1 GB: name one image.")
        return path if status.st_size > MAX_BYTES_IN_MEMORY else path.read_bytes()


def read_bytes(content: Content) -> bytes:
    if isinstance(content, bytes):
        return content
    with read_errors(content):
        return content.read_bytes()


@contextmanager
def read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LcbirError(f"{display_path(path)}: {explain_read_error(error)}.") from error


def explain_read_error(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file or folder; check the path, and that its drive is connected"
    return f"cannot be read ({getattr(error, 'strerror', None) or error})"


@contextmanager
def atomic_path(
    path: Path, *, durable: bool = False, temporary_name: str | None = None
) -> Iterator[Path]:
    """Yield a path to write, which then replaces `path`; `durable` waits for the disk first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(temporary_name or f".{uuid.uuid4().hex[:12]}.part")
    try:
        yield partial
        if durable:
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: Content, *, durable: bool = False) -> None:
    with atomic_path(path, durable=durable) as partial:
        if isinstance(content, Path):
            shutil.copyfile(content, partial)
        else:
            partial.write_bytes(content)
