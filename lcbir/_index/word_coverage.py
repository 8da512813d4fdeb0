"""How many of a collection's images have the words descriptor, which a search by words needs."""

from typing import NamedTuple

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import CONTENT, WORDS


class PendingImages(NamedTuple):
    """The images that lacked words in one generation of the database."""

    generation: str
    numbers: list[int]


class WordCoverage:
    """Tells whether a collection can have words, and how far their indexing has come."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._pending = PendingImages("", [])

    def is_possible(self) -> bool:
        """Tell whether the collection's features are of a kind that words can be added to."""
        return CONTENT.name in self._store.feature_versions.read_current().descriptors

    def has_started(self) -> bool:
        """Tell whether words were ever asked for."""
        return WORDS.name in self._store.feature_versions.read_current().descriptors

    def is_complete(self) -> bool:
        """Tell whether every image has words."""
        return self.has_started() and not self._list_pending()

    def count(self) -> int | None:
        """Return how many indexed images have words, or None if words were never asked for."""
        if not self.has_started():
            return None
        return int(np.sum(~np.isin(self._store.images.list_indexed(), self._list_pending())))

    def make_error(self) -> LcbirError:
        """Return the error that tells the user why words cannot be used, and how to get them."""
        if not self.is_possible():
            return LcbirError(
                "Words need deep or fine features: change this collection's with `lcbir redescribe "
                "--features deep`, which keeps its marks."
            )
        return LcbirError(
            "No photo of this collection has words yet: index them with `lcbir index --words`, "
            "with `index_words()`, or on the app's Search page."
        )

    def _list_pending(self) -> list[int]:
        generation = self._store.read_generation()
        if generation != self._pending.generation:
            feature_version = self._store.feature_versions.read_current()
            numbers = self._store.descriptors.list_pending(feature_version, WORDS.name)
            self._pending = PendingImages(generation, numbers)
        return self._pending.numbers
