"""Putting a ranking's matches in order of date, without scoring a whole large collection."""

import numpy as np

from lcbir._core.types import Photo
from lcbir._ranking.result import Ranking
from lcbir._review.matches import take_sample
from lcbir._storage.store import Store

# Up to about this many matches are retrieved and then sorted.
MAX_SORTED_MATCHES = 2_000
# More are met by going through the photos from the oldest, this many at a time.
STEP_IMAGES = 2_000


class MatchesByDate:
    """The unmarked matches among some images, the oldest first."""

    def __init__(self, store: Store, ranking: Ranking, images: np.ndarray) -> None:
        self._ranking = ranking
        candidates = ranking.select_unmarked(images)
        sample = take_sample(candidates)
        share = len(ranking.select_matches(sample)) / max(len(sample), 1)
        self._found, self._unscored = np.empty(0, int), np.empty(0, int)
        if share * len(candidates) <= MAX_SORTED_MATCHES:
            matches = ranking.find_matches(ranking.shortlist_matches(candidates))
            photos = store.images.read_photos(matches.numbers.tolist())
            photos.sort(key=Photo.get_sort_date)
            self._found = np.array([photo.number for photo in photos], int)
        else:
            dated = store.images.list_by_date()
            self._unscored = dated[np.isin(dated, candidates)]

    def find_first(self, count: int) -> np.ndarray:
        """Return at least so many, or else all. Those with no date may be left out."""
        while len(self._found) < count and len(self._unscored):
            step, self._unscored = np.split(self._unscored, [STEP_IMAGES])
            self._found = np.append(self._found, self._ranking.select_matches(step))
        return self._found
