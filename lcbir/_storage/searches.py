"""The marks of one search, with a history for undo."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lcbir._errors import LcbirError
from lcbir._storage.database import Database

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Mark:
    relevant: bool
    box: Box | None = None


def check_mark(relevant: bool, box: Sequence[float] | None) -> Mark:
    if relevant not in (True, False):
        raise LcbirError(f"relevant is {relevant!r}: pass True or False, or unmark the image.")
    if box is None:
        return Mark(bool(relevant))
    try:
        x0, y0, x1, y1 = map(float, box)
    except (TypeError, ValueError):
        x0 = y0 = x1 = y1 = 0.0
    if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
        raise LcbirError(
            f"{box!r} is no box: give (x0, y0, x1, y1) as fractions from 0 to 1 of the width and "
            "height, with x0 < x1 and y0 < y1."
        )
    return Mark(bool(relevant), (x0, y0, x1, y1))


class Marks:
    def __init__(self, database: Database, search: int) -> None:
        self._database, self._search = database, search

    def all(self) -> dict[int, Mark]:
        """Map image numbers to marks, the oldest first."""
        sql = "SELECT image, relevant, box FROM marks WHERE search = ? ORDER BY rowid"
        return {
            image: Mark(bool(relevant), tuple(json.loads(box)) if box else None)
            for image, relevant, box in self._database.rows(sql, [self._search])
        }

    def change(self, changes: Mapping[int, Mark | None]) -> None:
        """Set marks, or remove those given as None, as one step that can be undone."""
        with self._database.transaction():
            replaced = []
            for image, mark in changes.items():
                new = (mark.relevant, mark.box and json.dumps(mark.box)) if mark else None
                if (old := self._put(image, new)) != new:
                    replaced.append([image, old])
            if replaced:
                row = [self._search, json.dumps(replaced)]
                self._database.rows("INSERT INTO history VALUES (NULL, ?, ?)", row)

    def undo(self) -> bool:
        """Take back the last step; false if there is none."""
        with self._database.transaction():
            replaced = self._database.value(
                "DELETE FROM history WHERE step = (SELECT max(step) FROM history WHERE search = ?) "
                "RETURNING replaced",
                [self._search],
            )
            for image, old in json.loads(replaced or "[]"):
                self._put(image, old)
        return replaced is not None

    def _put(self, image: int, row: Sequence[object] | None) -> object:
        """Write (relevant, box) or nothing for an image, and return what was there."""
        key = [self._search, image]
        old = self._database.rows(
            "DELETE FROM marks WHERE search = ? AND image = ? RETURNING relevant, box", key
        )
        if row:
            self._database.rows("INSERT INTO marks VALUES (?, ?, ?, ?)", [*key, *row])
        return old[0] if old else None
