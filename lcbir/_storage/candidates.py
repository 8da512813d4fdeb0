"""The stored candidates: each image's boxes that may be objects, with their descriptors."""

from collections.abc import Iterable
from typing import NamedTuple

from lcbir._storage.database import IN_NUMBERS, Database, encode_numbers

# Raise this when the detector, or what is stored of its boxes, changes. They are computed again.
VERSION = 1
# The tile that is the whole image.
WHOLE_IMAGE = 0
# The rows that hold a whole image's candidates, and are not outdated.
IS_CURRENT_WHOLE = f"tile = {WHOLE_IMAGE} AND version = {VERSION}"
HAS_CANDIDATES = f"number IN (SELECT image FROM candidates WHERE {IS_CURRENT_WHOLE})"
# The setting that holds the number of the last image whose candidates were computed in advance.
LAST_INDEXED = "last_image_with_objects"
IS_INDEXED = (
    f"{IS_CURRENT_WHOLE} "
    f"AND image <= (SELECT CAST(value AS INTEGER) FROM settings WHERE name = '{LAST_INDEXED}')"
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

    def copy(self, source: int, targets: Iterable[int]) -> None:
        """Copy an image's candidates, without its tiles', to each target that has none."""
        self._database.execute(
            "INSERT OR REPLACE INTO candidates "
            "SELECT number, tile, version, boxes, detector_vectors, content_vectors "
            f"FROM candidates, images WHERE image = ? AND {IS_CURRENT_WHOLE} "
            f"AND number {IN_NUMBERS} AND NOT EXISTS "
            f"(SELECT 1 FROM candidates WHERE image = number AND {IS_CURRENT_WHOLE})",
            [source, encode_numbers(targets)],
        )

    def delete(self, number: int, tile: int) -> None:
        """Forget the candidates of one tile of an image."""
        self._database.execute(
            "DELETE FROM candidates WHERE image = ? AND tile = ?", [number, tile]
        )

    def extend_indexed(self, number: int) -> None:
        """Let the candidates of the images up to this one join the rankings."""
        self._database.execute(
            "INSERT INTO settings VALUES (?, ?) ON CONFLICT (name) DO UPDATE "
            "SET value = max(CAST(value AS INTEGER), CAST(excluded.value AS INTEGER))",
            [LAST_INDEXED, number],
        )

    def is_indexed(self) -> bool:
        """Tell whether candidates were ever computed in advance."""
        return self.read_revision() is not None

    def read_revision(self) -> str | None:
        """Return a token that changes as more images' candidates join the rankings."""
        return self._database.read_setting(LAST_INDEXED)

    def list_indexed(self, numbers: Iterable[int]) -> list[int]:
        """Return those of some images whose candidates join the rankings.

        Those that came after the last indexing do not, or looking at a photo would move it.
        """
        return self._database.fetch_column(
            f"SELECT image FROM candidates WHERE {IS_INDEXED} AND image {IN_NUMBERS}",
            [encode_numbers(numbers)],
        )

    def count(self) -> int:
        """Return how many of the collection's images have candidates that join the rankings."""
        return int(
            self._database.fetch_value(
                "SELECT count(*) FROM images WHERE state = 'member' "
                f"AND number IN (SELECT image FROM candidates WHERE {IS_INDEXED})"
            )
        )

    def list_pending(self) -> list[int]:
        """Return the indexed images that have none, ascending."""
        return self._database.fetch_column(
            f"SELECT number FROM images WHERE state = 'member' AND NOT {HAS_CANDIDATES} "
            "ORDER BY number"
        )
