"""How plainly a photo shows some words, on a scale that means the same in any collection."""

from functools import cached_property

import numpy as np

from lcbir._index.index import Index

# From these a photo may show the thing, is a match, is fed back, and scores 1.
FAINT, MATCH, PLAIN, CLEAR = 0.08, 0.12, 0.13, 0.2
# The cosine of a name with a region that has nothing to do with it is at most about this.
UNLIKE = -0.03
# The limit spares a thing that fills most photos.
MOST_VAGUENESS = 0.06


class TextScore:
    """A photo's best region's cosine with the text. `usual` are a few ordinary photos.

    It reads the words as they are stored, which is slow for many photos. But the prepared regions
    would understate a thing that the collection's sample lacks.
    """

    def __init__(self, index: Index, text: np.ndarray, usual: np.ndarray) -> None:
        self._index, self._text, self._usual = index, text, usual

    def of(self, numbers: np.ndarray) -> np.ndarray:
        return np.array([cosines.max() - self._vagueness for cosines in self._cosines(numbers)])

    @cached_property
    def _vagueness(self) -> float:
        """Nonsense is a little like everything, where a name is unlike a part of most photos."""
        least = [cosines.min() for cosines in self._cosines(self._usual)]
        return float(np.clip(np.median(least) - UNLIKE, 0, MOST_VAGUENESS))

    def _cosines(self, numbers: np.ndarray) -> list[np.ndarray]:
        stored = map(self._index.words, numbers.tolist())
        return [np.zeros(1) if regions is None else regions @ self._text for regions in stored]
