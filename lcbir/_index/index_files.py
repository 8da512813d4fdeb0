"""A folder of cache files. Each is written once under a name of its own, and never changed.

A manifest lists the files with their lengths and checksums. It is replaced last, so neither a
reader nor a crash meets half an update.
"""

import json
import mmap
import shutil
import uuid
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from lcbir._core.errors import StaleError
from lcbir._core.files import atomic_path, write_atomically

# A larger file is trusted while its modification time is unchanged, and is mapped, not read.
SMALL_BYTES = 8_000_000


class Blob:
    """A cache file's bytes."""

    def __init__(self, path: Path) -> None:
        self.name, self._mapping = path.name, None
        if path.stat().st_size > SMALL_BYTES:
            with path.open("rb") as file:
                self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.bytes = np.frombuffer(self._mapping or path.read_bytes(), np.uint8)

    @property
    def intact(self) -> bool:
        """Reading a mapped file past its end would kill the process."""
        return self._mapping is None or self._mapping.size() == len(self._mapping)

    def check(self) -> None:
        if not self.intact:
            raise StaleError("The search caches were damaged while in use: rank again.")


class IndexFiles:
    """`notes` are what was last committed, and are empty if anything on the shelf is damaged."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._manifest = folder, folder / "manifest"
        self.notes: dict[str, Any] = {}
        self._files: dict[str, tuple[int, int, int]] = {}
        self._committed = b""
        with suppress(OSError):
            checksum, _, self._committed = self._manifest.read_bytes().partition(b"\n")
            if checksum == b"%d" % zlib.crc32(self._committed):
                notes, self._files = json.loads(self._committed)
                self.notes = notes if all(map(self._is_whole, self._files)) else {}
        if not self.notes:
            self._committed = b""

    def get(self, name: str) -> Blob:
        return Blob(self._folder / name)

    def put(self, arrays: Iterable[np.ndarray]) -> Blob:
        path, checksum = self._folder / uuid.uuid4().hex, 0
        with atomic_path(path) as partial, partial.open("wb") as file:
            for array in arrays:
                file.write(data := np.ascontiguousarray(array).data)
                checksum = zlib.crc32(data, checksum)
        self._files[path.name] = path.stat().st_size, checksum, path.stat().st_mtime_ns
        return Blob(path)

    def commit(self, notes: dict[str, Any], kept: Iterable[str]) -> None:
        """Save the notes, and delete every file but those `kept`."""
        self._files = {name: self._files[name] for name in kept}
        body = json.dumps([notes, self._files]).encode()
        if body != self._committed:
            write_atomically(self._manifest, b"%d\n%s" % (zlib.crc32(body), body))
            self._committed = body
        for path in self._folder.iterdir():
            if path != self._manifest and path.name not in self._files:
                with suppress(OSError):  # Windows refuses while another process has it mapped
                    path.unlink()

    def move_to(self, folder: Path) -> None:
        """Take the place of the shelf that is there."""
        folder.mkdir(exist_ok=True)
        for name in self._files:
            (self._folder / name).replace(folder / name)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder, self._manifest, self._committed = folder, folder / "manifest", b""
        self.commit(self.notes, list(self._files))

    def _is_whole(self, name: str) -> bool:
        (length, checksum, modified), status = self._files[name], (self._folder / name).stat()
        self._files[name] = length, checksum, status.st_mtime_ns
        trusted = length > SMALL_BYTES and status.st_mtime_ns == modified
        return status.st_size == length and (
            trusted or zlib.crc32(self.get(name).bytes.data) == checksum
        )
