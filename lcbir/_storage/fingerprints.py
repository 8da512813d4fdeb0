"""A few pixels of each image. They hardly ever change, so what has been read stays in memory."""

import threading
from collections.abc import Callable

import numpy as np
from PIL import Image

from lcbir._core.errors import StaleError
from lcbir._storage.database import AMONG, Database, among
from segmentation.media import decode
from segmentation.vectors import normalize

SIDE, BATCH = 8, 1000
LENGTH = SIDE * SIDE * 3
KEEP = "INSERT OR IGNORE INTO miniatures SELECT number, ? FROM images WHERE number = ?"


def compute_fingerprint(image: Image.Image) -> bytes:
    pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX), np.float32)
    return np.asarray(np.rint(127 * normalize_frames(pixels[None])), np.int8).tobytes()


def normalize_frames(frames: np.ndarray) -> np.ndarray:
    """Return a unit row for each frame. A little of the mean stays, so blank ones compare too."""
    rest = frames - 0.9 * frames.mean(axis=(1, 2), keepdims=True) + 2
    return normalize(rest.reshape(len(frames), -1))


class FingerprintTable:
    """One that is not stored is made from the image's `thumbnail(number)`."""

    def __init__(self, database: Database, thumbnail: Callable[[int], bytes]) -> None:
        self._database, self._thumbnail, self._lock = database, thumbnail, threading.Lock()
        self._rows, self._read = np.zeros((0, LENGTH), np.int8), np.zeros(0, bool)

    def of(self, numbers: np.ndarray) -> np.ndarray:
        with self._lock:
            if (more := numbers.max(initial=0) + 1 - len(self._read)) > 0:
                self._rows = np.pad(self._rows, [(0, more), (0, 0)])
                self._read = np.pad(self._read, (0, more))
            unread = numbers[~self._read[numbers]].tolist()
            for start in range(0, len(unread), BATCH):
                self._load(unread[start : start + BATCH])
            return np.asarray(self._rows[numbers])

    def keep(self, number: int, pixels: bytes) -> None:
        self._database.change(KEEP, [pixels, number])

    def store_missing(self) -> None:
        """Compute and store the fingerprints of the images that have none."""
        sql = "SELECT number FROM images WHERE number NOT IN (SELECT image FROM miniatures)"
        missing = self._database.column(sql)
        for start in range(0, len(missing), BATCH):
            computed = {number: self._made(number) for number in missing[start : start + BATCH]}
            with self._database.transaction():
                for number, pixels in computed.items():
                    self.keep(number, pixels)

    def forget(self, number: int) -> None:
        self._database.change("DELETE FROM miniatures WHERE image = ?", [number])
        self._read[number : number + 1] = False

    def _load(self, numbers: list[int]) -> None:
        sql = f"SELECT image, pixels FROM miniatures WHERE image {AMONG}"
        stored = dict(self._database.rows(sql, [among(numbers)]))
        made = {number: self._made(number) for number in numbers if number not in stored}
        for number, pixels in (stored | made).items():
            self._rows[number], self._read[number] = np.frombuffer(pixels, np.int8), True

    def _made(self, number: int) -> bytes:
        try:
            return compute_fingerprint(decode(self._thumbnail(number), 8 * SIDE).image)
        except StaleError:  # it has just been removed
            return bytes(LENGTH)
