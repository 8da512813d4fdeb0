"""The steps that one search can undo and redo. A step holds what is not in force."""

from collections.abc import Mapping
from typing import NamedTuple

from lcbir._core.types import Feedback
from lcbir._storage.database import Database
from lcbir._storage.searches.feedback import decode_feedback, encode_feedback

IN_BATCH = "number = ?1 OR batch = (SELECT batch FROM undo_steps WHERE number = ?1)"
# A step of a batch may lie beneath later ones of its search, whose work it must not take back.
LATER_STEPS = "SELECT number FROM undo_steps WHERE search = ?2 AND number > ?1 AND NOT is_undone"
SELECT_FEEDBACK = f"""
    SELECT image, feedback FROM undo_feedback WHERE step = ?1
    AND image NOT IN (SELECT image FROM undo_feedback WHERE step IN ({LATER_STEPS})) ORDER BY rowid
"""
SELECT_WORDS = f"""
    SELECT words FROM undo_steps WHERE number = ?1
    AND NOT EXISTS ({LATER_STEPS} AND words IS NOT NULL)
"""
# Undoing the first of those later steps must then lead to what was there before the batch.
PASS_ON_FEEDBACK = f"""
    UPDATE undo_feedback SET feedback = (
        SELECT held.feedback FROM undo_feedback AS held
        WHERE held.step = ?1 AND held.image = undo_feedback.image
    )
    WHERE rowid IN (
        SELECT first FROM (
            SELECT rowid AS first, min(step) FROM undo_feedback WHERE step IN ({LATER_STEPS})
            AND image IN (SELECT image FROM undo_feedback WHERE step = ?1) GROUP BY image
        )
    )
"""
DELETE_UNDONE = """
    DELETE FROM undo_steps WHERE is_undone
    AND (search = ?1 OR batch IN (SELECT batch FROM undo_steps WHERE search = ?1 AND is_undone))
"""


class HeldState(NamedTuple):
    """Some images' feedback, and the words: "" for none, and None if the step left them alone."""

    feedback: Mapping[int, Feedback]
    words: str | None = None


class UndoHistory:
    """One search's steps. Those that several searches made together are a *batch*.

    The caller of a method that writes holds a transaction.
    """

    def __init__(self, database: Database, search: int) -> None:
        self._database = database
        self._search = search

    def add_step(self, earlier: HeldState, batch: int | None = None) -> int:
        """Add a step, and return its number. What was undone before can no longer be redone.

        It joins the `batch` of the step that has that number.
        """
        database = self._database
        database.execute(DELETE_UNDONE, [self._search])
        sql = "INSERT INTO undo_steps (search, words) VALUES (?, ?)"
        step = database.insert(sql, [self._search, earlier.words])
        self._write_feedback(step, earlier.feedback)
        if batch:
            database.execute(
                "UPDATE undo_steps SET batch = ?1 WHERE number IN (?1, ?2)", [batch, step]
            )
        return step

    def find_next_steps(self, *, is_redo: bool) -> dict[int, int]:
        """Map each search to its step that this one's next undo or redo would reverse."""
        which = "min(number)" if is_redo else "max(number)"
        step = self._database.fetch_value(
            f"SELECT {which} FROM undo_steps WHERE search = ? AND is_undone = ?",
            [self._search, is_redo],
        )
        sql = f"SELECT search, number FROM undo_steps WHERE {IN_BATCH}"
        return dict(self._database.fetch_rows(sql, [step]))

    def list_images(self, step: int) -> list[int]:
        """Return the images that a step, and any others of its batch, changed."""
        return self._database.fetch_column(
            "SELECT DISTINCT image FROM undo_feedback "
            f"WHERE step IN (SELECT number FROM undo_steps WHERE {IN_BATCH})",
            [step],
        )

    def read_step(self, step: int) -> HeldState:
        """Return what reversing a step brings back."""
        rows = self._database.fetch_rows(SELECT_FEEDBACK, [step, self._search])
        words = self._database.fetch_value(SELECT_WORDS, [step, self._search])
        return HeldState({image: decode_feedback(encoded) for image, encoded in rows}, words)

    def flip_step(self, step: int, replaced: HeldState) -> None:
        """Note that a step has been undone or redone, and keep what that `replaced`."""
        self._database.execute(PASS_ON_FEEDBACK, [step, self._search])
        self._write_feedback(step, replaced.feedback)
        self._database.execute(
            "UPDATE undo_steps SET is_undone = NOT is_undone, words = ? WHERE number = ?",
            [replaced.words, step],
        )

    def _write_feedback(self, step: int, held: Mapping[int, Feedback]) -> None:
        self._database.execute("DELETE FROM undo_feedback WHERE step = ?", [step])
        self._database.execute_many(
            "INSERT INTO undo_feedback VALUES (?, ?, ?)",
            ((step, image, encode_feedback(feedback)) for image, feedback in held.items()),
        )
