"""Which images were used for validation, so that a later data set has the same split."""

from collections.abc import Mapping

from lcbir._storage.database import Database


class SplitTable:
    """The saved splits: one for each `share` of the photos that is used for validation."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, share: float) -> dict[int, bool]:
        """Return whether each image that has been in such a data set was for validation."""
        rows = self._database.fetch_rows(
            "SELECT image, is_validation FROM splits WHERE share = ?", [share]
        )
        return {number: bool(is_validation) for number, is_validation in rows}

    def list_images(self) -> list[int]:
        """Return the images that have been in any data set."""
        return self._database.fetch_column("SELECT DISTINCT image FROM splits")

    def save(self, share: float, split: Mapping[int, bool]) -> None:
        """Store whether each image is for validation, less any that have just been deleted."""
        with self._database.transaction():
            for number, is_validation in split.items():
                self._database.execute(
                    "INSERT OR REPLACE INTO splits (image, share, is_validation) "
                    "SELECT number, ?, ? FROM images WHERE number = ?",
                    [share, is_validation, number],
                )
