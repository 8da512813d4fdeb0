"""Which of a ranking's photos are matches, and where its threshold falls on a page."""

import math
from typing import NamedTuple

import numpy as np

from lcbir._core.ascending import select_among
from lcbir._core.timeline import Timeline
from lcbir._ranking.result import Ranking
from lcbir._review.paging import Paginator
from lcbir._review.tiles import Bursts

# With more unmarked images than this, the matches are estimated from an evenly spaced sample.
MAX_COUNTED_IMAGES = 4_000


class RankedMatches(NamedTuple):
    """The matches among the photos that were unmarked when they were ranked.

    Attributes
    ----------
    images : ndarray
        The matches that are known, which include all that have been on show.
    estimated_others : int or None
        About how many more photos and spans there are, or None if all are known.
    dropped : ndarray
        The photos that the user had above the threshold, and that now rank below it.
    """

    images: np.ndarray
    estimated_others: int | None
    dropped: np.ndarray


def find_matches(ranking: Ranking, paginator: Paginator, timeline: Timeline) -> RankedMatches:
    """Find the matches. If they end on the pages that are laid out, no more photos are scored."""
    candidates = paginator.images
    threshold = ranking.query.settings.threshold
    were_above = select_among((threshold and threshold.above) or [], candidates)
    dropped = np.setdiff1d(were_above, ranking.select_matches(were_above))

    first = np.array([number for tile in paginator.list_tiles() for number in tile], int)
    known = ranking.select_matches(first)
    if len(known) < len(first) or not len(first):
        return RankedMatches(known, None, dropped)
    sample = take_sample(candidates)
    sampled = ranking.select_matches(sample)
    if len(sample) == len(candidates):
        return RankedMatches(sampled, None, dropped)
    # A span counts by its first frame.
    previous = timeline.find_previous(sampled)
    n_starts = len(sampled) - len(ranking.select_matches(select_among(previous, candidates)))
    estimate = round(n_starts / len(sample) * len(candidates))
    return RankedMatches(known, max(estimate - len(timeline.group(known.tolist())), 0), dropped)


def take_sample(images: np.ndarray) -> np.ndarray:
    """Return evenly spaced images that stand for them all, or all of them if they are few."""
    return images[:: math.ceil(len(images) / MAX_COUNTED_IMAGES) or 1]


def count_tiles_above(
    matches: RankedMatches, paginator: Paginator, page: int, bursts: Bursts
) -> int | None:
    """Return how many of a page's `bursts` lie above the threshold, or None if it is elsewhere."""
    earlier, so_far = (sum(map(len, paginator.list_tiles(count))) for count in (page, page + 1))
    if matches.estimated_others is not None or not earlier <= len(matches.images) <= so_far:
        return None
    return int(np.isin([burst[0].number for burst in bursts], matches.images).sum())
