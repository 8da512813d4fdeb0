"""Reading a file that the user named, and writing one whole or not at all."""

import hashlib
import io
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from lcbir._core.errors import LcbirError
from lcbir._core.paths import display_path

# A larger file is not read as an image.
MAX_FILE_BYTES = 2**30
# A larger file is handed round by its path, so that no process holds all of it.
MAX_BYTES_IN_MEMORY = 2**25
# The most pixels that an image may have, unless LCBIR_MAX_PIXELS says otherwise.
DEFAULT_MAX_PIXELS = "250e6"

# A file's bytes, or the path of a file that is too large to hold in memory.
Content = bytes | Path


def read_pixel_limit() -> int:
    """Return the most pixels that an image may have: LCBIR_MAX_PIXELS, or 250 million."""
    text = os.environ.get("LCBIR_MAX_PIXELS", "").strip() or DEFAULT_MAX_PIXELS
    with suppress(ValueError, OverflowError):
        limit = int(float(text))
        if limit > 0:
            return limit
    raise LcbirError(f"LCBIR_MAX_PIXELS is {text!r}: set it to a number of pixels, such as 1e9.")


def hash_content(content: Content) -> str:
    """Return the SHA-256 of a file's content, which is its image's id."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with translate_read_errors(content), content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def make_file_signature(status: os.stat_result) -> str:
    """Return a file's size and modification time as text, which changes when the file does."""
    return f"{status.st_size}:{status.st_mtime_ns}"


def load_content(path: Path) -> Content:
    """Return a regular file's bytes, or its path if it is large."""
    with translate_read_errors(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            raise LcbirError(f"{display_path(path)} is not a file of at most 1 GB: name one image.")
        return path if status.st_size > MAX_BYTES_IN_MEMORY else path.read_bytes()


def read_limited(path: Path, max_bytes: int, way_out: str) -> bytes:
    """Return a file's bytes, or raise an error that ends in `way_out` if it has too many."""
    with translate_read_errors(path), path.open("rb") as file:
        is_too_large = os.fstat(file.fileno()).st_size > max_bytes
        data = b"" if is_too_large else file.read(max_bytes + 1)  # a pipe has no size
    if is_too_large or len(data) > max_bytes:
        raise LcbirError(
            f"{display_path(path.name)} is over the limit of {max_bytes // 2**20:,} MB: {way_out}."
        )
    return data


def read_bytes(content: Content) -> bytes:
    """Return content as bytes, reading it if it is a path."""
    if isinstance(content, bytes):
        return content
    with translate_read_errors(content):
        return content.read_bytes()


def open_content(content: Content) -> IO[bytes]:
    """Return content as an open file."""
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Turn the block's failures to read a file into an `LcbirError` that names it."""
    try:
        yield
    except OSError as error:
        raise LcbirError(f"{display_path(path)}: {explain_read_error(error)}.") from error


def explain_read_error(error: Exception) -> str:
    """Return why a file could not be read, as a phrase to follow its name."""
    if isinstance(error, FileNotFoundError):
        return "no such file or folder; check the path, and that its drive is connected"
    return f"cannot be read ({getattr(error, 'strerror', None) or error})"


@contextmanager
def stage_atomically(
    path: Path, *, durable: bool = False, temporary_name: str | None = None
) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` if the block succeeds.

    With `durable`, the data is on the disk before it takes the name, so it survives a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(temporary_name or f".{uuid.uuid4().hex[:12]}.part")
    try:
        yield temporary
        if durable:
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: Path, content: Content, *, durable: bool = False) -> None:
    """Write content to a file, whole or not at all. See `stage_atomically`."""
    with stage_atomically(path, durable=durable) as temporary:
        if isinstance(content, Path):
            shutil.copyfile(content, temporary)
        else:
            temporary.write_bytes(content)
