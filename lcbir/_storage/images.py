"""Reading and writing a collection's images, regions and files."""

import io
import json
import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lcbir._indexing.records import Record, unpack
from lcbir._storage.database import Database
from lcbir._util.paths import readable, safe_name

AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Place:
    """Where a file is, the name to show for it, and its size and time when it was read."""

    path: Path
    label: str
    stamp: str = ""


@dataclass(frozen=True)
class Photo:
    """One distinct image, with every place where it has been seen."""

    number: int
    id: str
    size: tuple[int, int]
    places: tuple[Place, ...]

    @property
    def place(self) -> Place:
        """The first place where the file still is, or else the last one known."""
        return next((p for p in self.places[:-1] if os.path.exists(p.path)), self.places[-1])

    @property
    def missing(self) -> bool:
        return not os.path.exists(self.place.path)


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.directory = database.path.parent

    def number_of(self, image_id: str) -> int | None:
        number: int | None = self.database.value(
            "SELECT number FROM images WHERE id = ?", [image_id]
        )
        return number

    def number_at(self, path: Path) -> int | None:
        number: int | None = self.database.value(
            "SELECT image FROM files WHERE path = ?", [self._key(path)]
        )
        return number

    def membership(self) -> np.ndarray:
        """Return, at each image's number, whether it is a member; entry 0 is no image."""
        last = self.database.value("SELECT max(number) FROM images") or 0
        member = np.arange(last + 1) > 0
        outsiders = "SELECT number FROM images WHERE NOT member AND number <= ?"
        member[[number for (number,) in self.database.rows(outsiders, [last])]] = False
        return member

    def sample(self, count: int) -> list[int]:
        """Return members in order of content hash: a random draw that is the same every time."""
        sql = "SELECT number FROM images WHERE member ORDER BY id LIMIT ?"
        return [number for (number,) in self.database.rows(sql, [count])]

    def photos(self, numbers: Sequence[int]) -> list[Photo]:
        places: dict[int, list[Place]] = {}
        files = f"SELECT image, path, label FROM files WHERE image {AMONG} ORDER BY rowid"
        for number, path, label in self.database.rows(files, [_array(numbers)]):
            places.setdefault(number, []).append(Place(self._path(path), label))
        return [
            Photo(n, image_id, (w, h), tuple(places.get(n) or [Place(self._path(path), label)]))
            for n, image_id, w, h, path, label in self._each(
                "number, id, width, height, path, label FROM images WHERE number", numbers
            )
        ]

    def descriptors(self, numbers: Sequence[int], kind: str) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the images' "content" or "appearance" bags, and their whole-image vectors."""
        column = "content" if kind == "content" else "appearance"
        rows = self._each(f"image, count, {column}, whole FROM regions WHERE image", numbers)
        wholes = np.array([np.frombuffer(row[3], "<f2") for row in rows], dtype=np.float32)
        return [unpack(data, count) for _, count, data, _ in rows], wholes

    def labels(self, number: int) -> np.ndarray:
        """Return the region of each pixel of the reduced, upright image."""
        data = self.database.value("SELECT labels FROM regions WHERE image = ?", [number])
        return np.asarray(Image.open(io.BytesIO(data), formats=["PNG"]))

    def thumbnail(self, number: int) -> bytes:
        return bytes(self.database.value("SELECT jpeg FROM thumbnails WHERE image = ?", [number]))

    def files(self) -> dict[str, tuple[int, str]]:
        """Map every known path to its image and stamp."""
        rows = self.database.rows("SELECT path, image, stamp FROM files")
        return {
            os.path.join(self.directory, os.fsdecode(path)): (image, stamp)
            for path, image, stamp in rows
        }

    def folders(self) -> list[str]:
        """Return the folders that hold files, as they are shown."""
        sql = "SELECT DISTINCT rtrim(label, replace(label, '/', '')) FROM files"
        return sorted(folder[:-1] for (folder,) in self.database.rows(sql) if folder[:-1])

    def filter(self, folder: str | None, name: str = "") -> np.ndarray:
        """Return the images that have a file under `folder` with `name` in its own name."""
        prefix = f"{folder.rstrip('/')}/" if folder else ""
        sql = "SELECT image, label FROM files WHERE substr(label, 1, ?) = ?"
        rows, name = self.database.rows(sql, [len(prefix), prefix]), readable(name).casefold()
        found = [image for image, label in rows if name in label.rpartition("/")[2].casefold()]
        return np.unique(np.array(found, dtype=int))

    def sources(self) -> list[Path]:
        return [self._path(path) for (path,) in self.database.rows("SELECT path FROM sources")]

    def remember_source(self, path: Path) -> None:
        self.database.rows("INSERT OR IGNORE INTO sources VALUES (?)", [self._key(path)])

    def keep_copy(self, image_id: str, data: bytes, label: str) -> Place:
        """Write a file into the collection, under its hash, so that no name can lead elsewhere."""
        folder = (
            self.directory
            / "originals"
            / image_id[:2]
            / f"{image_id[2:16]}-{zlib.crc32(label.encode()):08x}"
        )
        path = folder / safe_name(label.rpartition("/")[2])
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with (unfinished := folder / ".part").open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        return Place(path, label)

    def insert(self, image_id: str, record: Record, place: Place) -> int:
        """Within a transaction, store an image, not yet as a member, and return its number."""
        if (number := self.number_of(image_id)) is not None:
            return number
        row = [image_id, *record.size, self._key(place.path), place.label]
        number = self.database.value(
            "INSERT INTO images VALUES (NULL, ?, 0, ?, ?, ?, ?) RETURNING number", row
        )
        self.database.rows(
            "INSERT INTO regions VALUES (?, ?, ?, ?, ?, ?)",
            [number, record.count, record.whole, record.labels, record.appearance, record.content],
        )
        self.database.rows("INSERT INTO thumbnails VALUES (?, ?)", [number, record.thumbnail])
        return int(number)

    def link(self, image_id: str, place: Place) -> bool:
        """Within a transaction, note that a file holds an image; true if that made it a member."""
        number, earlier = self.number_of(image_id), self.number_at(place.path)
        self.database.rows(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)",
            [self._key(place.path), number, place.label, place.stamp],
        )
        self.database.rows(
            "UPDATE images SET member = 0 "
            "WHERE number = ? AND NOT EXISTS (SELECT 1 FROM files WHERE image = number)",
            [earlier],
        )
        joined = "UPDATE images SET member = 1 WHERE number = ? AND NOT member RETURNING 1"
        return bool(self.database.rows(joined, [number]))

    def forget_paths(self, paths: Iterable[Path]) -> None:
        with self.database.transaction():
            for path in paths:
                self.database.rows("DELETE FROM files WHERE path = ?", [self._key(path)])

    def _each(self, query: str, numbers: Sequence[int]) -> list[Any]:
        """Select one row for each number, in the order given; the first column is the number."""
        rows = self.database.rows(f"SELECT {query} {AMONG}", [_array(numbers)])
        by_number = {row[0]: row for row in rows}
        return [by_number[number] for number in numbers]

    def _key(self, path: Path) -> bytes:
        inside = path.is_relative_to(self.directory)
        return os.fsencode(path.relative_to(self.directory).as_posix() if inside else path)

    def _path(self, key: bytes) -> Path:
        return self.directory / os.fsdecode(key)


def _array(numbers: Sequence[int]) -> str:
    return json.dumps([int(number) for number in numbers])
