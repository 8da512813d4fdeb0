"""Saved searches: their names, settings and marks, with a history for undo."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from itertools import zip_longest
from typing import Any

from lcbir._core.errors import GoneError
from lcbir._core.types import Mark, Object, Settings, Threshold
from lcbir._storage.database import Database
from lcbir._storage.review_history import ReviewHistory

# A mark's relevant, boxes and outlines; `relevant` is None where there is no mark.
Row = tuple[bool | None, str, str]
UNMARKED: Row = None, "[]", "[]"


class SearchTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        return self._database.column("SELECT name FROM searches ORDER BY number DESC")

    def numbered(self, number: int) -> "SavedSearch":
        return SavedSearch(self._database, number)

    def find(self, name: str, create: bool) -> "SavedSearch | None":
        lookup = "SELECT number FROM searches WHERE name = ?", [name]
        if create and self._database.value(*lookup) is None:
            self._database.change("INSERT OR IGNORE INTO searches (name) VALUES (?)", [name])
        number = self._database.value(*lookup)
        return None if number is None else SavedSearch(self._database, number)

    def redraw(self, image: int, change: Callable[[Mark], Mark]) -> None:
        """Change an image's objects in every search, and in what undo would bring back."""
        for table in ("marks", "replaced"):
            sql = f"SELECT rowid, relevant, boxes, outlines FROM {table} WHERE image = ?"
            for rowid, *row in self._database.rows(sql, [image]):
                self._database.change(
                    f"UPDATE {table} SET boxes = ?, outlines = ? WHERE rowid = ?",
                    [*_row(change(_mark("", *row)))[1:], rowid],
                )


class SavedSearch:
    """One search. Its number is never given to another."""

    def __init__(self, database: Database, number: int) -> None:
        self._database, self.number = database, number
        self.history = ReviewHistory(database, number)

    def name(self) -> str:
        return str(self._own("name"))

    def rename(self, name: str) -> bool:
        """Return false if the name is taken."""
        with self._database.transaction():
            self._own("name")
            sql = "UPDATE OR IGNORE searches SET name = ? WHERE number = ?"
            return bool(self._database.change(sql, [name, self.number]))

    def delete(self) -> None:
        self._database.change("DELETE FROM searches WHERE number = ?", [self.number])

    def settings(self) -> Settings:
        fields = json.loads(self._own("settings"))
        threshold = fields.pop("threshold", None)
        return Settings(**fields, threshold=Threshold(**threshold) if threshold else None)

    def save(self, settings: Settings) -> None:
        """Save the settings. A change of words is a step that can be undone."""
        with self._database.transaction():
            if (earlier := self.settings().words) != settings.words:
                self._step(earlier or "")
            self._write(settings)

    def marks(self) -> dict[int, Mark]:
        """Map image numbers to marks, the oldest first."""
        rows = self._database.rows(
            "SELECT image, id, relevant, boxes, outlines FROM marks JOIN images ON number = image "
            "WHERE search = ? ORDER BY marks.rowid",
            [self.number],
        )
        return {number: _mark(*row) for number, *row in rows}

    def change(self, changes: Mapping[int, Mark | None]) -> None:
        """Set marks, or remove those given as None, as one step that can be undone."""
        with self._database.transaction():
            self._own("name")
            replaced = []
            for image, mark in changes.items():
                new = _row(mark) if mark else UNMARKED
                if (old := self._put(image, new)) != new:
                    replaced.append([image, *old])
            if replaced:
                step, sql = self._step(None), "INSERT INTO replaced VALUES (?, ?, ?, ?, ?)"
                for row in replaced:
                    self._database.change(sql, [step, *row])

    def undo(self) -> bool:
        """Take back the last step; false if there is none."""
        with self._database.transaction():
            last = "SELECT max(number) FROM steps WHERE search = ?"
            step = self._database.value(last, [self.number])
            sql = "SELECT image, relevant, boxes, outlines FROM replaced WHERE step = ?"
            for row in self._database.rows(f"{sql} ORDER BY rowid", [step]):
                self._put(row[0], row[1:])
            words = self._database.value("SELECT words FROM steps WHERE number = ?", [step])
            if words is not None:
                self._write(replace(self.settings(), words=words or None, threshold=None))
            return bool(self._database.change("DELETE FROM steps WHERE number = ?", [step]))

    def _step(self, words: str | None) -> int:
        return self._database.insert("INSERT INTO steps VALUES (NULL, ?, ?)", [self.number, words])

    def _write(self, settings: Settings) -> None:
        sql = "UPDATE searches SET settings = ? WHERE number = ?"
        self._database.change(sql, [json.dumps(asdict(settings)), self.number])

    def _put(self, image: int, row: Row) -> Row:
        """Write or remove an image's mark, and return what was there."""
        key, where = [self.number, image], "FROM marks WHERE search = ? AND image = ?"
        old = self._database.rows(f"SELECT relevant, boxes, outlines {where}", key)
        self._database.change(f"DELETE {where}", key)
        if row[0] is not None:
            self._database.change("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", [*key, *row])
        return old[0] if old else UNMARKED

    def _own(self, column: str) -> Any:
        rows = self._database.rows(f"SELECT {column} FROM searches WHERE number = ?", [self.number])
        if not rows:
            raise GoneError("This search has been deleted: open or start another.")
        return rows[0][0]


def _row(mark: Mark) -> Row:
    bare = all(one == Object(one.box) for one in mark.objects)
    outlines = [] if bare else [(one.outline, one.source, one.quick) for one in mark.objects]
    return mark.relevant, json.dumps(mark.boxes), json.dumps(outlines)


def _mark(image_id: str, relevant: int, boxes: str, outlines: str) -> Mark:
    pairs = zip_longest(json.loads(boxes), json.loads(outlines), fillvalue=())
    return Mark(bool(relevant), tuple(Object(tuple(box), *rest) for box, rest in pairs), image_id)
