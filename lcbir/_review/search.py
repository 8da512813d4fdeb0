"""A search as the app uses it."""

import re
from dataclasses import replace

from lcbir._api.search import Search
from lcbir._api.search_backend import SearchBackend
from lcbir._core.filters import Filter
from lcbir._core.types import Photo, Settings, Threshold
from lcbir._review.progress import ReviewProgress

# What the app calls a search that the user has not named.
DEFAULT_NAME = "Search {}"


class AppSearch(Search):
    """The documented `Search`, with what only the app asks of one.

    Attributes
    ----------
    backend : SearchBackend
        Its stored row, and its collection's back end.
    id : int
        Its number, which stays when it is renamed and is never given to another search.
    progress : ReviewProgress
        The pages that have been reviewed, and the audit sample.
    """

    def __init__(self, backend: SearchBackend) -> None:
        super().__init__(backend)
        self.backend = backend
        self.id = backend.saved.number
        self.progress = ReviewProgress(backend.collection.store, backend.saved)

    def is_blank(self) -> bool:
        """Tell whether it still has its default name, and neither words nor marks."""
        has_default_name = re.fullmatch(DEFAULT_NAME.format(r"\d+"), self.name) is not None
        return has_default_name and not (self.words or self.marks())

    def list_marked(self, where: Filter) -> list[Photo]:
        """Return the marked photos that pass a filter, the oldest mark first."""
        store = self.backend.collection.store
        numbers = list(self.backend.saved.read_marks())
        if where:  # without one, external examples count too
            passing = set(store.find_images(where).tolist())
            numbers = [number for number in numbers if number in passing]
        return store.images.read_photos(numbers)


def make_settings_signature(settings: Settings) -> str:
    """Return what a tab compares to learn that another has changed how its search ranks."""
    # The threshold's lists of images may be long, and change only along with its score.
    threshold = Threshold(settings.threshold.score) if settings.threshold else None
    return repr(replace(settings, threshold=threshold, object_threshold=None))
