"""Audit samples, which estimate how many relevant photos a review has missed.

An audit sample is drawn at random from the unmarked photos. Once all of it is marked, it bounds the
number of relevant photos among the rest.
"""

from bisect import bisect_left
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from lcbir._core.ascending import leave_out
from lcbir._core.filters import NO_FILTER, Filter
from lcbir._review.screen import PAGE_SIZE, BrowserModel
from lcbir._storage.searches.review_history import AuditSample
from lcbir._storage.searches.saved_search import SavedSearch
from lcbir._storage.store import Store

# The bound may fail for this share of samples.
SIGNIFICANCE = 0.05
# The sizes of sample on offer, in whole pages. An audit starts with the first.
AUDIT_SIZES = 2 * PAGE_SIZE, 5 * PAGE_SIZE, 15 * PAGE_SIZE


@lru_cache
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


class AuditCounts(BrowserModel):
    """How an audit stands. Its sample and its bound stay valid whatever is marked afterwards.

    Attributes
    ----------
    scope : str
        The filter that it was drawn under, in words, or "" if there was none.
    is_whole : bool
        Whether the sample took every photo that could be drawn.
    size, relevant, to_go : int
        How many photos the sample has, and how many of them are relevant and unmarked.
    covered : int
        How many unmarked photos lie outside the sample, but could have been drawn.
    uncovered : int
        How many could not, because they were marked at the time or came later.
    found_outside : int
        How many that could have been drawn, and were not, have since been marked relevant.
    bound : int or None
        The most relevant photos among the covered ones. It is None until all of the sample is
        marked, as stopping at will would void it, and if `found_outside` has proved it wrong.
    """

    scope: str
    is_whole: bool
    size: int
    relevant: int
    to_go: int
    covered: int
    uncovered: int
    found_outside: int
    bound: int | None


class Audits:
    """One search's audit samples. It keeps the latest for each filter."""

    def __init__(self, store: Store, saved: SavedSearch) -> None:
        self._store = store
        self._saved = saved

    def draw(self, size: int, images: np.ndarray, where: Filter, seed: int | None = None) -> None:
        """Draw a new sample, if any of the `images` that pass a filter is unmarked."""
        with self._store.transaction():
            self._saved.read_name()  # raises if the search has been deleted
            unmarked = leave_out(list(self._saved.read_marks()), images)
            if len(unmarked):
                rng = np.random.default_rng(seed)
                sample = rng.choice(unmarked, min(size, len(unmarked)), replace=False).tolist()
                self._saved.history.save_audit_sample(unmarked, sample, str(where))

    def has_sample(self, where: Filter) -> bool:
        """Tell whether a sample has been drawn under exactly this filter."""
        return self._saved.history.read_audit_sample(str(where)) is not None

    def find(self, where: Filter = NO_FILTER) -> AuditSample | None:
        """Return the sample that was drawn under a filter, or else the one from all photos."""
        history = self._saved.history
        return history.read_audit_sample(str(where)) or history.read_audit_sample("")


def count_audit(
    sample: AuditSample, unmarked: np.ndarray, marks: Mapping[int, bool]
) -> AuditCounts:
    """Count an audit, given the `unmarked` images in its scope and which marks are relevant."""
    answers = [marks[number] for number in sample.images if number in marks]
    others = leave_out(sample.images, unmarked)
    size = len(answers) + len(unmarked) - len(others)
    undrawn = sample.population_size - len(sample.images)
    covered = min(undrawn, int(sample.could_draw(others).sum()))
    finds = np.setdiff1d([number for number in marks if marks[number]], sample.images)
    found_outside = int(sample.could_draw(finds).sum()) if sample.knows_population else 0
    bound = None
    if size == len(answers):
        # Photos that were removed from the sample unmarked are left out of the population too.
        left = bound_missed(undrawn + size, size, sum(answers)) - found_outside
        if left >= 0 or not covered:
            bound = min(max(left, 0), covered)
    return AuditCounts(
        scope=sample.scope,
        is_whole=not undrawn,
        size=size,
        relevant=sum(answers),
        to_go=size - len(answers),
        covered=covered,
        uncovered=len(others) - covered,
        found_outside=found_outside,
        bound=bound,
    )
