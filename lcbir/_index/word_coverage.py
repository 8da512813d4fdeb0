"""How many of a collection's images have the words descriptor, which a search by words needs."""

import numpy as np

from lcbir._core.ascending import select_among
from lcbir._core.errors import LcbirError
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import CONTENT, WORDS


class WordCoverage:
    """Tells whether a collection can have words, and how far their indexing has come."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def is_possible(self) -> bool:
        """Tell whether the collection's features are of a kind that words can be added to."""
        return CONTENT.name in self._store.feature_versions.read_current().descriptors

    def has_started(self) -> bool:
        """Tell whether words were ever asked for."""
        return WORDS.name in self._store.feature_versions.read_current().descriptors

    def is_complete(self) -> bool:
        """Tell whether every image has words."""
        return self.has_started() and not len(self._list_pending())

    def count(self) -> int | None:
        """Return how many indexed images have words, or None if words were never asked for."""
        if not self.has_started():
            return None
        images = self._store.images.list_indexed()
        return len(images) - len(select_among(self._list_pending(), images))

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

    def _list_pending(self) -> np.ndarray:
        def read() -> np.ndarray:
            feature_version = self._store.feature_versions.read_current()
            return np.array(self._store.descriptors.list_pending(feature_version, WORDS.name), int)

        return self._store.database.read_cached("without words", read)
