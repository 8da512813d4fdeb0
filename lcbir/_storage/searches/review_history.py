"""What the user has reviewed in one search: pages of results, and audit samples."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lcbir._storage.database import Database

# An image counts once, for the last page on which it was marked or passed unmarked. The parameters
# are the search, the page, the tile, whether the image was passed, and the image.
RECORD_IMAGE = """
    INSERT INTO shown (search, image, page, tile, paged_past)
    SELECT ?1, number, ?2, ?3, ?4 FROM images WHERE number = ?5 AND state = 'member'
    AND NOT (?4 AND EXISTS (SELECT 1 FROM marks WHERE search = ?1 AND image = number))
    ON CONFLICT (search, image) DO UPDATE
    SET page = ?2, tile = ?3, paged_past = paged_past OR ?4
"""
# A relevant span is one find, under its tile.
COUNT_BY_PAGE = """
    SELECT count(DISTINCT tile),
        count(DISTINCT CASE WHEN relevant THEN iif(clip IS NULL, image, tile) END)
    FROM shown LEFT JOIN marks USING (search, image) LEFT JOIN frames USING (image)
    WHERE search = ? AND (paged_past OR relevant IS NOT NULL) GROUP BY page ORDER BY page
"""


class AuditSample(NamedTuple):
    """Images that were drawn at random from the unmarked ones.

    Attributes
    ----------
    images : list of int
        The sample, in the order in which it was drawn.
    population_size : int
        How many images it was drawn from.
    population_runs : list of int
        Which those were: the first of each run of consecutive numbers, and the one after its last.
    scope : str
        The filter that they passed, in words, or "" if there was none.
    """

    images: list[int]
    population_size: int
    population_runs: list[int]
    scope: str

    @property
    def knows_population(self) -> bool:
        """Whether the runs are exact. Those of an upgraded sample may take in other images too."""
        return (
            sum(self.population_runs[1::2]) - sum(self.population_runs[::2]) == self.population_size
        )

    def could_draw(self, images: np.ndarray) -> np.ndarray:
        """Tell of each image whether it was in the population.

        >>> AuditSample([2], 3, [1, 3, 7, 8], "").could_draw(np.array([1, 2, 3, 7])).tolist()
        [True, True, False, True]
        """
        return np.asarray(np.searchsorted(self.population_runs, images, "right") % 2 == 1)


class ReviewHistory:
    """The review history of one search."""

    def __init__(self, database: Database, search: int) -> None:
        self._database = database
        self._search = search

    def record_marked(self, page: int | None, tile_of: Mapping[int, int]) -> int | None:
        """Note that some images were marked on a page, which thereby becomes the latest.

        `tile_of` maps each image to the one on top of its tile. A `page` is None until something
        is recorded for it, and afterwards the number that the last call returned.
        """
        return self._record(page, tile_of, is_passed=False)

    def record_paged_past(self, page: int | None, tile_of: Mapping[int, int]) -> int | None:
        """Note that the user went on from a page, past its unmarked images; see `record_marked`."""
        return self._record(page, tile_of, is_passed=True)

    def count_by_page(self) -> list[tuple[int, int]]:
        """Return, for each page, how many tiles were reviewed and how many photos were relevant."""
        return self._database.fetch_rows(COUNT_BY_PAGE, [self._search])

    def save_audit_sample(self, population: np.ndarray, images: Sequence[int], scope: str) -> None:
        """Save a sample in place of the last one of its scope. See `AuditSample`."""
        runs = np.setxor1d(population, population + 1, assume_unique=True).tolist()
        self._database.execute(
            "INSERT OR REPLACE INTO audit_samples VALUES (?, ?, ?, ?, ?)",
            [self._search, scope, json.dumps(images), len(population), json.dumps(runs)],
        )

    def read_audit_sample(self, scope: str) -> AuditSample | None:
        """Return the latest audit sample of a scope, or None if none was drawn."""
        rows = self._database.fetch_rows(
            "SELECT sample, population_size, population_runs FROM audit_samples "
            "WHERE search = ? AND scope = ?",
            [self._search, scope],
        )
        if not rows:
            return None
        images, size, runs = rows[0]
        return AuditSample(json.loads(images), size, json.loads(runs), scope)

    def _record(
        self, page: int | None, tile_of: Mapping[int, int], *, is_passed: bool
    ) -> int | None:
        if not tile_of:
            return page
        database, search = self._database, self._search
        with database.transaction():
            select_next_page = "SELECT coalesce(max(page), 0) + 1 FROM shown WHERE search = ?"
            latest = int(database.fetch_value(select_next_page, [search]))
            renumber = "UPDATE shown SET page = ? WHERE search = ? AND page = ?"
            database.execute(renumber, [latest, search, page])
            for image, tile in tile_of.items():
                database.execute(RECORD_IMAGE, [search, latest, tile, is_passed, image])
        return latest
