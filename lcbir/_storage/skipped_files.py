"""The files that could not be added, kept until they are tried again or the user has seen them."""

from collections.abc import Iterable

from lcbir._storage.database import Database


class SkippedFileTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def by_source(self, *, warnings: bool = False) -> dict[str, list[tuple[str, str]]]:
        """Map each source to its files' labels and reasons, or else to their `warnings`."""
        found: dict[str, list[tuple[str, str]]] = {}
        sql = "SELECT source, label, reason FROM skipped WHERE warning = ?"
        for source, *row in self._database.rows(sql, [warnings]):
            found.setdefault(source, []).append(tuple(row))
        return found

    def note(self, rows: Iterable[tuple[str, str, str]], tried: Iterable[str] = ()) -> None:
        """Keep (label, source, reason) rows, in place of those of the files and folders `tried`."""
        # "0" is the character after "/".
        under = "DELETE FROM skipped WHERE (label = ? OR (label > ? AND label < ?)) AND NOT warning"
        with self._database.transaction():
            for label in tried:
                self._database.change(under, [label, f"{label}/", f"{label}0"])
            for row in rows:
                self._database.change("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, 0)", row)

    def warn(self, rows: Iterable[tuple[str, str, str]]) -> None:
        for row in rows:
            self._database.change("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, 1)", row)

    def clear(self, source: str, warnings: bool = False) -> None:
        sql = "DELETE FROM skipped WHERE source = ? AND warning = ?"
        self._database.change(sql, [source, warnings])
