"""Uploads stream to a scratch folder, because Streamlit's own uploader holds them in memory."""

import math
import shutil
import time
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio

from lcbir._core.errors import LcbirError
from lcbir._core.paths import collection_directory, data_directory
from lcbir._core.types import Upload

MAX_UPLOAD_BYTES = 50 * 2**30
# An upload may not take the room that marks need.
SPARE_BYTES = 2**28
ABANDONED_SECONDS = 2 * 24 * 3600
TARGET = "target"

# A batch that has been silent for so long is no longer arriving.
SILENT_SECONDS = 3

_taken: set[Upload] = set()
_arriving: dict[str, float] = {}


def folder(batch: str) -> Path:
    return data_directory() / "scratch" / uuid.UUID(batch).hex


async def receive(
    batch: str, target: str, name: str, length: int, chunks: AsyncIterator[bytes]
) -> None:
    """Store one file of a batch, with its name beside it: a name never becomes a path.

    `target` is the key of the collection that the batch is for, or "" for outside examples.
    """
    if not folder(batch).exists():
        fresh_folder(batch)
    if target and not (folder(batch) / TARGET).exists():
        (folder(batch) / TARGET).write_bytes(target.encode())
    limit = min(MAX_UPLOAD_BYTES, shutil.disk_usage(folder(batch)).free - SPARE_BYTES)
    too_large = LcbirError(
        f"over the {max(limit, 0) / 2**30:.1f} GB that an upload may take here; name its folder "
        "on disk instead"
    )
    if length > limit:
        raise too_large
    path = folder(batch) / f"{time.time_ns()}-{uuid.uuid4().hex}"
    _arriving[folder(batch).name] = math.inf
    try:
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in chunks:
                if (limit := limit - len(chunk)) < 0:
                    raise too_large
                await file.write(chunk)
        path.with_suffix(".name").write_bytes(name.encode())
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    finally:
        _arriving[folder(batch).name] = time.monotonic() + SILENT_SECONDS


def finished(batch: str) -> None:
    _arriving.pop(folder(batch).name, None)


def received(batch: str) -> list[Upload]:
    """Return each whole file of a batch, with its name."""
    names = sorted(folder(batch).glob("*.name"))
    return [Upload(path.with_suffix(""), path.read_bytes().decode()) for path in names]


def waiting(target: str) -> list[Upload]:
    """Return the files that reached the server for a collection, and that nothing is indexing."""
    found: list[Upload] = []
    for note in sorted((data_directory() / "scratch").glob(f"*/{TARGET}")):
        with suppress(FileNotFoundError):  # its indexing has just finished
            silent = _arriving.get(note.parent.name, 0) < time.monotonic()
            if silent and note.read_bytes() == target.encode():
                found += received(note.parent.name)
    return [one for one in found if one not in _taken]


@contextmanager
def taking(files: Sequence[Upload]) -> Iterator[None]:
    """Discard the files if the block finishes; otherwise they wait for another try."""
    _taken.update(files)
    try:
        yield
        discard(files)
    finally:
        _taken.difference_update(files)


def discard(files: Sequence[Upload]) -> None:
    for one in files:
        one.path.with_suffix(".name").unlink(missing_ok=True)
        one.path.unlink(missing_ok=True)


def fresh_folder(batch: str) -> Path:
    """Make a scratch folder, and remove old ones that hold nothing for a collection."""
    for old in folder(batch).parent.glob("*"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > ABANDONED_SECONDS and not _wanted(old):
                shutil.rmtree(old)
    folder(batch).mkdir(parents=True, exist_ok=True)
    return folder(batch)


def _wanted(batch: Path) -> bool:
    if not ((batch / TARGET).exists() and any(batch.glob("*.name"))):
        return False
    return collection_directory((batch / TARGET).read_text("utf-8").rpartition("/")[2]).exists()
