"""Fingerprints: a few pixels of each image, by which the frames of a burst are found."""

from collections.abc import Callable
from itertools import islice, repeat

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
# At most this many stay in memory, which is 30 MB. One page asks for up to a third as many.
CACHED_FINGERPRINTS = 100_000


def compute_fingerprint(image: Image.Image) -> bytes:
    """Return an image's fingerprint: a vector of length 127, as signed bytes."""
    pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX), np.float32)
    return np.asarray(np.rint(127 * normalize_frames(pixels[None])), np.int8).tobytes()


class FingerprintTable:
    """The stored fingerprints. They hardly ever change, so what has been read is cached."""

    def __init__(self, database: Database, read_thumbnail: Callable[[int], bytes]) -> None:
        self._database = database
        self._read_thumbnail = read_thumbnail
        self._cache: dict[int, bytes] = {}

    def read(self, numbers: np.ndarray) -> np.ndarray:
        """Return a row for each image. One that is not stored is computed, and stays unstored."""
        wanted = numbers.tolist()
        rows = list(map(self._cache.get, wanted, repeat(b"")))
        if not all(rows):
            loaded = self._load([n for n, row in zip(wanted, rows, strict=True) if not row])
            rows = list(map(loaded.get, wanted, rows))
            if len(self._cache) + len(loaded) > CACHED_FINGERPRINTS:
                self._cache = {}
            self._cache.update(islice(loaded.items(), CACHED_FINGERPRINTS))
        return np.frombuffer(b"".join(rows), np.int8).reshape(-1, LENGTH)

    def write(self, number: int, fingerprint: bytes) -> None:
        """Store an image's fingerprint in place of any other, if the image is still there."""
        self._database.execute(
            "INSERT OR REPLACE INTO fingerprints (image, pixels) "
            "SELECT number, ? FROM images WHERE number = ?",
            [fingerprint, number],
        )
        self._cache.pop(number, None)

    def compute_from_thumbnail(self, number: int) -> bytes:
        """Return a stored image's fingerprint, or one like no other if it has no thumbnail."""
        try:
            return compute_fingerprint(decode(self._read_thumbnail(number), DECODED_SIDE).image)
        except (StaleError, UnreadableImageError):  # it has just been removed, or is damaged
            return bytes(LENGTH)

    def _load(self, numbers: list[int]) -> dict[int, bytes]:
        stored: dict[int, bytes] = {}
        for start in range(0, len(numbers), READ_BATCH):
            stored.update(
                self._database.fetch_rows(
                    f"SELECT image, pixels FROM fingerprints WHERE image {IN_NUMBERS}",
                    [encode_numbers(numbers[start : start + READ_BATCH])],
                )
            )
        return {n: stored.get(n) or self.compute_from_thumbnail(n) for n in numbers}
