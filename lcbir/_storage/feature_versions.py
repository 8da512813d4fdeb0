"""Feature versions: which extractor made the regions, and which descriptors they have.

A collection uses one feature version, the *current* one. While its features are extracted again, a
later one fills up beside that, and takes over when every image is in it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lcbir._storage.connections import Statement
from lcbir._storage.database import Database

# An old version's rows are deleted this many at a time, so that a mark can be saved in between.
DELETE_BATCH = 500
DROP_THRESHOLDS = "UPDATE searches SET settings = json_remove(settings, '$.threshold')"


@dataclass(frozen=True)
class FeatureVersion:
    """How every image's features were made. Two are equal if they make the same features.

    Attributes
    ----------
    extractor, version : str, int
        The name and the version of the extractor that segments an image into regions.
    descriptors : mapping
        The version of each descriptor, by its name.
    number : int
        Its number within its collection.
    """

    extractor: str
    version: int
    descriptors: Mapping[str, int]
    number: int = field(default=1, compare=False)


def make_insert_statements(version: FeatureVersion) -> list[Statement]:
    """Return the SQL that stores a feature version as the latest."""
    insert_version = "INSERT INTO feature_versions (extractor, version) VALUES (?, ?)"
    insert_descriptor = (
        "INSERT INTO descriptor_versions (feature_version, name, version) "
        "SELECT max(number), ?, ? FROM feature_versions"
    )
    return [
        Statement(insert_version, [version.extractor, version.version]),
        *(Statement(insert_descriptor, pair) for pair in version.descriptors.items()),
    ]


class FeatureVersionTable:
    """A collection's feature versions."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read_current(self) -> FeatureVersion:
        """Return the version that is in use."""
        return self._read("SELECT value FROM settings WHERE name = 'feature_version'")

    def read_latest(self) -> FeatureVersion:
        """Return the version that is being extracted, or else the current one."""
        return self._read("SELECT max(number) FROM feature_versions")

    def begin(self, wanted: FeatureVersion) -> FeatureVersion:
        """Return a version to fill beside the current one. An equal, unfinished one is resumed."""
        with self._database.transaction():
            latest = self.read_latest()
            if latest != wanted or latest.number == self.read_current().number:
                for statement in make_insert_statements(wanted):
                    self._database.execute(*statement)
            return self.read_latest()

    def switch(self, version: FeatureVersion) -> None:
        """Make a version current. Thresholds are scores, so other features make them void."""
        with self._database.transaction():
            if version != self.read_current():
                self._database.execute(DROP_THRESHOLDS)
            self._database.save_setting("feature_version", version.number)

    def add_descriptor(self, name: str, version: int, beside: str) -> None:
        """Ask for a descriptor in every version that has the one `beside`, even unfinished."""
        with self._database.transaction():
            added = self._database.execute(
                "INSERT OR IGNORE INTO descriptor_versions (feature_version, name, version) "
                "SELECT feature_version, ?, ? FROM descriptor_versions WHERE name = ?",
                [name, version, beside],
            )
            if added:
                self._database.start_generation()

    def drop_default_thresholds(self) -> None:
        """Forget the thresholds of the searches that match by the default descriptor."""
        self._database.execute(f"{DROP_THRESHOLDS} WHERE json_extract(settings, '$.match') IS NULL")

    def delete_unused(self) -> None:
        """Delete every version but the current one and the latest, with its features."""
        current = self.read_current().number
        unused = self._database.fetch_column(
            "SELECT number FROM feature_versions WHERE number != ? ORDER BY number DESC", [current]
        )
        if unused and unused[0] > current:
            del unused[0]  # it is unfinished, and may be resumed
        delete_batch = (
            "DELETE FROM regions WHERE rowid IN "
            "(SELECT rowid FROM regions WHERE feature_version = ? LIMIT ?)"
        )
        for number in unused:
            while self._database.execute(delete_batch, [number, DELETE_BATCH]):
                pass
            self._database.execute("DELETE FROM feature_versions WHERE number = ?", [number])

    def _read(self, select_number: str) -> FeatureVersion:
        rows = self._database.fetch_rows(
            "SELECT number, extractor, feature_versions.version, name, descriptor_versions.version "
            "FROM feature_versions JOIN descriptor_versions ON feature_version = number "
            f"WHERE number = ({select_number})"
        )
        number, extractor, version = rows[0][:3]
        return FeatureVersion(extractor, version, dict(row[3:] for row in rows), number)
