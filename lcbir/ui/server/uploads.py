"""Uploads, which stream to a scratch folder because Streamlit's uploader holds them in memory.

A batch is the files that a user sends together. It has a scratch folder of its own, in which each
file has a random name, and the name that it was sent under lies beside it: a name never becomes a
path. An export waits for its download in such a folder too.
"""

import math
import shutil
import time
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio

from lcbir._core.errors import LcbirError
from lcbir._core.paths import get_collection_directory, get_data_directory
from lcbir._core.types import Upload

# The largest file that may be uploaded, however much room there is.
MAX_UPLOAD_BYTES = 50 * 2**30
# An upload leaves this much of the disk free, so that marks can still be saved.
SPARE_BYTES = 2**28
# A scratch folder that holds nothing for a collection is deleted once it is this old.
ABANDONED_SECONDS = 2 * 24 * 3600
# A batch that has been silent for this long is no longer arriving.
SILENT_SECONDS = 3

# In a batch's folder, this file holds the key of the collection that the batch is for.
TARGET_FILE = "target"
# The file with an upload's name has this suffix. It is written once the upload is whole.
NAME_SUFFIX = ".name"


class UploadStore:
    """Knows which batches are still arriving, and which files are being indexed."""

    def __init__(self) -> None:
        self._arriving_until: dict[str, float] = {}
        self._being_indexed: set[Upload] = set()

    async def receive(
        self, batch: str, collection_key: str, name: str, length: int, chunks: AsyncIterator[bytes]
    ) -> None:
        """Store one file of a batch. `collection_key` is "" if the batch is not to be indexed."""
        folder = locate_batch_folder(batch)
        if not folder.exists():
            create_batch_folder(batch)
        if collection_key and not (folder / TARGET_FILE).exists():
            (folder / TARGET_FILE).write_bytes(collection_key.encode())
        limit = min(MAX_UPLOAD_BYTES, shutil.disk_usage(folder).free - SPARE_BYTES)
        _check_size(length, limit)
        path = folder / f"{time.time_ns()}-{uuid.uuid4().hex}"
        self._arriving_until[folder.name] = math.inf
        try:
            await _write_chunks(path, chunks, limit)
            path.with_suffix(NAME_SUFFIX).write_bytes(name.encode())
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        finally:
            self._arriving_until[folder.name] = time.monotonic() + SILENT_SECONDS

    def finish_batch(self, batch: str, collection_key: str) -> list[Upload]:
        """Note that no more of a batch is coming. Return its files that wait for a collection."""
        self._arriving_until.pop(locate_batch_folder(batch).name, None)
        waiting = set(self.list_waiting(collection_key))
        return [upload for upload in list_received(batch) if upload in waiting]

    def list_waiting(self, collection_key: str) -> list[Upload]:
        """Return the files that have arrived for a collection, and that nothing is indexing."""
        uploads: list[Upload] = []
        for target_file in sorted(_locate_scratch().glob(f"*/{TARGET_FILE}")):
            batch = target_file.parent.name
            has_arrived = self._arriving_until.get(batch, 0) < time.monotonic()
            with suppress(FileNotFoundError):  # its indexing has just finished
                if has_arrived and target_file.read_bytes() == collection_key.encode():
                    uploads += list_received(batch)
        return [upload for upload in uploads if upload not in self._being_indexed]

    def redirect(self, old_key: str, new_key: str) -> None:
        """Keep the batches that wait for a collection which has been renamed."""
        for target_file in _locate_scratch().glob(f"*/{TARGET_FILE}"):
            with suppress(FileNotFoundError):
                if target_file.read_bytes() == old_key.encode():
                    target_file.write_bytes(new_key.encode())

    @contextmanager
    def indexing(self, uploads: Sequence[Upload]) -> Iterator[None]:
        """Discard the files if the block finishes. Otherwise they wait for another try."""
        self._being_indexed.update(uploads)
        try:
            yield
            discard_uploads(uploads)
        finally:
            self._being_indexed.difference_update(uploads)


def locate_batch_folder(batch: str) -> Path:
    """Return the scratch folder of a batch, whose id is a UUID."""
    return _locate_scratch() / uuid.UUID(batch).hex


def locate_export_folder(batch: str) -> Path:
    """Return the folder in which one export waits to be downloaded."""
    return locate_batch_folder(batch) / "export"


def find_export(batch: str) -> Path | None:
    """Return the finished export in a batch's scratch folder, if it has one."""
    return next(locate_export_folder(batch).glob("*"), None)


def create_batch_folder(batch: str) -> None:
    """Make a batch's scratch folder, and delete the abandoned ones."""
    for folder in _locate_scratch().glob("*"):
        with suppress(OSError):
            is_old = time.time() - folder.stat().st_mtime > ABANDONED_SECONDS
            if is_old and not _waits_for_collection(folder):
                shutil.rmtree(folder)
    locate_batch_folder(batch).mkdir(parents=True, exist_ok=True)


def delete_batch_folder(batch: str) -> None:
    """Delete a batch's scratch folder, if it has one."""
    shutil.rmtree(locate_batch_folder(batch), ignore_errors=True)


def list_received(batch: str) -> list[Upload]:
    """Return each whole file of a batch, in the order in which they came."""
    name_files = sorted(locate_batch_folder(batch).glob(f"*{NAME_SUFFIX}"))
    return [Upload(path.with_suffix(""), path.read_bytes().decode()) for path in name_files]


def discard_uploads(uploads: Sequence[Upload]) -> None:
    """Delete some uploaded files."""
    for upload in uploads:
        upload.path.with_suffix(NAME_SUFFIX).unlink(missing_ok=True)
        upload.path.unlink(missing_ok=True)


def _locate_scratch() -> Path:
    return get_data_directory() / "scratch"


async def _write_chunks(path: Path, chunks: AsyncIterator[bytes], limit: int) -> None:
    """Write a stream to a file. Its size is counted, as a request need not declare it."""
    size = 0
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in chunks:
            size += len(chunk)
            _check_size(size, limit)
            await file.write(chunk)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LcbirError(
            f"It is over the {max(limit, 0) / 2**30:.1f} GB that an upload may take here: name its "
            "folder on disk instead."
        )


def _waits_for_collection(folder: Path) -> bool:
    """Tell whether a batch's folder holds files for a collection that still exists."""
    if not ((folder / TARGET_FILE).exists() and any(folder.glob(f"*{NAME_SUFFIX}"))):
        return False
    name = (folder / TARGET_FILE).read_text("utf-8").rpartition("/")[2]
    return get_collection_directory(name).exists()
