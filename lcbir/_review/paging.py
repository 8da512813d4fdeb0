"""Pages of tiles, on which a burst is one tile."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Self

import numpy as np

from lcbir._core.types import Mark, Photo
from lcbir._index.duplicates.bursts import propose_burst_frames, split_into_bursts
from lcbir._storage.store import Store

# A frame that scores this much less than the one on top is another tile.
SPREAD = 0.25


class Paginator:
    """Each of the images `among` comes once, on the tile of the first frame of its burst.

    `first(count)` gives the first so many in order. `heights(numbers)` gives scores, which decide
    the order within a tile, and keep a burst's frames apart if they differ. `around(count)` gives
    the images among which the first so many find their bursts; by default that is all.
    """

    def __init__(
        self,
        store: Store,
        size: int,
        among: np.ndarray,
        first: Callable[[int], np.ndarray],
        heights: Callable[[np.ndarray], np.ndarray] = np.zeros_like,
        around: Callable[[int], np.ndarray] | None = None,
    ) -> None:
        self._store, self._size, self._among = store, size, among
        self._first, self._heights, self._around = first, heights, around or (lambda _: among)
        self._pages: list[list[list[int]]] = []
        self._placed: set[int] = set()
        self._bursts: dict[int, list[int]] = {}

    @classmethod
    def of_marks(
        cls, store: Store, size: int, photos: Sequence[Photo], marks: Mapping[int, Mark]
    ) -> Self:
        """Put the relevant ones first, and on tiles of their own."""
        numbers = np.array([photo.number for photo in photos], int)
        relevant = partial(np.isin, test_elements=[n for n, one in marks.items() if one.relevant])
        every = numbers[np.argsort(~relevant(numbers), kind="stable")]
        return cls(store, size, every, lambda count: every[:count], lambda some: 1 * relevant(some))

    @property
    def photos(self) -> int:
        return len(self._among)

    @property
    def pages(self) -> int:
        """Those that have not been laid out yet may turn out fewer."""
        return max(1, len(self._pages) - (len(self._placed) - self.photos) // self._size)

    def before(self, page: int) -> list[int]:
        """Return the images on the pages before one, as far as those have been laid out."""
        return [number for tiles in self._pages[:page] for tile in tiles for number in tile]

    def page(self, number: int) -> list[list[Photo]]:
        """Return each tile's photos, with the one on top first."""
        while len(self._pages) <= number and (tiles := self._next()):
            self._pages.append(tiles)
        tiles = self._pages[number] if number < len(self._pages) else []
        photos = {p.number: p for p in self._store.images.read_photos(n for t in tiles for n in t)}
        return list(filter(None, ([photos[n] for n in tile if n in photos] for tile in tiles)))

    def _next(self) -> list[list[int]]:
        tiles: list[list[int]] = []
        while len(tiles) < self._size and len(leaders := self._unplaced()):
            near = propose_burst_frames(
                self._store, leaders, self._around(len(self._placed) + self._size)
            )
            for leader, proposed in zip(leaders.tolist(), near, strict=True):
                if leader not in self._placed and len(tiles) < self._size:
                    tiles.append(self._tile(leader, proposed))
                    self._placed.update(tiles[-1])
        return tiles

    def _unplaced(self) -> np.ndarray:
        first = self._first(len(self._placed) + self._size)
        return np.asarray(first[~np.isin(first, list(self._placed))][: self._size])

    def _tile(self, leader: int, proposed: np.ndarray) -> list[int]:
        if leader not in self._bursts:
            free = np.array([n for n in proposed.tolist() if n not in self._bursts], int)
            for burst in split_into_bursts(self._store, leader, free):
                self._bursts |= dict.fromkeys(burst, burst)
        others = [n for n in self._bursts[leader] if n != leader and n not in self._placed]
        if not others:
            return [leader]
        top, *heights = self._heights(np.array([leader, *others])).tolist()
        near = sorted(
            (-h, n) for h, n in zip(heights, others, strict=True) if abs(top - h) < SPREAD
        )
        return [leader, *(number for _, number in near)]
