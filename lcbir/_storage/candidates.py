"""The stored candidates: each image's boxes that may be objects, with their descriptors."""

from typing import NamedTuple

from lcbir._storage.database import Database

# Raise this when the detector, or what is stored of its boxes, changes. They are computed again.
VERSION = 1
# The tile that is the whole image.
WHOLE_IMAGE = 0
HAS_CANDIDATES = (
    f"number IN (SELECT image FROM candidates WHERE tile = {WHOLE_IMAGE} AND version = {VERSION})"
)


class PackedCandidates(NamedTuple):
    """The candidates of an image, or of one of its tiles, in their stored form."""

    boxes: bytes
    detector_vectors: bytes
    content_vectors: bytes


class CandidateTable:
    """The candidates of those images for which they have been computed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, number: int, tile: int) -> PackedCandidates | None:
        """Return the candidates of one tile of an image, or None if none are stored."""
        rows = self._database.fetch_rows(
            "SELECT boxes, detector_vectors, content_vectors FROM candidates "
            "WHERE image = ? AND tile = ? AND version = ?",
            [number, tile, VERSION],
        )
        return PackedCandidates(*rows[0]) if rows else None

    def write(self, number: int, thumbnail: bytes, tile: int, packed: PackedCandidates) -> None:
        """Store candidates, unless the image has gone or no longer has that `thumbnail`."""
        self._database.execute(
            "INSERT OR REPLACE INTO candidates "
            "SELECT image, ?, ?, ?, ?, ? FROM thumbnails WHERE image = ? AND jpeg = ?",
            [tile, VERSION, *packed, number, thumbnail],
        )

    def count(self) -> int:
        """Return how many of the indexed images have candidates."""
        sql = f"SELECT count(*) FROM images WHERE state = 'member' AND {HAS_CANDIDATES}"
        return int(self._database.fetch_value(sql))

    def list_pending(self) -> list[int]:
        """Return the indexed images that have none, ascending."""
        return self._database.fetch_column(
            f"SELECT number FROM images WHERE state = 'member' AND NOT {HAS_CANDIDATES} "
            "ORDER BY number"
        )
