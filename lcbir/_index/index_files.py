"""The folder of one index.

Each file is written once, under a new name, and is never changed. The manifest lists the files with
their sizes and checksums. It is replaced last, so neither a reader nor a crash meets half of an
update.
"""

import mmap
import shutil
import sys
import uuid
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lcbir._core.files import stage_atomically, write_atomically
from lcbir._index.manifest import Manifest, StoredFile

MANIFEST_NAME = "manifest"
# A larger file is mapped into memory and not read. It is trusted, without computing its checksum,
# for as long as its modification time is unchanged.
SMALL_BYTES = 8_000_000
# A checksum is computed from this much of a file at a time.
CHUNK_BYTES = 2**20


class IndexFiles:
    """Reads and writes the files in an index's folder. Whoever writes must hold its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read_manifest(self) -> Manifest | None:
        """Return the manifest, or None if there is none that can be used. It checks no file."""
        return Manifest.decode(self._read_manifest_bytes())

    def verify(self, manifest: Manifest) -> bool:
        """Tell whether all the manifest's files are undamaged.

        Their present modification times are noted in `manifest`. Once that is committed, the large
        files of a collection that was copied are trusted again.
        """
        try:
            return all(self._verify_file(file) for file in manifest.files)
        except OSError:
            return False

    def has_touched_files(self, manifest: Manifest) -> bool:
        """Tell whether a large file has another modification time, so `verify` would read it."""
        return any(
            self._locate(file).stat().st_mtime_ns != file.modified_ns
            for file in manifest.files
            if _is_large(file)
        )

    def open(self, file: StoredFile) -> BinaryIO:
        """Open a file for reading."""
        return self._locate(file).open("rb")

    def load_array(self, file: StoredFile) -> np.ndarray:
        """Return the array in a `.npy` file. A large one is mapped: see `is_array_intact`."""
        return np.asarray(np.load(self._locate(file), mmap_mode="r" if _is_large(file) else None))

    def write(self, suffix: str, save: Callable[[BinaryIO], None]) -> StoredFile:
        """Make a new file, which `save` fills. It is part of the index once it is committed."""
        path = self.folder / f"{uuid.uuid4().hex}{suffix}"
        with stage_atomically(path) as partial, partial.open("wb") as stream:
            save(stream)
        status = path.stat()
        return StoredFile(
            name=path.name,
            size=status.st_size,
            checksum=_compute_checksum(path),
            modified_ns=status.st_mtime_ns,
        )

    def write_concatenated(self, arrays: Sequence[np.ndarray]) -> StoredFile:
        """Make a new `.npy` file of the rows of all these arrays."""

        # `np.save` would need the concatenation in memory, which is hundreds of megabytes when
        # segments merge. Filling an `open_memmap` would kill the process if the disk were full.
        def save(stream: BinaryIO) -> None:
            header = {
                "descr": np.lib.format.dtype_to_descr(arrays[0].dtype),
                "fortran_order": False,
                "shape": (sum(map(len, arrays)), *arrays[0].shape[1:]),
            }
            np.lib.format.write_array_header_1_0(stream, header)
            for array in arrays:
                stream.write(np.ascontiguousarray(array).data)

        return self.write(".npy", save)

    def commit(self, manifest: Manifest) -> None:
        """Save the manifest, and delete every file that it does not list."""
        data = manifest.encode()
        if data != self._read_manifest_bytes():
            write_atomically(self.folder / MANIFEST_NAME, data)
        needed = {MANIFEST_NAME, *(file.name for file in manifest.files)}
        for path in self.folder.iterdir():
            if path.name not in needed:
                with suppress(OSError):  # Windows refuses while another process has it mapped
                    path.unlink()

    def take_over(self, source: "IndexFiles", manifest: Manifest) -> None:
        """Replace this folder's index with the one in `source`, and delete that folder.

        The index that is here stays valid until the last step.
        """
        self.folder.mkdir(exist_ok=True)
        for file in manifest.files:
            (source.folder / file.name).replace(self._locate(file))
        shutil.rmtree(source.folder, ignore_errors=True)
        self.commit(manifest)

    def _locate(self, file: StoredFile) -> Path:
        return self.folder / file.name

    def _read_manifest_bytes(self) -> bytes:
        try:
            return (self.folder / MANIFEST_NAME).read_bytes()
        except OSError:
            return b""

    def _verify_file(self, file: StoredFile) -> bool:
        path = self._locate(file)
        status = path.stat()
        if status.st_size != file.size:
            return False
        is_trusted = _is_large(file) and status.st_mtime_ns == file.modified_ns
        if not is_trusted and _compute_checksum(path) != file.checksum:
            return False
        file.modified_ns = status.st_mtime_ns
        return True


def is_array_intact(array: np.ndarray) -> bool:
    """Tell whether an array is safe to read, which it is not if its mapped file was truncated.

    Reading a mapped file past its end kills the process.
    """
    mapping = _find_mapping(array)
    return mapping is None or mapping.size() == len(mapping)


def release_pages(array: np.ndarray) -> None:
    """Take a mapped array's pages out of this process. They stay in the system's file cache."""
    if sys.platform != "win32" and (mapping := _find_mapping(array)) is not None:
        mapping.madvise(mmap.MADV_DONTNEED)


def _find_mapping(array: np.ndarray) -> mmap.mmap | None:
    memory: object = array
    while isinstance(memory, np.ndarray):
        memory = memory.base
    return memory if isinstance(memory, mmap.mmap) else None


def _is_large(file: StoredFile) -> bool:
    return file.size > SMALL_BYTES


def _compute_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while chunk := stream.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
