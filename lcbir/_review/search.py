"""A search as the app uses it."""

import re

import numpy as np

from lcbir._api.search import Search
from lcbir._api.search_backend import SearchBackend
from lcbir._core.types import Photo
from lcbir._review.audit import Audits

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
    audits : Audits
        Its audit samples.
    """

    def __init__(self, backend: SearchBackend) -> None:
        super().__init__(backend)
        self.backend = backend
        self.id = backend.saved.number
        self.audits = Audits(backend.collection.store, backend.saved)

    def is_blank(self) -> bool:
        """Tell whether it still has its default name, and neither words nor marks."""
        has_default_name = re.fullmatch(DEFAULT_NAME.format(r"\d+"), self.name) is not None
        return has_default_name and not (self.words or self.marks())

    def list_marked(self, images: np.ndarray | None = None) -> list[Photo]:
        """Return the marked photos, or those among some images, the oldest mark first."""
        numbers = np.fromiter(self.backend.saved.read_marks(), int)
        if images is not None:
            numbers = numbers[np.isin(numbers, images)]
        return self.backend.collection.store.images.read_photos(numbers.tolist())
