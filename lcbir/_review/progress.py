"""How far a review has come: what its pages have yielded, and what an audit says is left.

An audit sample is drawn at random from the unmarked photos. Once all of it is marked, it bounds the
number of relevant photos among the rest.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lcbir._core.filters import NO_FILTER, Filter
from lcbir._core.types import Photo
from lcbir._review.screen import BrowserModel
from lcbir._storage.searches.saved_search import SavedSearch
from lcbir._storage.store import Store

# The bound may fail for this share of samples.
SIGNIFICANCE = 0.05


def bound_missed(population: int, sample: int, found: int) -> int:
    """Return an upper bound, at 95%, on the relevant photos that a random sample did not draw.

    It is the most for which so few finds would still have a chance above 5%, by the hypergeometric
    distribution.

    >>> bound_missed(1000, 100, 0), bound_missed(100, 100, 7)
    (28, 0)
    """
    from scipy.stats import hypergeom

    def is_too_many(missed: int) -> bool:
        return bool(hypergeom.cdf(found, population, missed + found, sample) <= SIGNIFICANCE)

    if sample == population:
        return 0
    return bisect_left(range(population - sample + 1), True, key=is_too_many) - 1


@dataclass(frozen=True)
class AuditSample:
    """A random sample of the unmarked photos, and how it has been marked so far.

    Attributes
    ----------
    photos : list of Photo
        The sample.
    population : int
        How many unmarked photos it was drawn from.
    scope : str
        The filter that those passed, in words, or "" if there was none.
    marked, relevant : int
        How many of the sample are marked, and how many of those as relevant.
    """

    photos: list[Photo]
    population: int
    scope: str
    marked: int
    relevant: int

    @property
    def bound(self) -> int | None:
        """The most relevant photos that may be left outside the sample.

        It is None until all of the sample is marked, as stopping at will would void the bound.
        """
        if self.marked < len(self.photos):
            return None
        return bound_missed(self.population, self.marked, self.relevant)


class PageYield(BrowserModel):
    """How many tiles of a page were marked or passed, and how many photos were found relevant."""

    reviewed: int
    finds: int


class AuditSummary(BrowserModel):
    """An `AuditSample` for the browser, with its `size` in place of its photos."""

    size: int
    population: int
    scope: str
    marked: int
    relevant: int
    bound: int | None


class ProgressSummary(BrowserModel):
    """The pages that have been reviewed, in order, and the latest audit."""

    pages: list[PageYield]
    audit: AuditSummary | None


class ReviewProgress:
    """One search's history of reviewed pages, and its audit sample."""

    def __init__(self, store: Store, saved: SavedSearch) -> None:
        self._store = store
        self._saved = saved

    def record_page(self, tiles: Sequence[Sequence[Photo]]) -> int:
        """Note that a page is on show, and return its number for `record_turn`."""
        with self._store.transaction():
            self._saved.read_name()  # raises if the search has been deleted
            return self._saved.history.record_page(
                [[photo.number for photo in tile] for tile in tiles]
            )

    def record_turn(self, page: int) -> None:
        """Note that the user has gone on from a page, so all its tiles count as reviewed."""
        self._saved.history.record_page_turn(page)

    def summarize(self) -> ProgressSummary:
        """Return what each page has yielded, and how the latest audit stands."""
        pages = [
            PageYield(reviewed=reviewed, finds=finds)
            for reviewed, finds in self._saved.history.count_by_page()
        ]
        audit = self.read_audit()
        if audit is None:
            return ProgressSummary(pages=pages, audit=None)
        summary = AuditSummary(
            size=len(audit.photos),
            population=audit.population,
            scope=audit.scope,
            marked=audit.marked,
            relevant=audit.relevant,
            bound=audit.bound,
        )
        return ProgressSummary(pages=pages, audit=summary)

    def find_unmarked(self, where: Filter = NO_FILTER) -> np.ndarray:
        """Return the numbers of the unmarked images that pass a filter, ascending."""
        return np.setdiff1d(self._store.find_images(where), list(self._saved.read_marks()))

    def start_audit(
        self, size: int, where: Filter = NO_FILTER, seed: int | None = None
    ) -> AuditSample:
        """Draw a new sample, in which every unmarked photo is as likely as another."""
        unmarked = self.find_unmarked(where)
        rng = np.random.default_rng(seed)
        sample = rng.choice(unmarked, min(size, len(unmarked)), replace=False).tolist()
        self._saved.history.save_audit_sample(len(unmarked), sample, str(where))
        return self._make_audit(len(unmarked), sample, str(where))

    def resume_audit(self, size: int, where: Filter) -> AuditSample:
        """Return the latest audit, or start one if marks or photos have changed outside it.

        One that is half marked outlasts a change of the filter.
        """
        audit = self.read_audit()
        if audit is None:
            return self.start_audit(size, where)
        if audit.scope == str(where):
            still_holds = audit.population - audit.marked == len(self.find_unmarked(where))
        else:
            still_holds = 0 < audit.marked < len(audit.photos)
        return audit if still_holds else self.start_audit(size, where)

    def read_audit(self) -> AuditSample | None:
        """Return the latest audit, if there has been one."""
        stored = self._saved.history.read_audit_sample()
        return None if stored is None else self._make_audit(*stored)

    def _make_audit(self, population: int, sample: Sequence[int], scope: str) -> AuditSample:
        marks = self._saved.read_marks()
        photos = self._store.images.read_photos(sample)
        answers = [marks[photo.number].relevant for photo in photos if photo.number in marks]
        removed = len(sample) - len(photos)
        return AuditSample(photos, population - removed, scope, len(answers), sum(answers))
