"""How plainly a photo shows some text, on a scale that means the same in any collection."""

from functools import cached_property

import numpy as np

from lcbir._index.index import Index

# From this text score on, a photo may show the thing.
FAINT = 0.08
# From this on, it is a match.
MATCH = 0.12
# From this on, it is fed back as if it were marked relevant.
PLAIN = 0.13
# This is calibrated to a score of 1.
CLEAR = 0.2
# The cosine of a name with a region that has nothing to do with it is at most about this.
UNRELATED_COSINE = -0.03
# The limit spares a thing that fills most photos.
MAX_VAGUENESS = 0.06


class TextScore:
    """The cosine of a photo's best region with a text, less what any photo has with it.

    It reads the text descriptors as they are stored, which is slow for many photos. But the
    projected regions would understate a thing that the collection's sample lacks.
    """

    def __init__(self, index: Index, text: np.ndarray, ordinary_images: np.ndarray) -> None:
        self._index = index
        self._text = text
        self._ordinary_images = ordinary_images

    def score(self, numbers: np.ndarray) -> np.ndarray:
        """Return each image's text score."""
        cosines = self._compute_cosines(numbers)
        return np.array([regions.max() - self._vagueness for regions in cosines])

    @cached_property
    def _vagueness(self) -> float:
        """Nonsense is a little like everything, where a name is unlike a part of most photos."""
        lowest = [regions.min() for regions in self._compute_cosines(self._ordinary_images)]
        return float(np.clip(np.median(lowest) - UNRELATED_COSINE, 0, MAX_VAGUENESS))

    def _compute_cosines(self, numbers: np.ndarray) -> list[np.ndarray]:
        stored = map(self._index.read_words, numbers.tolist())
        return [np.zeros(1) if regions is None else regions @ self._text for regions in stored]
