"""Saved searches: their names, settings and marks, with a history for undo."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from lcbir._core.errors import GoneError
from lcbir._core.types import Mark, Object, Settings, Threshold
from lcbir._storage.database import IN_NUMBERS, Database, encode_numbers
from lcbir._storage.review_history import ReviewHistory


class _MarkRow(NamedTuple):
    """A mark as it is stored, with its lists as JSON. `relevant` is None where there is no mark."""

    relevant: bool | None
    boxes: str
    outlines: str


UNMARKED = _MarkRow(None, "[]", "[]")
SELECT_NUMBER = "SELECT number FROM searches WHERE name = ?"


class WaitingMark(NamedTuple):
    """A mark for an image that the collection does not have yet, with what it is known by.

    See `make_picture_key` for the key.
    """

    image_id: str
    picture_key: str | None
    name: str
    mark: Mark


class SavedSearch:
    """One search. A new one has only its name, until its first change stores it."""

    def __init__(self, database: Database, number: int | None, new_name: str = "") -> None:
        self._database = database
        self._number = number
        self._new_name = new_name

    @property
    def number(self) -> int:
        """Its number, which is never given to another search. It is 0 until it is stored."""
        if self._number is None:  # another program may have stored it
            self._number = self._database.fetch_value(SELECT_NUMBER, [self._new_name])
        return self._number or 0

    @property
    def is_stored(self) -> bool:
        """Whether it has a row, or has had one."""
        return self.number != 0

    @property
    def history(self) -> ReviewHistory:
        """What the user has looked at in it."""
        return ReviewHistory(self._database, self.number)

    def store(self) -> None:
        """Store it now, if it is new. Call this before a transaction that may be taken back."""
        if not self.is_stored:
            sql = "INSERT OR IGNORE INTO searches (name) VALUES (?)"
            self._database.execute(sql, [self._new_name])
            self._number = self._database.fetch_value(SELECT_NUMBER, [self._new_name])

    def read_name(self) -> str:
        """Return its name, or raise `GoneError` if it has been deleted."""
        return str(self._read_column("name")) if self.is_stored else self._new_name

    def rename(self, name: str) -> bool:
        """Give it another name, and return False if that is taken."""
        if not self.is_stored:
            is_free = self._database.fetch_value(SELECT_NUMBER, [name]) is None
            self._new_name = name if is_free else self._new_name
            return is_free
        with self._database.transaction():
            self._check_exists()
            sql = "UPDATE OR IGNORE searches SET name = ? WHERE number = ?"
            return bool(self._database.execute(sql, [name, self.number]))

    def delete(self) -> None:
        """Delete it, with its marks and history."""
        if self.is_stored:
            self._database.execute("DELETE FROM searches WHERE number = ?", [self.number])

    def read_settings(self) -> Settings:
        """Return its settings."""
        fields = json.loads(self._read_column("settings")) if self.is_stored else {}
        threshold = fields.pop("threshold", None)
        return Settings(**fields, threshold=Threshold(**threshold) if threshold else None)

    def save(self, settings: Settings) -> None:
        """Save its settings. A change of words is a step that can be undone."""
        self.store()
        with self._database.transaction():
            earlier_words = self.read_settings().words
            if earlier_words != settings.words:
                self._add_undo_step(earlier_words or "")
            self._write_settings(settings)

    def read_marks(self, images: Iterable[int] | None = None) -> dict[int, Mark]:
        """Return its marks, or those of some `images`, by the images' numbers, the oldest first."""
        condition = "" if images is None else f"AND image {IN_NUMBERS}"
        rows = self._database.fetch_rows(
            "SELECT image, id, relevant, boxes, outlines FROM marks JOIN images ON number = image "
            f"WHERE search = ? {condition} ORDER BY marks.rowid",
            [self.number] if images is None else [self.number, encode_numbers(images)],
        )
        return {number: _decode_mark(_MarkRow(*row), image_id) for number, image_id, *row in rows}

    def change(self, changes: Mapping[int, Mark | None]) -> None:
        """Set marks, or remove those given as None, as one step that can be undone."""
        if not (self.is_stored or any(changes.values())):
            return
        self.store()
        with self._database.transaction():
            self._check_exists()
            earlier_rows = {}
            for image, mark in changes.items():
                row = _encode_mark(mark) if mark else UNMARKED
                earlier = self._swap_mark(image, row)
                if earlier != row:
                    earlier_rows[image] = earlier
            if not earlier_rows:
                return
            step = self._add_undo_step(earlier_words=None)
            for image, earlier in earlier_rows.items():
                self._database.execute(
                    "INSERT INTO undo_marks (step, image, relevant, boxes, outlines) "
                    "VALUES (?, ?, ?, ?, ?)",
                    [step, image, *earlier],
                )

    def add_waiting_marks(self, waiting: Iterable[WaitingMark]) -> None:
        """Keep marks until their images are added, which then take them over."""
        for image_id, picture_key, name, mark in waiting:
            self._database.execute(
                "INSERT OR IGNORE INTO waiting_marks VALUES (?, ?, ?, ?, ?, ?, ?)",
                [self.number, image_id, picture_key, name, *_encode_mark(mark)],
            )

    def read_waiting_marks(self) -> list[WaitingMark]:
        """Return the marks whose images have not been added yet."""
        rows = self._database.fetch_rows(
            "SELECT image_id, picture_key, name, relevant, boxes, outlines FROM waiting_marks "
            "WHERE search = ?",
            [self.number],
        )
        return [
            WaitingMark(image_id, picture_key, name, _decode_mark(_MarkRow(*row), image_id))
            for image_id, picture_key, name, *row in rows
        ]

    def undo(self) -> bool:
        """Take back the last step, and return False if there is none."""
        if not self.is_stored:
            return False
        database = self._database
        with database.transaction():
            step = database.fetch_value(
                "SELECT max(number) FROM undo_steps WHERE search = ?", [self.number]
            )
            if step is None:
                return False
            earlier_rows = database.fetch_rows(
                "SELECT image, relevant, boxes, outlines FROM undo_marks "
                "WHERE step = ? ORDER BY rowid",
                [step],
            )
            for image, *row in earlier_rows:
                self._swap_mark(image, _MarkRow(*row))
            words = database.fetch_value("SELECT words FROM undo_steps WHERE number = ?", [step])
            if words is not None:
                settings = replace(self.read_settings(), words=words or None, threshold=None)
                self._write_settings(settings)
            database.execute("DELETE FROM undo_steps WHERE number = ?", [step])
            return True

    def _add_undo_step(self, earlier_words: str | None) -> int:
        """Return a new step's number. Its words are "" for none, and None if they are unchanged."""
        return self._database.insert(
            "INSERT INTO undo_steps (search, words) VALUES (?, ?)", [self.number, earlier_words]
        )

    def _write_settings(self, settings: Settings) -> None:
        self._database.execute(
            "UPDATE searches SET settings = ? WHERE number = ?",
            [json.dumps(asdict(settings)), self.number],
        )

    def _swap_mark(self, image: int, row: _MarkRow) -> _MarkRow:
        """Write an image's mark as the newest, or remove it, and return what was there."""
        key = [self.number, image]
        earlier = self._database.fetch_rows(
            "SELECT relevant, boxes, outlines FROM marks WHERE search = ? AND image = ?", key
        )
        self._database.execute("DELETE FROM marks WHERE search = ? AND image = ?", key)
        if row.relevant is not None:
            self._database.execute(
                "INSERT INTO marks (search, image, relevant, boxes, outlines) "
                "VALUES (?, ?, ?, ?, ?)",
                [*key, *row],
            )
        return _MarkRow(*earlier[0]) if earlier else UNMARKED

    def _check_exists(self) -> None:
        self._read_column("name")

    def _read_column(self, column: str) -> Any:
        sql = f"SELECT {column} FROM searches WHERE number = ?"
        values = self._database.fetch_column(sql, [self.number])
        if not values:
            raise GoneError("This search has been deleted: open or start another.")
        return values[0]


class SearchTable:
    """A collection's saved searches."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list_names(self) -> list[str]:
        """Return the searches' names, the newest first."""
        return self._database.fetch_column("SELECT name FROM searches ORDER BY number DESC")

    def get(self, number: int) -> SavedSearch:
        """Return the search with that number, without checking that it still exists."""
        return SavedSearch(self._database, number)

    def open(self, name: str) -> SavedSearch:
        """Return the search of that name, which is new if there is none."""
        return SavedSearch(self._database, self._database.fetch_value(SELECT_NUMBER, [name]), name)

    def transform_objects(self, image: int, transform: Callable[[Mark], Mark]) -> None:
        """Change an image's objects in every search, and in what undo would bring back."""
        for table in ("marks", "undo_marks"):
            rows = self._database.fetch_rows(
                f"SELECT rowid, relevant, boxes, outlines FROM {table} WHERE image = ?", [image]
            )
            for rowid, *row in rows:
                changed = _encode_mark(transform(_decode_mark(_MarkRow(*row))))
                self._database.execute(
                    f"UPDATE {table} SET boxes = ?, outlines = ? WHERE rowid = ?",
                    [changed.boxes, changed.outlines, rowid],
                )


def _encode_mark(mark: Mark) -> _MarkRow:
    """Return a mark's stored form. Where all objects are bare boxes, `outlines` is empty."""
    outlines = []
    if any(thing != Object(thing.box) for thing in mark.objects):
        outlines = [(thing.outline, thing.source, thing.quick) for thing in mark.objects]
    return _MarkRow(mark.relevant, json.dumps(mark.boxes), json.dumps(outlines))


def _decode_mark(row: _MarkRow, image_id: str = "") -> Mark:
    pairs = zip_longest(json.loads(row.boxes), json.loads(row.outlines), fillvalue=())
    objects = tuple(Object(tuple(box), *details) for box, details in pairs)
    return Mark(bool(row.relevant), objects, image_id)
