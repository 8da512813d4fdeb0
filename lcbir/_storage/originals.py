"""How paths are stored, and the collection's own copies of uploads, zip members and examples."""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lcbir._core.files import Content, hash_content, write_atomically
from lcbir._core.paths import LONGEST_EXTENSION, safe_name
from lcbir._core.types import Location
from lcbir._storage.database import Database

# A collection may share its directory with the user's own files, so nothing else is ever deleted.
COPY = re.compile(rb"originals/[0-9a-f]{2}/[0-9a-f]{14}-[0-9a-f]{8}/[^/]+")
WINDOWS_PATH = 259
NAMED = """
    SELECT 1 FROM files WHERE path = ?
    UNION ALL SELECT 1 FROM images WHERE state != 'member' AND path = ?
"""


class Originals:
    def __init__(self, database: Database) -> None:
        self._database, self._directory = database, database.path.parent

    def key(self, path: Path) -> bytes:
        """Return a path as it is stored: relative, if inside, so that a collection can move."""
        inside = path.is_relative_to(self._directory)
        return os.fsencode(path.relative_to(self._directory).as_posix() if inside else path)

    def path(self, key: bytes) -> Path:
        return self._directory / os.fsdecode(key)

    def keep(self, image_id: str, content: Content, label: str) -> Location:
        """Write a file into the collection, under its hash, so that no name can lead elsewhere."""
        checksum, name = zlib.crc32(label.encode()), label.rpartition("/")[2]
        folder = self._directory / f"originals/{image_id[:2]}/{image_id[2:16]}-{checksum:08x}"
        room = WINDOWS_PATH - len(str(folder)) - LONGEST_EXTENSION - 1
        path = next(folder.glob("[!.]*"), folder / safe_name(name, min(150, max(room, 8))))
        if not path.exists() or hash_content(path) != image_id:
            write_atomically(path, content, durable=True)
        return Location(path, label)

    def release(self, keys: Iterable[bytes]) -> None:
        """Note the copies among paths that a row no longer names, in that row's transaction."""
        for key in filter(COPY.fullmatch, keys):
            self._database.change("INSERT OR IGNORE INTO litter VALUES (?)", [key])

    def sweep(self) -> None:
        """Delete the released copies that nothing else names."""
        while self._database.value("SELECT 1 FROM litter LIMIT 1"):
            with self._database.transaction():
                for key in self._database.column("SELECT path FROM litter LIMIT 500"):
                    if not self._database.value(NAMED, [key, key]):
                        self._delete(self.path(key))
                    self._database.change("DELETE FROM litter WHERE path = ?", [key])

    def delete_all(self) -> None:
        for path in list(self._directory.glob("originals/*/*/*")):
            if COPY.fullmatch(self.key(path)):
                self._delete(path)

    def _delete(self, path: Path) -> None:
        with suppress(OSError):  # a folder that still holds something stays
            path.unlink(missing_ok=True)
            for folder in path.parents[:3]:
                folder.rmdir()
