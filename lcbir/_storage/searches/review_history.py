"""What the user has looked at in one search: pages of results, and the audit sample."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from lcbir._storage.database import Database

# An image counts for the last page that showed it while it was unmarked.
RECORD_IMAGE = """
    INSERT INTO shown (search, image, page, tile, paged_past)
    SELECT ?, number, ?, ?, 0 FROM images WHERE number = ?
    AND NOT EXISTS (SELECT 1 FROM marks WHERE search = ? AND image = number)
    ON CONFLICT (search, image) DO UPDATE SET page = excluded.page, tile = excluded.tile
"""
COUNT_BY_PAGE = """
    SELECT count(DISTINCT tile), count(CASE WHEN relevant THEN 1 END)
    FROM shown LEFT JOIN marks USING (search, image)
    WHERE search = ? AND (paged_past OR relevant IS NOT NULL) GROUP BY page ORDER BY page
"""


class SavedAuditSample(NamedTuple):
    """Images that were drawn at random from so many `unmarked` ones, within a filter's `scope`."""

    unmarked: int
    images: list[int]
    scope: str


class ReviewHistory:
    """The review history of one search."""

    def __init__(self, database: Database, search: int) -> None:
        self._database = database
        self._search = search

    def record_page(self, tiles: Sequence[Sequence[int]]) -> int:
        """Put the unmarked images of these tiles on a new page, and return the page's number.

        A tile is one image, or the frames of a burst with the one on top first.
        """
        search = self._search
        with self._database.transaction():
            select_next_page = "SELECT coalesce(max(page), 0) + 1 FROM shown WHERE search = ?"
            page = int(self._database.fetch_value(select_next_page, [search]))
            for tile in tiles:
                for image in tile:
                    self._database.execute(RECORD_IMAGE, [search, page, tile[0], image, search])
        return page

    def record_page_turn(self, page: int) -> None:
        """Note that the user went on from a page, so that all its images count as reviewed."""
        self._database.execute(
            "UPDATE shown SET paged_past = 1 WHERE search = ? AND page = ?", [self._search, page]
        )

    def count_by_page(self) -> list[tuple[int, int]]:
        """Return, for each page, how many tiles were reviewed and how many photos were relevant."""
        return self._database.fetch_rows(COUNT_BY_PAGE, [self._search])

    def save_audit_sample(self, unmarked: int, images: Sequence[int], scope: str) -> None:
        """Save an audit sample in place of the last one. See `SavedAuditSample`."""
        self._database.execute(
            "INSERT OR REPLACE INTO audit_samples (search, unmarked, sample, scope) "
            "VALUES (?, ?, ?, ?)",
            [self._search, unmarked, json.dumps(images), scope],
        )

    def read_audit_sample(self) -> SavedAuditSample | None:
        """Return the latest audit sample, or None if none was drawn."""
        rows = self._database.fetch_rows(
            "SELECT unmarked, sample, scope FROM audit_samples WHERE search = ?", [self._search]
        )
        if not rows:
            return None
        unmarked, images, scope = rows[0]
        return SavedAuditSample(unmarked, json.loads(images), scope)
