"""What the user has said of each image in one search: its mark, and its objects."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from lcbir._core.types import NO_FEEDBACK, Feedback, Mark, Object
from lcbir._storage.database import IN_NUMBERS, Database, encode_numbers

# An object as it is stored: its box, outline, whether it is quick, its score and its source.
ObjectRow = Sequence[Any]
# One statement reads both tables, so that no other program's change falls between them.
SELECT_FEEDBACK = """
    SELECT marks.rowid, image, id, relevant, complete, span_start, span_end,
        NULL, NULL, NULL, NULL, NULL
    FROM marks JOIN images ON number = image WHERE search = ? {condition}
    UNION ALL SELECT rowid, image, NULL, NULL, NULL, NULL, NULL, box, outline, quick, score, source
    FROM objects WHERE search = ? {condition} ORDER BY 1
"""


class FeedbackTable:
    """One search's marks and objects. The caller of a method that writes holds a transaction."""

    def __init__(self, database: Database, search: int) -> None:
        self._database = database
        self._search = search

    def read(self, images: Iterable[int] | None = None) -> dict[int, Feedback]:
        """Return the feedback on all images or some: the oldest mark first, the unmarked last."""
        condition = "" if images is None else f"AND image {IN_NUMBERS}"
        parameters = [self._search] if images is None else [self._search, encode_numbers(images)]
        rows = self._database.fetch_rows(
            SELECT_FEEDBACK.format(condition=condition), parameters * 2
        )
        marks: dict[int, Mark] = {}
        objects: dict[int, list[ObjectRow]] = defaultdict(list)
        for _, image, image_id, relevant, complete, start, end, box, *details in rows:
            if box is None:
                span = None if start is None else (start, end)
                marks[image] = Mark(bool(relevant), (), image_id, bool(complete), span)
            else:
                objects[image].append([json.loads(box), *details])
        return {
            image: _join(marks.get(image), objects.get(image, ()))
            for image in dict.fromkeys([*marks, *objects])
        }

    def swap(self, changes: Mapping[int, Feedback]) -> dict[int, Feedback]:
        """Write the feedback on some images, and return what was there.

        A mark becomes the newest, unless only the photo's removed or requested objects change.
        """
        earlier = dict.fromkeys(changes, NO_FEEDBACK) | self.read(changes)
        self.write_objects(changes)
        marks = {
            image: feedback.mark
            for image, feedback in changes.items()
            if earlier[image].mark != feedback.mark or earlier[image] == feedback
        }
        self._delete("marks", marks)
        self._database.execute_many(
            "INSERT INTO marks (search, image, relevant, complete, span_start, span_end) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (
                (self._search, image, mark.relevant, mark.complete, *(mark.span or (None, None)))
                for image, mark in marks.items()
                if mark
            ),
        )
        return earlier

    def write_objects(self, changes: Mapping[int, Feedback]) -> None:
        """Replace some images' objects, and leave their marks as they are."""
        self._delete("objects", changes)
        self._database.execute_many(
            "INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                (self._search, image, json.dumps(box), *details)
                for image, feedback in changes.items()
                for box, *details in _list_object_rows(feedback)
            ),
        )

    def list_imported(self) -> list[int]:
        """Return the images whose marks were flagged as imported, and not written again since."""
        sql = "SELECT image FROM marks WHERE search = ? AND is_imported"
        return self._database.fetch_column(sql, [self._search])

    def flag_imported(self, images: Iterable[int]) -> None:
        """Note that these images' marks hold nothing but what an import said."""
        sql = f"UPDATE marks SET is_imported = 1 WHERE search = ? AND image {IN_NUMBERS}"
        self._database.execute(sql, [self._search, encode_numbers(images)])

    def move(self, source: int, target: int) -> None:
        """Move one image's mark and objects to another, unless that has a mark of its own."""
        change = "SET image = ? WHERE search = ? AND image = ?"
        parameters = [target, self._search, source]
        if self._database.execute(f"UPDATE OR IGNORE marks {change}", parameters):
            self._database.execute(f"UPDATE objects {change}", parameters)

    def _delete(self, table: str, images: Iterable[int]) -> None:
        sql = f"DELETE FROM {table} WHERE search = ? AND image {IN_NUMBERS}"
        self._database.execute(sql, [self._search, encode_numbers(images)])


def encode_feedback(feedback: Feedback) -> str:
    """Return feedback as JSON: whether it is relevant or else null, complete, and its objects.

    The start and the end of any span follow.

    >>> encode_feedback(Feedback(Mark(True, (Object((0, 0, 1, 0.5)),))))
    '[true, false, [[[0, 0, 1, 0.5], "", false, null, "drawn"]]]'
    """
    mark = feedback.mark
    flags = (mark.relevant, mark.complete) if mark else (None, False)
    return json.dumps([*flags, _list_object_rows(feedback), *((mark and mark.span) or ())])


def decode_feedback(encoded: str) -> Feedback:
    """Return the feedback that `encode_feedback` was given."""
    relevant, complete, rows, *span = json.loads(encoded)
    mark = Mark(bool(relevant), complete=bool(complete), span=(span[0], span[1]) if span else None)
    return _join(None if relevant is None else mark, rows)


def _list_object_rows(feedback: Feedback) -> list[ObjectRow]:
    saved = feedback.mark.objects if feedback.mark else ()
    sourced = [(thing, thing.source) for thing in saved]
    sourced += [(thing, "predicted") for thing in feedback.requested]
    sourced += [(thing, "removed") for thing in feedback.removed]
    return [
        (thing.box, thing.outline, thing.quick, thing.score, source) for thing, source in sourced
    ]


def _join(mark: Mark | None, rows: Iterable[ObjectRow]) -> Feedback:
    saved: list[Object] = []
    others: dict[str, list[Object]] = {"predicted": [], "removed": []}
    for box, outline, quick, score, source in rows:
        thing = Object(tuple(box), outline, source, bool(quick), score)
        if source in others:
            others[source].append(replace(thing, source="predicted"))
        else:
            saved.append(thing)
    if mark and saved:
        mark = replace(mark, objects=tuple(saved))
    return Feedback(mark, tuple(others["removed"]), tuple(others["predicted"]))
