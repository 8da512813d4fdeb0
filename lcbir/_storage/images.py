"""The images: which there are, and which of them can be found."""

from collections.abc import Iterable, Mapping
from datetime import datetime

import numpy as np

from lcbir._core.errors import StaleError
from lcbir._core.types import Location, Photo
from lcbir._storage.database import AMONG, Database, among
from lcbir._storage.originals import Originals

# Enough for most things to recur; with 150 images, mean average precision is a point lower.
SAMPLE_IMAGES = 512
# The sample follows every change of a small collection, and a larger one's growth by this factor.
SMALL, GROWTH = 300, 1.25
UNNEEDED = """
    SELECT number, path FROM images WHERE state IN ('example', 'removed')
    AND NOT EXISTS (SELECT 1 FROM marks WHERE image = images.number)
    AND NOT EXISTS (SELECT 1 FROM replaced WHERE image = images.number) LIMIT 500
"""
TAKE_OVER = """
    UPDATE OR IGNORE {} SET image = ?
    WHERE image IN (SELECT image FROM stand_ins WHERE original = ?)
"""


class ImageTable:
    def __init__(self, database: Database, originals: Originals) -> None:
        self._database, self._originals = database, originals
        self._members: tuple[str | None, np.ndarray] = (None, np.empty(0, int))

    def number_of(self, image_id: str) -> int | None:
        sql = "SELECT number FROM images WHERE id = ?"
        number: int | None = self._database.value(sql, [image_id])
        return number

    def next_number(self) -> int:
        return int(self._database.value("SELECT coalesce(max(number), 0) + 1 FROM images"))

    def indexed(self) -> np.ndarray:
        """Return the numbers of the images that can be found, ascending."""
        generation = self._database.setting("generation")
        if generation != self._members[0]:
            sql = "SELECT group_concat(number) FROM images WHERE state = 'member'"
            numbers = np.sort(np.fromstring(self._database.value(sql) or "", int, sep=","))
            numbers.flags.writeable = False
            self._members = generation, numbers
        return self._members[1]

    def sample(self) -> list[int]:
        """Return members that stand for the collection, in order of content hash.

        The draw is random, yet a few more photos do not change it: it is among the members up to a
        saved horizon, which moves on when the collection has outgrown it.
        """
        # The plus signs have SQLite walk the index of ids, and not sort every member.
        sql = "SELECT number FROM images WHERE +state = 'member' AND +number <= ? ORDER BY id"
        return self._database.column(f"{sql} LIMIT ?", [self._find_horizon(), SAMPLE_IMAGES])

    def advance_sample(self) -> None:
        """Save the sample's horizon, so that the next few photos do not change the sample."""
        horizon = self._find_horizon()
        if horizon != int(self._database.setting("horizon") or 0):
            self._database.set("horizon", horizon)

    def _find_horizon(self) -> int:
        members, horizon = self.indexed(), int(self._database.setting("horizon") or 0)
        within = np.searchsorted(members, horizon, "right")
        if len(members) > within and (len(members) <= SMALL or len(members) > GROWTH * within):
            return int(members[-1])
        return horizon

    def replaced(self) -> list[int]:
        """Return the images whose files have since been edited."""
        return self._database.column("SELECT number FROM images WHERE state = 'replaced'")

    def withdraw(self, numbers: Iterable[int]) -> None:
        """Count those of the images that are `replaced` as removed."""
        sql = f"UPDATE images SET state = 'removed' WHERE state = 'replaced' AND number {AMONG}"
        self._database.change(sql, [among(numbers)])

    def exclude(self, numbers: Iterable[int]) -> None:
        """Have rescans pass over these images, wherever they turn up."""
        sql = f"INSERT OR IGNORE INTO excluded_images SELECT id FROM images WHERE number {AMONG}"
        self._database.change(sql, [among(numbers)])

    def is_excluded(self, image_id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM excluded_images WHERE id = ?", [image_id]))

    def any_excluded(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM excluded_images LIMIT 1"))

    def readmit(self, image_id: str) -> None:
        self._database.change("DELETE FROM excluded_images WHERE id = ?", [image_id])

    def photos(self, numbers: Iterable[int]) -> list[Photo]:
        """Return the images in the order given, less any that have just been freed."""
        numbers, path = list(numbers), self._originals.path
        places: dict[int, list[Location]] = {}
        sql = f"SELECT image, path, label, stamp FROM files WHERE image {AMONG} ORDER BY rowid"
        for number, key, label, stamp in self._database.rows(sql, [among(numbers)]):
            places.setdefault(number, []).append(Location(path(key), label, stamp))
        found = {}
        sql = "SELECT number, id, width, height, path, label, state, taken, orientation FROM images"
        rows = self._database.rows(f"{sql} WHERE number {AMONG}", [among(numbers)])
        for number, image_id, w, h, key, label, state, taken, orientation in rows:
            seen = tuple(places.get(number) or [Location(path(key), label)])
            date = datetime.fromisoformat(taken) if taken else None
            outside = state in ("example", "removed")
            found[number] = Photo(number, image_id, (w, h), seen, outside, date, orientation)
        return [found[number] for number in numbers if number in found]

    def undated(self, numbers: Iterable[int] | None) -> list[int]:
        """Return the images, of these or of all, whose files have not been read for a date."""
        sql = "SELECT number FROM images WHERE taken IS NULL"
        if numbers is None:
            return self._database.column(sql)
        return self._database.column(f"{sql} AND number {AMONG}", [among(numbers)])

    def set_dates(self, dates: Mapping[int, datetime | None]) -> None:
        with self._database.transaction():
            for number, date in dates.items():
                sql = "UPDATE images SET taken = ? WHERE number = ?"
                self._database.change(sql, [str(date or ""), number])

    def dates(self) -> tuple[str | None, str | None, int]:
        """Return the first and the last day on which members were taken, and how many have one."""
        sql = "SELECT date(min(taken)), date(max(taken)), count(*) FROM images"
        ((first, last, count),) = self._database.rows(
            f"{sql} WHERE state = 'member' AND taken > ''"
        )
        return first, last, count

    def thumbnail(self, number: int) -> bytes:
        jpeg = self._database.value("SELECT jpeg FROM thumbnails WHERE image = ?", [number])
        if jpeg is None:
            raise StaleError("That image has been removed from the collection: rank again.")
        return bytes(jpeg)

    def replace_picture(self, number: int, size: tuple[int, int], jpeg: bytes) -> None:
        self._database.change("UPDATE thumbnails SET jpeg = ? WHERE image = ?", [jpeg, number])
        sql = "UPDATE images SET width = ?, height = ? WHERE number = ?"
        self._database.change(sql, [*size, number])

    def set_orientation(self, number: int, orientation: int | None) -> None:
        sql = "UPDATE images SET orientation = ? WHERE number = ?"
        self._database.change(sql, [orientation, number])

    def marked(self) -> list[int]:
        """Return the images that any search has marked."""
        return self._database.column("SELECT DISTINCT image FROM marks")

    def insert(
        self, image_id: str, size: tuple[int, int], thumbnail: bytes, place: Location
    ) -> int:
        """Store a new image, not yet as a member. It takes over the marks of its stand-ins."""
        row = [image_id, *size, self._originals.key(place.path), place.label]
        with self._database.transaction():
            number = self._database.insert(
                "INSERT INTO images (state, id, width, height, path, label) "
                "VALUES ('example', ?, ?, ?, ?, ?)",
                row,
            )
            self._database.change("INSERT INTO thumbnails VALUES (?, ?)", [number, thumbnail])
            for table in ("marks", "replaced"):
                self._database.change(TAKE_OVER.format(table), [number, image_id])
        return number

    def stand_in(self, number: int, original: str) -> None:
        """Note that an example is a reduced copy of the image with that id."""
        self._database.change("INSERT OR IGNORE INTO stand_ins VALUES (?, ?)", [number, original])

    def stand_ins(self) -> dict[int, str]:
        return dict(self._database.rows("SELECT image, original FROM stand_ins"))

    def free(self) -> None:
        """Delete the examples and removed images that no mark or undo step needs."""
        while self._database.rows(UNNEEDED):
            with self._database.transaction():
                rows = self._database.rows(UNNEEDED)
                doomed = [among(number for number, _ in rows)]
                self._originals.release(key for _, key in rows)
                self._database.change(f"DELETE FROM thumbnails WHERE image {AMONG}", doomed)
                self._database.change(f"DELETE FROM images WHERE number {AMONG}", doomed)
