"""Which images were held out for validation, so that a later data set holds out the same."""

from collections.abc import Mapping

from lcbir._storage.database import Database


class SplitTable:
    """Each `share` that is held out has a split of its own."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, share: float) -> dict[int, bool]:
        rows = self._database.rows("SELECT image, held_out FROM sides WHERE share = ?", [share])
        return {number: bool(held) for number, held in rows}

    def save(self, share: float, held_out: Mapping[int, bool]) -> None:
        sql = "INSERT OR REPLACE INTO sides SELECT number, ?, ? FROM images WHERE number = ?"
        with self._database.transaction():
            for number, held in held_out.items():
                self._database.change(sql, [share, held, number])
