"""What the user has looked at in one search: pages of results, and a random sample."""

import json
from collections.abc import Sequence

from lcbir._storage.database import Database

PAGES = """
    SELECT count(DISTINCT tile), count(CASE WHEN relevant THEN 1 END)
    FROM shown LEFT JOIN marks USING (search, image)
    WHERE search = ? AND (passed OR relevant IS NOT NULL) GROUP BY page ORDER BY page
"""
SHOW = """
    INSERT INTO shown SELECT ?, number, ?, ?, 0 FROM images WHERE number = ?
    AND NOT EXISTS (SELECT 1 FROM marks WHERE search = ? AND image = number)
    ON CONFLICT (search, image) DO UPDATE SET page = excluded.page, tile = excluded.tile
"""


class ReviewHistory:
    def __init__(self, database: Database, search: int) -> None:
        self._database, self._search = database, search

    def show(self, tiles: Sequence[Sequence[int]]) -> int:
        """Put the unmarked images of these tiles on a new page, and return its number."""
        with self._database.transaction():
            sql = "SELECT coalesce(max(page), 0) + 1 FROM shown WHERE search = ?"
            page = int(self._database.value(sql, [self._search]))
            for tile in tiles:
                for image in tile:
                    self._database.change(SHOW, [self._search, page, tile[0], image, self._search])
        return page

    def turn(self, page: int) -> None:
        sql = "UPDATE shown SET passed = 1 WHERE search = ? AND page = ?"
        self._database.change(sql, [self._search, page])

    def pages(self) -> list[tuple[int, int]]:
        """Return how many tiles were marked or passed on each page, and how many photos found."""
        return self._database.rows(PAGES, [self._search])

    def keep_check(self, unmarked: int, sample: Sequence[int], scope: str) -> None:
        row = [self._search, unmarked, json.dumps(sample), scope]
        self._database.change("INSERT OR REPLACE INTO checks VALUES (?, ?, ?, ?)", row)

    def check(self) -> tuple[int, list[int], str] | None:
        sql = "SELECT unmarked, sample, scope FROM checks WHERE search = ?"
        rows = self._database.rows(sql, [self._search])
        return next(((count, json.loads(sample), scope) for count, sample, scope in rows), None)
