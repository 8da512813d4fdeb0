"""Saved searches: their names, settings and marks, with a history for undo and redo."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from lcbir._core.errors import GoneError
from lcbir._core.types import NO_FEEDBACK, Feedback, Mark, Object, Settings, Threshold
from lcbir._storage.database import Database
from lcbir._storage.searches.feedback import FeedbackTable, decode_feedback, encode_feedback
from lcbir._storage.searches.review_history import ReviewHistory
from lcbir._storage.searches.undo_history import HeldState, UndoHistory

SELECT_NUMBER = "SELECT number FROM searches WHERE name = ?"


class WaitingMark(NamedTuple):
    """A mark for an image that the collection does not have yet, with what it is known by.

    See `make_picture_key` for the key.
    """

    image_id: str
    picture_key: str | None
    name: str
    feedback: Feedback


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

    @property
    def undo_history(self) -> UndoHistory:
        """Its steps."""
        return UndoHistory(self._database, self.number)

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
                self.undo_history.add_step(HeldState({}, earlier_words or ""))
            self._write_settings(settings)

    def read_marks(self, images: Iterable[int] | None = None) -> dict[int, Mark]:
        """Return its marks, or those of some `images`, by the images' numbers, the oldest first."""
        feedback = self.read_feedback(images)
        return {number: each.mark for number, each in feedback.items() if each.mark}

    def read_feedback(self, images: Iterable[int] | None = None) -> dict[int, Feedback]:
        """Return what the user has said of all images, or of some, the oldest mark first."""
        return self._feedback.read(images)

    def list_imported(self) -> list[int]:
        """Return the images whose marks are as an import of labels left them."""
        return self._feedback.list_imported()

    def flag_imported(self, images: Iterable[int]) -> None:
        """Note that some marks are an import's alone. A change or an undo makes one the user's."""
        self._feedback.flag_imported(images)

    def change(self, changes: Mapping[int, Mark | None]) -> None:
        """Set marks, or remove those given as None, as one step that can be undone."""
        if not (self.is_stored or any(changes.values())):
            return
        self.store()
        with self._database.transaction():
            saved = self.read_feedback(changes)
            self.change_feedback(
                {
                    image: saved.get(image, NO_FEEDBACK).with_mark(mark)
                    for image, mark in changes.items()
                }
            )

    def change_feedback(self, changes: Mapping[int, Feedback]) -> None:
        """Replace all that is said of some images, as one step that can be undone."""
        self.store()
        with self._database.transaction():
            earlier = self.swap(HeldState(changes))
            if earlier.feedback:
                self.undo_history.add_step(earlier)

    def swap(self, state: HeldState) -> HeldState:
        """Put some feedback and words in force, and return what they replace where that differs.

        The caller holds a transaction, and sees to the history.
        """
        settings = self.read_settings()  # raises if the search has been deleted
        earlier = self._feedback.swap(state.feedback)
        changed = {
            image: earlier[image] for image in earlier if earlier[image] != state.feedback[image]
        }
        if state.words is None:
            return HeldState(changed)
        self._write_settings(replace(settings, words=state.words or None, threshold=None))
        return HeldState(changed, settings.words or "")

    def add_waiting_marks(self, waiting: Iterable[WaitingMark]) -> None:
        """Keep marks until their images are added, which then take them over."""
        for image_id, picture_key, name, feedback in waiting:
            self._database.execute(
                "INSERT OR IGNORE INTO waiting_marks VALUES (?, ?, ?, ?, ?)",
                [self.number, image_id, picture_key, name, encode_feedback(feedback)],
            )

    def read_waiting_marks(self) -> list[WaitingMark]:
        """Return the marks whose images have not been added yet."""
        rows = self._database.fetch_rows(
            "SELECT image_id, picture_key, name, feedback FROM waiting_marks WHERE search = ?",
            [self.number],
        )
        return [
            WaitingMark(image_id, picture_key, name, decode_feedback(encoded))
            for image_id, picture_key, name, encoded in rows
        ]

    def undo(self) -> bool:
        """Take back the last step, and return False if there is none."""
        return self._reverse_step(is_redo=False)

    def redo(self) -> bool:
        """Do again the step that was last taken back, and return False if there is none."""
        return self._reverse_step(is_redo=True)

    @property
    def _feedback(self) -> FeedbackTable:
        return FeedbackTable(self._database, self.number)

    def _reverse_step(self, *, is_redo: bool) -> bool:
        """Exchange what a step holds with what is in force, in each search of its batch."""
        if not self.is_stored:
            return False
        with self._database.transaction():
            steps = self.undo_history.find_next_steps(is_redo=is_redo)
            for number, step in steps.items():
                search = SavedSearch(self._database, number)
                history = search.undo_history
                history.flip_step(step, search.swap(history.read_step(step)))
        return bool(steps)

    def _write_settings(self, settings: Settings) -> None:
        self._database.execute(
            "UPDATE searches SET settings = ? WHERE number = ?",
            [json.dumps(asdict(settings)), self.number],
        )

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

    def read_marks_of(self, image: int) -> dict[str, Mark]:
        """Return an image's marks, by the names of their searches, the oldest search first."""
        rows = self._database.fetch_rows(
            "SELECT name, number FROM searches JOIN marks ON search = number WHERE image = ? "
            "ORDER BY number",
            [image],
        )
        return {name: self.get(number).read_marks([image])[image] for name, number in rows}

    def change_together(
        self, changes: Mapping[int, Mapping[int, Feedback]], words: Mapping[int, str] | None = None
    ) -> None:
        """Change the feedback, and perhaps the words, of some searches, given by their numbers.

        It is one step, which the undo of any of them takes back in all.
        """
        with self._database.transaction():
            earlier = {
                number: self.get(number).swap(HeldState(feedback, (words or {}).get(number)))
                for number, feedback in changes.items()
            }
            if not any(state.feedback or state.words is not None for state in earlier.values()):
                return
            batch = None
            for number, state in earlier.items():
                step = self.get(number).undo_history.add_step(state, batch)
                batch = batch or step

    def transform_objects(self, image: int, transform: Callable[[Object], Object]) -> None:
        """Change an image's objects in every search, and in what undo or redo would bring back."""
        database = self._database
        sql = "SELECT DISTINCT search FROM objects WHERE image = ?"
        for search in database.fetch_column(sql, [image]):
            table = FeedbackTable(database, search)
            table.write_objects({image: table.read([image])[image].map_objects(transform)})
        sql = "SELECT rowid, feedback FROM undo_feedback WHERE image = ?"
        for rowid, encoded in database.fetch_rows(sql, [image]):
            changed = encode_feedback(decode_feedback(encoded).map_objects(transform))
            database.execute(
                "UPDATE undo_feedback SET feedback = ? WHERE rowid = ?", [changed, rowid]
            )
