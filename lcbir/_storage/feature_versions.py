"""Editions: which extractor cut the regions, and which descriptors they are to have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lcbir._storage.database import Database

DROP_CUTS = "UPDATE searches SET settings = json_remove(settings, '$.threshold')"


@dataclass(frozen=True)
class FeatureVersion:
    """`descriptors` maps each descriptor's name to its version. Editions made alike are equal."""

    extractor: str
    version: int
    descriptors: Mapping[str, int]
    number: int = field(default=1, compare=False)


def statements(edition: FeatureVersion) -> list[tuple[str, Sequence[Any]]]:
    """Return the SQL that stores an edition, as the latest."""
    layer = "INSERT INTO layers SELECT max(number), ?, ? FROM editions"
    first = "INSERT INTO editions VALUES (NULL, ?, ?)", [edition.extractor, edition.version]
    return [first, *((layer, pair) for pair in edition.descriptors.items())]


class FeatureVersionTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def current(self) -> FeatureVersion:
        return self._read("SELECT value FROM settings WHERE name = 'edition'")

    def latest(self) -> FeatureVersion:
        """Return the edition that is being made, or else the current one."""
        return self._read("SELECT max(number) FROM editions")

    def begin(self, wanted: FeatureVersion) -> FeatureVersion:
        """Return the edition to be made beside the current one: the unfinished one, if alike."""
        with self._database.transaction():
            latest = self.latest()
            if latest != wanted or latest.number == self.current().number:
                for statement in statements(wanted):
                    self._database.change(*statement)
            return self.latest()

    def add_layer(self, name: str, version: int, beside: str) -> None:
        """Ask for a descriptor in every edition that has another, one being made too."""
        sql = "INSERT OR IGNORE INTO layers SELECT edition, ?, ? FROM layers WHERE name = ?"
        with self._database.transaction():
            if self._database.change(sql, [name, version, beside]):
                self._database.new_generation()

    def drop_default_cuts(self) -> None:
        """Forget the cuts of the searches that match in the default way, whose scores changed."""
        self._database.change(f"{DROP_CUTS} WHERE json_extract(settings, '$.match') IS NULL")

    def switch(self, edition: FeatureVersion) -> None:
        """Put an edition to use. A cut is a score, so it holds only for regions made alike."""
        with self._database.transaction():
            if edition != self.current():
                self._database.change(DROP_CUTS)
            self._database.set("edition", edition.number)

    def free(self) -> None:
        """Delete all but the current edition and the latest, in steps that marks can pass."""
        sql = "SELECT number FROM editions WHERE number != ? ORDER BY number DESC"
        current = self.current().number
        others = self._database.column(sql, [current])
        for number in others[1:] if others and others[0] > current else others:
            some = "SELECT rowid FROM regions WHERE edition = ? LIMIT 500"
            while self._database.change(f"DELETE FROM regions WHERE rowid IN ({some})", [number]):
                pass
            self._database.change("DELETE FROM editions WHERE number = ?", [number])

    def _read(self, which: str) -> FeatureVersion:
        rows = self._database.rows(
            "SELECT number, extractor, editions.version, name, layers.version "
            f"FROM editions JOIN layers ON edition = number WHERE number = ({which})"
        )
        number, extractor, version = rows[0][:3]
        return FeatureVersion(extractor, version, {row[3]: row[4] for row in rows}, number)
