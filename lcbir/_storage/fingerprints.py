"""Fingerprints: a few pixels of each image, by which the frames of a burst are found."""

import threading
from collections.abc import Callable

import numpy as np
from PIL import Image

from lcbir._core.errors import StaleError
from lcbir._storage.database import IN_NUMBERS, Database, encode_numbers
from segmentation.changes import normalize_frames
from segmentation.media import UnreadableImageError, decode

# A fingerprint is the image reduced to this many pixels a side, with a byte for each colour.
SIDE = 8
LENGTH = SIDE * SIDE * 3
# A thumbnail is decoded at this size before it is reduced to a fingerprint.
DECODED_SIDE = 8 * SIDE
# This many fingerprints are read in one query.
READ_BATCH = 1000


def compute_fingerprint(image: Image.Image) -> bytes:
    """Return an image's fingerprint: a vector of length 127, as signed bytes."""
    pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX), np.float32)
    return np.asarray(np.rint(127 * normalize_frames(pixels[None])), np.int8).tobytes()


class FingerprintTable:
    """The stored fingerprints. They hardly ever change, so what has been read stays in memory."""

    def __init__(self, database: Database, read_thumbnail: Callable[[int], bytes]) -> None:
        self._database = database
        self._read_thumbnail = read_thumbnail
        self._lock = threading.Lock()
        # Both are indexed by an image's number.
        self._rows = np.zeros((0, LENGTH), np.int8)
        self._is_loaded = np.zeros(0, bool)

    def read(self, numbers: np.ndarray) -> np.ndarray:
        """Return a row for each image. One that is not stored is computed, and stays unstored."""
        with self._lock:
            new_rows = numbers.max(initial=0) + 1 - len(self._is_loaded)
            if new_rows > 0:
                self._rows = np.pad(self._rows, [(0, new_rows), (0, 0)])
                self._is_loaded = np.pad(self._is_loaded, (0, new_rows))
            unloaded = numbers[~self._is_loaded[numbers]].tolist()
            for start in range(0, len(unloaded), READ_BATCH):
                self._load(unloaded[start : start + READ_BATCH])
            return np.asarray(self._rows[numbers])

    def write(self, number: int, fingerprint: bytes) -> None:
        """Store an image's fingerprint in place of any other, if the image is still there."""
        self._database.execute(
            "INSERT OR REPLACE INTO fingerprints (image, pixels) "
            "SELECT number, ? FROM images WHERE number = ?",
            [fingerprint, number],
        )
        # The lock is not taken, as a reader that holds it may be waiting for this transaction.
        self._is_loaded[number : number + 1] = False

    def compute_from_thumbnail(self, number: int) -> bytes:
        """Return a stored image's fingerprint, or one like no other if it has no thumbnail."""
        try:
            return compute_fingerprint(decode(self._read_thumbnail(number), DECODED_SIDE).image)
        except (StaleError, UnreadableImageError):  # it has just been removed, or is damaged
            return bytes(LENGTH)

    def _load(self, numbers: list[int]) -> None:
        rows = self._database.fetch_rows(
            f"SELECT image, pixels FROM fingerprints WHERE image {IN_NUMBERS}",
            [encode_numbers(numbers)],
        )
        stored = dict(rows)
        for number in numbers:
            fingerprint = stored.get(number) or self.compute_from_thumbnail(number)
            self._rows[number] = np.frombuffer(fingerprint, np.int8)
            self._is_loaded[number] = True
