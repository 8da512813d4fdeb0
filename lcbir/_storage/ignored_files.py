"""The files that gave no photo, so that a rescan need not read them again."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lcbir._storage.database import Database


class SkipReason(NamedTuple):
    """`kind` is the count of a report that it goes to; `detail` is a reason, or a removed id."""

    kind: str
    detail: str = ""


class IgnoredFileTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, tuple[str, SkipReason]]:
        """Map each path to its stamp and what was found."""
        rows = self._database.rows("SELECT path, stamp, kind, detail FROM passed")
        return {os.fsdecode(key): (stamp, SkipReason(*rest)) for key, stamp, *rest in rows}

    def change(self, found: Mapping[str, tuple[str, SkipReason]], gone: Iterable[str]) -> None:
        with self._database.transaction():
            for path in gone:
                self._database.change("DELETE FROM passed WHERE path = ?", [os.fsencode(path)])
            for path, (stamp, verdict) in found.items():
                row = [os.fsencode(path), stamp, *verdict]
                self._database.change("INSERT OR REPLACE INTO passed VALUES (?, ?, ?, ?)", row)
