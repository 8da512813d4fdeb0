"""How paths are stored, and the collection's copies of uploads, zip members and examples."""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lcbir._core.files import Content, hash_content, stage_atomically, write_atomically
from lcbir._core.paths import MAX_EXTENSION_LENGTH, MAX_STEM_BYTES, sanitize_name
from lcbir._core.types import Location
from lcbir._storage.database import Database

# The stored path of a copy. A collection may share its directory with the user's files, so nothing
# that does not match this is ever deleted.
COPY_PATH = re.compile(rb"originals/[0-9a-f]{2}/[0-9a-f]{14}-[0-9a-f]{8}/[^/]+")
# The longest path that Windows takes by default. A copy's name is truncated to fit...
MAX_WINDOWS_PATH = 259
# ...but never to less than this.
MIN_STEM_BYTES = 8
# What a clip is called while it is copied. A kill may leave one, which goes with its folder.
PARTIAL_COPY = ".part"
# Copies are deleted this many to a transaction, so that a mark can be saved in between.
DELETE_BATCH = 500

SELECT_USES_OF_PATH = """
    SELECT 1 FROM files WHERE path = ?
    UNION ALL SELECT 1 FROM images WHERE state != 'member' AND path = ?
"""


class Originals:
    """The `originals` folder, which holds the files that have no lasting place elsewhere.

    A copy is deleted in two steps, so that a kill leaves neither a row without its file nor a file
    that nothing knows of: `release` lists it, and `delete_unused` later works off that list.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._directory = database.path.parent

    def encode_path(self, path: Path) -> bytes:
        """Return a path as it is stored: relative, if inside, so that a collection can move."""
        if path.is_relative_to(self._directory):
            return os.fsencode(path.relative_to(self._directory).as_posix())
        return os.fsencode(path)

    def decode_path(self, stored_path: bytes) -> Path:
        """Return the absolute path that a stored one means."""
        return self._directory / os.fsdecode(stored_path)

    def save_copy(self, image_id: str, content: Content, label: str) -> Location:
        """Write a file into the collection, under its hash, so that no name can lead elsewhere."""
        path = self._choose_path(image_id, label)
        if not path.exists() or hash_content(path) != image_id:
            write_atomically(path, content, durable=True)
        return Location(path, label)

    def save_clip(self, clip_id: str, chunks: Iterable[bytes], label: str) -> Location:
        """Write a clip as `save_copy` does. It is deleted again unless a row comes to name it."""
        path = self._choose_path(clip_id, label)
        self.release([self.encode_path(path)])
        if not path.exists() or hash_content(path) != clip_id:
            with (
                stage_atomically(path, durable=True, temporary_name=PARTIAL_COPY) as temporary,
                temporary.open("wb") as file,
            ):
                file.writelines(chunks)
        return Location(path, label)

    def release(self, stored_paths: Iterable[bytes]) -> None:
        """List the copies among paths that a row no longer names, in that row's transaction."""
        for stored_path in filter(COPY_PATH.fullmatch, stored_paths):
            self._database.execute(
                "INSERT OR IGNORE INTO pending_deletes VALUES (?)", [stored_path]
            )

    def delete_unused(self) -> None:
        """Delete the released copies that no other row names."""
        database = self._database
        while database.fetch_value("SELECT 1 FROM pending_deletes LIMIT 1"):
            with database.transaction():
                select_batch = "SELECT path FROM pending_deletes LIMIT ?"
                for stored_path in database.fetch_column(select_batch, [DELETE_BATCH]):
                    if not database.fetch_value(SELECT_USES_OF_PATH, [stored_path, stored_path]):
                        _delete_copy(self.decode_path(stored_path))
                    database.execute("DELETE FROM pending_deletes WHERE path = ?", [stored_path])

    def delete_all(self) -> None:
        """Delete every copy, and none of the user's files."""
        for path in list(self._directory.glob("originals/*/*/*")):
            if COPY_PATH.fullmatch(self.encode_path(path)):
                _delete_copy(path)

    def _choose_path(self, image_id: str, label: str) -> Path:
        checksum = zlib.crc32(label.encode())
        folder = self._directory / f"originals/{image_id[:2]}/{image_id[2:16]}-{checksum:08x}"
        room = MAX_WINDOWS_PATH - len(str(folder)) - MAX_EXTENSION_LENGTH - 1
        name = sanitize_name(
            label.rpartition("/")[2], min(MAX_STEM_BYTES, max(room, MIN_STEM_BYTES))
        )
        # A copy that is there keeps its name, even if the collection's path has another length now.
        return next(folder.glob("[!.]*"), folder / name)


def _delete_copy(path: Path) -> None:
    """Delete a copy, and its folders up to `originals` as far as that leaves them empty."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        path.with_name(PARTIAL_COPY).unlink(missing_ok=True)
        for folder in path.parents[:3]:
            folder.rmdir()
