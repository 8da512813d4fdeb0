"""The images: which there are, which of them can be found, and their thumbnails and dates.

An image is in one of four states:

- "member": it is *indexed*, which means that a file holds it and a search can find it.
- "example": it is an external file that was marked.
- "replaced": its file has since been edited, and holds another image.
- "removed": the user took it out. Like an example, it stays while a mark or an undo step needs it.

An image's *id* is the hash of its file. If the file's metadata is edited, the image takes the new
hash for its id, and is still known by its earlier ones.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import partial
from typing import NamedTuple

import numpy as np

from lcbir._core.errors import StaleError
from lcbir._core.files import hash_content
from lcbir._core.types import KeptFrame, Location, Photo
from lcbir._storage.database import IN_NUMBERS, Database, encode_numbers
from lcbir._storage.originals import Originals
from lcbir._storage.searches.feedback import FeedbackTable, decode_feedback

# Enough for most things to recur; with 150 images, mean average precision is a point lower.
SAMPLE_IMAGES = 512
# Up to this many images, the sample follows every change of the collection.
SMALL_COLLECTION = 300
# A larger collection gets a new sample when it has grown by this factor.
RESAMPLE_GROWTH = 1.25
# Unused images are deleted this many to a transaction, so that a mark can be saved in between.
DELETE_BATCH = 500

SELECT_UNUSED = f"""
    SELECT number, path FROM images WHERE state IN ('example', 'removed')
    AND NOT EXISTS (SELECT 1 FROM marks WHERE image = images.number)
    AND NOT EXISTS (SELECT 1 FROM undo_feedback WHERE image = images.number)
    LIMIT {DELETE_BATCH}
"""


class DateSummary(NamedTuple):
    """The first and the last day on which photos were taken, and how many have a date."""

    first_day: str | None
    last_day: str | None
    dated: int


class Original(NamedTuple):
    """The photo that a reduced copy was made from: its id, and its `make_picture_key`."""

    id: str
    picture_key: str | None


def make_picture_key(label: str, thumbnail: bytes) -> str:
    """Return a hash of a photo's file name and pixels, which an edit of its metadata leaves."""
    return hash_content(label.rpartition("/")[2].encode() + thumbnail)


class ImageTable:
    """A collection's images, each known by its number and by its id."""

    def __init__(self, database: Database, originals: Originals) -> None:
        self._database = database
        self._originals = originals

    def find_number(self, image_id: str) -> int | None:
        """Return the number of the image that has or had that id, whatever its state."""
        number: int | None = self._database.fetch_value(
            "SELECT coalesce((SELECT image FROM earlier_ids WHERE id = ?), "
            "(SELECT number FROM images WHERE id = ?))",
            [image_id, image_id],
        )
        return number

    def find_next_number(self) -> int:
        """Return a number above that of every stored image."""
        return int(self._database.fetch_value("SELECT coalesce(max(number), 0) + 1 FROM images"))

    def list_indexed(self) -> np.ndarray:
        """Return the numbers of the images that can be found, ascending.

        They are read once for each generation, and the array is read-only.
        """
        return self._database.read_cached("indexed", lambda: np.sort(self._select_indexed("1")))

    def list_by_date(self) -> np.ndarray:
        """Return the indexed images that have a date, the oldest first."""
        # SQLite keeps the order of a subquery that has a limit.
        oldest_first = partial(self._select_indexed, "taken > '' ORDER BY taken, number LIMIT -1")
        return self._database.read_cached("by date", oldest_first)

    def find_taken(self, since: date | None, until: date | None) -> np.ndarray:
        """Return the indexed images that were taken from one day to another, ascending."""
        limits = [str(since or date.min), f"{until or date.max} 24:00"]
        return np.sort(self._select_indexed("taken BETWEEN ? AND ?", limits))

    def find_added(self, since: date) -> np.ndarray:
        """Return the indexed images that were added on some day or later, ascending."""
        return np.sort(self._select_indexed("added >= ?", [str(since)]))

    def list_replaced(self) -> list[int]:
        """Return the images whose files have since been edited."""
        return self._database.fetch_column("SELECT number FROM images WHERE state = 'replaced'")

    def list_removed(self) -> list[int]:
        """Return the images that the user took out, and that are still stored."""
        return self._database.fetch_column("SELECT number FROM images WHERE state = 'removed'")

    def list_marked(self) -> list[int]:
        """Return the images that any search has marked."""
        return self._database.fetch_column("SELECT DISTINCT image FROM marks")

    def read_photos(self, numbers: Iterable[int]) -> list[Photo]:
        """Return the images in the order given, less any that have just been deleted."""
        numbers = list(numbers)
        locations = self._read_locations(numbers)
        rows = self._database.fetch_rows(
            "SELECT number, id, width, height, path, label, state, taken, orientation, "
            "(SELECT group_concat(id, ' ') FROM earlier_ids WHERE image = number) "
            f"FROM images WHERE number {IN_NUMBERS}",
            [encode_numbers(numbers)],
        )
        frames = self._read_frames(numbers)
        photos = {}
        for number, image_id, width, height, path, label, state, taken, orientation, ids in rows:
            files = locations.get(number) or [Location(self._originals.decode_path(path), label)]
            photos[number] = Photo(
                number=number,
                id=image_id,
                size=(width, height),
                locations=tuple(files),
                external=state in ("example", "removed"),
                taken=datetime.fromisoformat(taken) if taken else None,
                orientation=orientation,
                earlier_ids=tuple((ids or "").split()),
                frame=frames.get(number),
            )
        return [photos[number] for number in numbers if number in photos]

    def read_thumbnail(self, number: int) -> bytes:
        """Return an image's thumbnail as a JPEG."""
        jpeg = self._database.fetch_value("SELECT jpeg FROM thumbnails WHERE image = ?", [number])
        if jpeg is None:
            raise StaleError("That image has been removed from the collection: rank again.")
        return bytes(jpeg)

    def list_sample(self) -> list[int]:
        """Return indexed images that stand for the collection, in order of content hash.

        The draw is random, yet a few more photos do not change it. It is among the images up to a
        *cutoff* number, which moves on only when the collection has outgrown it.
        """
        # The plus signs have SQLite walk the index of ids, and not sort every indexed image.
        return self._database.fetch_column(
            "SELECT number FROM images WHERE +state = 'member' AND +number <= ? "
            "ORDER BY id LIMIT ?",
            [self._find_sample_cutoff(), SAMPLE_IMAGES],
        )

    def advance_sample(self) -> None:
        """Save the sample's cutoff, so that the next few photos do not change the sample."""
        cutoff = self._find_sample_cutoff()
        if cutoff != self._read_saved_cutoff():
            self._database.save_setting("sample_cutoff", cutoff)

    def count_unread_dates(self) -> int:
        """Return how many indexed images have files that have not been read for a date."""
        return len(self._select_indexed("taken IS NULL"))

    def list_without_date(self) -> np.ndarray:
        """Return the indexed images that have been read for a date, and have none."""
        return self._database.read_cached("no date", partial(self._select_indexed, "taken = ''"))

    def summarize_dates(self) -> DateSummary:
        """Return the range of the indexed images' dates."""
        (row,) = self._database.fetch_rows(
            "SELECT date(min(taken)), date(max(taken)), count(*) FROM images "
            "WHERE state = 'member' AND taken > ''"
        )
        return DateSummary(*row)

    def insert(
        self, image_id: str, size: tuple[int, int], thumbnail: bytes, location: Location
    ) -> int:
        """Store a new image, and return its number. It is an example until a file is linked.

        It takes over the marks that have waited for it; see `_take_over_marks`.
        """
        with self._database.transaction():
            number = self._database.insert(
                "INSERT INTO images (state, id, width, height, path, label) "
                "VALUES ('example', ?, ?, ?, ?, ?)",
                [image_id, *size, self._originals.encode_path(location.path), location.label],
            )
            self._database.execute("INSERT INTO thumbnails VALUES (?, ?)", [number, thumbnail])
            self._take_over_marks(number, image_id, make_picture_key(location.label, thumbnail))
        return number

    def change_id(self, number: int, image_id: str) -> None:
        """Give an image the id of its edited file, and keep its present one as an earlier id."""
        with self._database.transaction():
            self._database.execute(
                "INSERT OR IGNORE INTO earlier_ids SELECT id, number FROM images WHERE number = ?",
                [number],
            )
            # An unused image that still has the id is about to be deleted; until then both serve.
            self._database.execute(
                "UPDATE OR IGNORE images SET id = ? WHERE number = ?", [image_id, number]
            )
            self._database.execute(
                "DELETE FROM earlier_ids WHERE id = (SELECT id FROM images WHERE number = ?)",
                [number],
            )
            self._take_over_marks(number, image_id, None)

    def set_dates(self, dates: Mapping[int, datetime | None]) -> None:
        """Store when images were taken. None says that the file was read, and has no date."""
        with self._database.transaction():
            for number, taken in dates.items():
                self._database.execute(
                    "UPDATE images SET taken = ? WHERE number = ?", [str(taken or ""), number]
                )
                self._database.execute("DELETE FROM outdated_dates WHERE image = ?", [number])

    def set_orientation(self, number: int, orientation: int | None) -> None:
        """Store the orientation that a sidecar gives an image, or None if none does."""
        self._database.execute(
            "UPDATE images SET orientation = ? WHERE number = ?", [orientation, number]
        )

    def set_picture(self, number: int, size: tuple[int, int], thumbnail: bytes) -> None:
        """Store another size and thumbnail for an image, and delete its candidates."""
        with self._database.transaction():
            self._database.execute(
                "UPDATE thumbnails SET jpeg = ? WHERE image = ?", [thumbnail, number]
            )
            self._database.execute(
                "UPDATE images SET width = ?, height = ? WHERE number = ?", [*size, number]
            )
            self._database.execute("DELETE FROM candidates WHERE image = ?", [number])

    def set_original(self, number: int, original: Original) -> None:
        """Note that an example is a reduced copy of a photo."""
        self._database.execute(
            "INSERT OR IGNORE INTO reduced_copies VALUES (?, ?, ?)", [number, *original]
        )

    def read_originals(self) -> dict[int, Original]:
        """Return the original of each example that is a reduced copy."""
        rows = self._database.fetch_rows(
            "SELECT image, original_id, picture_key FROM reduced_copies"
        )
        return {number: Original(*original) for number, *original in rows}

    def remove_unindexed(self, numbers: Iterable[int]) -> None:
        """Count those of the images that no file holds as "removed"."""
        self._database.execute(
            f"UPDATE images SET state = 'removed' WHERE state != 'member' AND number {IN_NUMBERS}",
            [encode_numbers(numbers)],
        )

    def exclude(self, numbers: Iterable[int]) -> None:
        """Have rescans leave out these images, or their clips, wherever they turn up."""
        self._database.execute(
            "INSERT OR IGNORE INTO excluded_images "
            f"SELECT id FROM images WHERE number {IN_NUMBERS} "
            "AND number NOT IN (SELECT image FROM frames) "
            f"UNION SELECT id FROM earlier_ids WHERE image {IN_NUMBERS} "
            f"UNION SELECT id FROM clips JOIN frames ON clip = number WHERE image {IN_NUMBERS}",
            [encode_numbers(numbers)] * 3,
        )

    def readmit(self, number: int) -> None:
        """Take back an image's exclusion."""
        self._database.execute(
            "DELETE FROM excluded_images WHERE id IN (SELECT id FROM images WHERE number = ? "
            "UNION SELECT id FROM earlier_ids WHERE image = ? "
            "UNION SELECT id FROM clips JOIN frames ON clip = number WHERE image = ?)",
            [number] * 3,
        )

    def is_excluded(self, image_id: str) -> bool:
        """Tell whether rescans leave out the image with that id."""
        sql = "SELECT 1 FROM excluded_images WHERE id = ?"
        return bool(self._database.fetch_value(sql, [image_id]))

    def has_exclusions(self) -> bool:
        """Tell whether rescans leave out any image."""
        return bool(self._database.fetch_value("SELECT 1 FROM excluded_images LIMIT 1"))

    def delete_unused(self) -> None:
        """Delete the examples and removed images that no mark or undo step needs."""
        while self._database.fetch_rows(SELECT_UNUSED):
            with self._database.transaction():
                # They are listed again, as one may have been marked before the transaction began.
                paths = dict(self._database.fetch_rows(SELECT_UNUSED))
                self._originals.release(paths.values())
                numbers = [encode_numbers(paths)]
                self._database.execute(f"DELETE FROM thumbnails WHERE image {IN_NUMBERS}", numbers)
                self._database.execute(f"DELETE FROM images WHERE number {IN_NUMBERS}", numbers)

    def _select_indexed(self, condition: str, parameters: Sequence[str] = ()) -> np.ndarray:
        sql = f"SELECT number FROM images WHERE state = 'member' AND {condition}"
        return self._database.fetch_numbers(sql, parameters)

    def _take_over_marks(self, number: int, image_id: str, picture_key: str | None) -> None:
        """Give an image the marks that came for its id or its key in saved searches.

        They are on reduced copies of it, with their undo steps, or wait without a picture.
        """
        database = self._database
        copies = "SELECT image FROM reduced_copies WHERE original_id = ? OR picture_key = ?"
        parameters = [number, image_id, picture_key]
        for search, copy in database.fetch_rows(
            f"SELECT search, image FROM marks WHERE image != ? AND image IN ({copies})", parameters
        ):
            FeedbackTable(database, search).move(copy, number)
        database.execute(
            f"UPDATE undo_feedback SET image = ? WHERE image IN ({copies})", parameters
        )
        waiting = "FROM waiting_marks WHERE image_id = ? OR picture_key = ?"
        for search, encoded in database.fetch_rows(
            f"SELECT search, feedback {waiting}", [image_id, picture_key]
        ):
            table = FeedbackTable(database, search)
            if not table.read([number]):
                table.swap({number: decode_feedback(encoded)})
        database.execute(f"DELETE {waiting}", [image_id, picture_key])

    def _read_locations(self, numbers: list[int]) -> dict[int, list[Location]]:
        rows = self._database.fetch_rows(
            "SELECT image, path, label, signature FROM files "
            f"WHERE image {IN_NUMBERS} ORDER BY rowid",
            [encode_numbers(numbers)],
        )
        locations: dict[int, list[Location]] = {}
        for number, stored_path, label, signature in rows:
            location = Location(self._originals.decode_path(stored_path), label, signature)
            locations.setdefault(number, []).append(location)
        return locations

    def _read_frames(self, numbers: list[int]) -> dict[int, KeptFrame]:
        rows = self._database.fetch_rows(
            "SELECT image, id, time, until FROM frames JOIN clips ON number = clip "
            f"WHERE image {IN_NUMBERS}",
            [encode_numbers(numbers)],
        )
        return {number: KeptFrame(*frame) for number, *frame in rows}

    def _read_saved_cutoff(self) -> int:
        return int(self._database.read_setting("sample_cutoff") or 0)

    def _find_sample_cutoff(self) -> int:
        """Return the saved cutoff, or the last image's number if the collection has outgrown it."""
        indexed = self.list_indexed()
        cutoff = self._read_saved_cutoff()
        eligible = np.searchsorted(indexed, cutoff, "right")
        is_due = len(indexed) <= SMALL_COLLECTION or len(indexed) > RESAMPLE_GROWTH * eligible
        return int(indexed[-1]) if is_due and len(indexed) > eligible else cutoff
