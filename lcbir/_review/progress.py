"""How far a review has come: what its pages paid, and what a random sample says is left."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lcbir._core.filters import Filter
from lcbir._core.types import Photo
from lcbir._storage.searches import SavedSearch
from lcbir._storage.store import Store

# The bound may fail for this share of samples.
RISK = 0.05


def upper_bound_on_missed(population: int, sample: int, found: int) -> int:
    """Return an upper bound, at 95%, on the relevant photos that a random sample did not draw.

    It is the most for which so few finds would still have a chance above 5%, by the hypergeometric
    distribution.

    >>> upper_bound_on_missed(1000, 100, 0), upper_bound_on_missed(100, 100, 7)
    (28, 0)
    """
    from scipy.stats import hypergeom

    def too_many(left: int) -> bool:
        return bool(hypergeom.cdf(found, population, left + found, sample) <= RISK)

    if sample == population:
        return 0
    return bisect_left(range(population - sample + 1), True, key=too_many) - 1


@dataclass(frozen=True)
class AuditSample:
    """A `sample` of the photos that were `unmarked`, within a `scope`, when it was drawn."""

    unmarked: int
    sample: list[Photo]
    scope: str
    marked: int
    found: int

    @property
    def most_left(self) -> int | None:
        """None until all of the sample is marked, as stopping at will would void the bound."""
        finished = self.marked == len(self.sample)
        return upper_bound_on_missed(self.unmarked, self.marked, self.found) if finished else None


class ReviewProgress:
    def __init__(self, store: Store, saved: SavedSearch) -> None:
        self._store, self._saved = store, saved
        self.pages, self.turn = saved.history.count_by_page, saved.history.record_page_turn

    def show(self, tiles: Sequence[Sequence[Photo]]) -> int:
        """Note a page of results, and return the number by which to `turn` it."""
        with self._store.transaction():
            self._saved.read_name()  # raises if the search has been deleted
            return self._saved.history.record_page(
                [[photo.number for photo in tile] for tile in tiles]
            )

    def unmarked(self, where: Filter | None = None) -> np.ndarray:
        numbers = (
            self._store.files.find_images(where) if where else self._store.images.list_indexed()
        )
        return np.setdiff1d(numbers, list(self._saved.read_marks()))

    def draw(self, size: int, where: Filter | None = None, seed: int | None = None) -> None:
        """Start a check on a new sample, in which every unmarked photo is as likely as another."""
        among = self.unmarked(where)
        sample = np.random.default_rng(seed).choice(among, min(size, len(among)), replace=False)
        self._saved.history.save_audit_sample(len(among), sample.tolist(), str(where or ""))

    def resume(self, size: int, where: Filter) -> AuditSample:
        """Return the latest check, or a new one if marks or photos have changed outside it.

        One that is half marked outlasts a change of the filter.
        """
        check, unmarked = self.check(), len(self.unmarked(where))
        if check and check.scope != str(where) and 0 < check.marked < len(check.sample):
            return check
        if not check or (check.scope, check.unmarked - check.marked) != (str(where), unmarked):
            self.draw(size, where)
            check = self.check()
        assert check
        return check

    def check(self) -> AuditSample | None:
        if (kept := self._saved.history.read_audit_sample()) is None:
            return None
        (unmarked, drawn, scope), marks = kept, self._saved.read_marks()
        sample = self._store.images.read_photos(drawn)
        answers = [marks[photo.number].relevant for photo in sample if photo.number in marks]
        removed = len(drawn) - len(sample)
        return AuditSample(unmarked - removed, sample, scope, len(answers), sum(answers))
