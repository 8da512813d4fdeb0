"""How far a collection has words."""

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import CONTENT, WORDS


class WordCoverage:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._pending: tuple[str, list[int]] = "", []

    def possible(self) -> bool:
        return CONTENT.name in self._store.feature_versions.current().descriptors

    def started(self) -> bool:
        return WORDS.name in self._store.feature_versions.current().descriptors

    def complete(self) -> bool:
        return self.started() and not self._lacking()

    def count(self) -> int | None:
        """Return how many members have words, or None if they were never asked for."""
        if not self.started():
            return None
        return int(np.sum(~np.isin(self._store.images.indexed(), self._lacking())))

    def error(self) -> LcbirError:
        """Return the error for words that cannot be used."""
        if not self.possible():
            return LcbirError(
                "Words need deep or fine features: change this collection's with `lcbir redescribe "
                "--features deep`, which keeps its marks."
            )
        return LcbirError(
            "No photo of this collection has words yet: index them with `lcbir index --words`, "
            "with `index_words()`, or on the app's Search page."
        )

    def _lacking(self) -> list[int]:
        if (generation := self._store.generation()) != self._pending[0]:
            edition = self._store.feature_versions.current()
            self._pending = generation, self._store.descriptors.pending(edition, WORDS.name)
        return self._pending[1]
