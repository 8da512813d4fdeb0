"""Saved searches: their names, settings and marks, with a history for undo."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from lcbir._errors import LcbirError
from lcbir._storage.database import Database
from lcbir._values import Mark, Settings


class Searches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        return self._database.column("SELECT name FROM searches ORDER BY number DESC")

    def find(self, name: str, create: bool) -> "Saved | None":
        lookup = "SELECT number FROM searches WHERE name = ?", [name]
        if create and self._database.value(*lookup) is None:
            self._database.change("INSERT OR IGNORE INTO searches (name) VALUES (?)", [name])
        number = self._database.value(*lookup)
        return None if number is None else Saved(self._database, number)


class Saved:
    """One search. Its number is never given to another."""

    def __init__(self, database: Database, number: int) -> None:
        self._database, self.number = database, number

    def rename(self, name: str) -> bool:
        """Return false if the name is taken."""
        with self._database.transaction():
            self._own("name")
            sql = "UPDATE OR IGNORE searches SET name = ? WHERE number = ?"
            return bool(self._database.change(sql, [name, self.number]))

    def delete(self) -> None:
        self._database.change("DELETE FROM searches WHERE number = ?", [self.number])

    def settings(self) -> Settings:
        return Settings(**json.loads(self._own("settings")))

    def save(self, settings: Settings) -> None:
        """Save the settings. A change of words is a step that can be undone."""
        with self._database.transaction():
            if (earlier := self.settings().words) != settings.words:
                self._step(earlier or "")
            self._write(settings)

    def marks(self) -> dict[int, Mark]:
        """Map image numbers to marks, the oldest first."""
        rows = self._database.rows(
            "SELECT image, relevant, boxes, id FROM marks JOIN images ON number = image "
            "WHERE search = ? ORDER BY marks.rowid",
            [self.number],
        )
        return {
            number: Mark(bool(relevant), tuple(map(tuple, json.loads(boxes))), image_id)
            for number, relevant, boxes, image_id in rows
        }

    def change(self, changes: Mapping[int, Mark | None]) -> None:
        """Set marks, or remove those given as None, as one step that can be undone."""
        with self._database.transaction():
            self._own("name")
            replaced = []
            for image, mark in changes.items():
                new = (mark.relevant, json.dumps(mark.boxes)) if mark else (None, "[]")
                if (old := self._put(image, *new)) != new:
                    replaced.append([image, *old])
            if replaced:
                step = self._step(None)
                for row in replaced:
                    self._database.change("INSERT INTO replaced VALUES (?, ?, ?, ?)", [step, *row])

    def undo(self) -> bool:
        """Take back the last step; false if there is none."""
        with self._database.transaction():
            last = "SELECT max(number) FROM steps WHERE search = ?"
            step = self._database.value(last, [self.number])
            sql = "SELECT image, relevant, boxes FROM replaced WHERE step = ? ORDER BY rowid"
            for row in self._database.rows(sql, [step]):
                self._put(*row)
            words = self._database.value("SELECT words FROM steps WHERE number = ?", [step])
            if words is not None:
                self._write(replace(self.settings(), words=words or None, cut=None))
            return bool(self._database.change("DELETE FROM steps WHERE number = ?", [step]))

    def _step(self, words: str | None) -> int:
        return self._database.insert("INSERT INTO steps VALUES (NULL, ?, ?)", [self.number, words])

    def _write(self, settings: Settings) -> None:
        sql = "UPDATE searches SET settings = ? WHERE number = ?"
        self._database.change(sql, [json.dumps(asdict(settings)), self.number])

    def _put(self, image: int, relevant: bool | None, boxes: str) -> tuple[bool | None, str]:
        """Write an image's mark, or with `relevant` None remove it, and return what was there."""
        key, where = [self.number, image], "FROM marks WHERE search = ? AND image = ?"
        old = self._database.rows(f"SELECT relevant, boxes {where}", key)
        self._database.change(f"DELETE {where}", key)
        if relevant is not None:
            self._database.change("INSERT INTO marks VALUES (?, ?, ?, ?)", [*key, relevant, boxes])
        return old[0] if old else (None, "[]")

    def _own(self, column: str) -> Any:
        rows = self._database.rows(f"SELECT {column} FROM searches WHERE number = ?", [self.number])
        if not rows:
            raise LcbirError("This search has been deleted: open or start another.")
        return rows[0][0]
