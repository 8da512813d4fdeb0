"""The files that could not be added, and warnings about photos that were, for the app to show."""

from collections.abc import Iterable
from typing import NamedTuple

from lcbir._storage.database import Database


class FileProblem(NamedTuple):
    """What is wrong with a file. Its `source` is the folder, zip or upload that it came from."""

    label: str
    source: str
    reason: str


class SkippedFileTable:
    """Problems with files, each kept until the file is tried again or the user clears it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read_by_source(self, *, warnings: bool = False) -> dict[str, list[tuple[str, str]]]:
        """Return each source's skipped files, or else its `warnings`, as labels and reasons."""
        rows = self._database.fetch_rows(
            "SELECT source, label, reason FROM skipped_files WHERE warning = ?", [warnings]
        )
        by_source: dict[str, list[tuple[str, str]]] = {}
        for source, label, reason in rows:
            by_source.setdefault(source, []).append((label, reason))
        return by_source

    def add(self, problems: Iterable[FileProblem], *, warnings: bool = False) -> None:
        """Store why files were skipped, or else `warnings` about them."""
        with self._database.transaction():
            for problem in problems:
                self._database.execute(
                    "INSERT OR REPLACE INTO skipped_files (label, source, reason, warning) "
                    "VALUES (?, ?, ?, ?)",
                    [*problem, warnings],
                )

    def forget(self, labels: Iterable[str]) -> None:
        """Forget that these files, and any in these folders, were skipped. Warnings stay."""
        with self._database.transaction():
            for label in labels:
                # "0" is the character after "/", so the range is all that is in the folder.
                self._database.execute(
                    "DELETE FROM skipped_files "
                    "WHERE (label = ? OR (label > ? AND label < ?)) AND NOT warning",
                    [label, f"{label}/", f"{label}0"],
                )

    def clear(self, source: str, warnings: bool = False) -> None:
        """Forget one source's skipped files, or else its `warnings`."""
        self._database.execute(
            "DELETE FROM skipped_files WHERE source = ? AND warning = ?", [source, warnings]
        )
