"""Counting a ranking's matches, and saying where its threshold falls on a page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcbir._core.filters import Filter
from lcbir._ranking.result import Ranking
from lcbir._ranking.threshold import SCORE_MARGIN
from lcbir._review.paging import Paginator
from lcbir._review.screen import MatchSummary, Tile
from lcbir._storage.store import Store

# With more unmarked images than this, the matches are estimated from an evenly spaced sample.
MAX_COUNTED_IMAGES = 4_000


class MatchCount(NamedTuple):
    """How many unmarked images match, and whether all were counted."""

    matches: int
    is_exact: bool


def summarize_matches(
    store: Store,
    ranking: Ranking,
    where: Filter,
    paginator: Paginator,
    page: int,
    tiles: Sequence[Tile],
) -> MatchSummary:
    """Return how the matches stand, for a page that has been laid out as `tiles`."""
    earlier = paginator.list_images_before(page)
    so_far = paginator.list_images_before(page + 1)
    count, is_exact = count_matches(store, ranking, where, so_far)
    ends_on_page = is_exact and len(earlier) <= count <= len(so_far)
    is_automatic = ranking.query.settings.threshold is None
    return MatchSummary(
        count=count,
        is_exact=is_exact,
        tiles_above=sum(tile.is_match for tile in tiles) if ends_on_page else None,
        user_threshold=None if is_automatic else ranking.threshold + SCORE_MARGIN,
        dropped=_count_dropped(store, ranking),
    )


def count_matches(
    store: Store, ranking: Ranking, where: Filter, first_images: Sequence[int]
) -> MatchCount:
    """Count the matches. If they end among the images of the first pages, no more are scored."""
    is_match = ranking.scorer.score(np.array(first_images, int)) >= ranking.threshold
    if not first_images or not is_match.all():
        return MatchCount(int(is_match.sum()), True)
    candidates = ranking.select_unmarked(store.find_images(where))
    sample = candidates[:: math.ceil(len(candidates) / MAX_COUNTED_IMAGES)]
    share = float(np.mean(ranking.scorer.score(sample) >= ranking.threshold))
    estimate = max(len(first_images), round(share * len(candidates)))
    return MatchCount(estimate, len(sample) == len(candidates))


def _count_dropped(store: Store, ranking: Ranking) -> int:
    """Return how many photos that the user had above the threshold now rank below it."""
    threshold = ranking.query.settings.threshold
    if threshold is None:
        return 0
    unmarked = ranking.select_unmarked(store.images.list_indexed())
    were_above = np.intersect1d(unmarked, np.array(threshold.above or [], int))
    return int(np.sum(ranking.scorer.score(were_above) < ranking.threshold))
