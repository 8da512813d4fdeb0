"""The files that gave no photo, so that a rescan need not read them again."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from lcbir._storage.database import Database


class SkipKind(Enum):
    """The ways in which a file gives no photo. The values are what is stored."""

    FAILED = "skipped"
    VIDEO = "unsupported"
    SIDECAR = "sidecars"
    NOT_AN_IMAGE = "ignored"
    REMOVED = "removed"
    PAIRED = "paired"
    LIVE_PHOTO = "live photo"


@dataclass(frozen=True)
class SkipReason:
    """Why a file gave no photo.

    Attributes
    ----------
    kind : SkipKind
        Which count of the report the file goes to.
    detail : str
        For a file that failed, the explanation. For a removed photo, its id.
    is_transient : bool
        Whether another try may succeed with the same file. Such a reason is never stored.
    """

    kind: SkipKind
    detail: str = ""
    is_transient: bool = False


class IgnoredFile(NamedTuple):
    """The reason that a file gave no photo, which holds while it has the same signature."""

    signature: str
    reason: SkipReason


class IgnoredFileTable:
    """The files that gave no photo when they were last read."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read_all(self) -> dict[str, IgnoredFile]:
        """Return every ignored file, by its path as text."""
        rows = self._database.fetch_rows("SELECT path, signature, kind, detail FROM ignored_files")
        return {
            os.fsdecode(path): IgnoredFile(signature, SkipReason(SkipKind(kind), detail))
            for path, signature, kind, detail in rows
        }

    def is_live_photo(self, path: Path) -> bool:
        """Tell whether a file was found to be the moving half of a Live Photo."""
        sql = "SELECT 1 FROM ignored_files WHERE path = ? AND kind = ?"
        return bool(self._database.fetch_value(sql, [os.fsencode(path), SkipKind.LIVE_PHOTO.value]))

    def update(self, forget: Iterable[str], add: Mapping[str, IgnoredFile]) -> None:
        """Forget some paths and then add others, in one transaction."""
        with self._database.transaction():
            for path in forget:
                self._database.execute(
                    "DELETE FROM ignored_files WHERE path = ?", [os.fsencode(path)]
                )
            for path, (signature, reason) in add.items():
                self._database.execute(
                    "INSERT OR REPLACE INTO ignored_files (path, signature, kind, detail) "
                    "VALUES (?, ?, ?, ?)",
                    [os.fsencode(path), signature, reason.kind.value, reason.detail],
                )
