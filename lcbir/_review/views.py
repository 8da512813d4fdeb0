"""The board's views. Each lays out its photos once, and then gives its pages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lcbir import Collection, Hit, Search
from lcbir._api.results import Results
from lcbir._core.filters import Filter
from lcbir._core.types import Photo
from lcbir._ranking.methods import METHODS
from lcbir._review.progress import upper_bound_on_missed
from lcbir._review.tiles import hit_tile, outline, tile
from lcbir.ui.server import rankings

PAGE = 36
SAMPLES = 2 * PAGE, 5 * PAGE, 15 * PAGE
Screen = dict[str, Any]
Tiles = Sequence[Sequence[Photo]]


@dataclass(frozen=True)
class Asked:
    collection: Collection
    search: Search
    results: Results | None
    where: Filter
    order: str
    seed: int


class Shown(ABC):
    def __init__(self, asked: Asked) -> None:
        self._asked = asked
        self.compared: list[Results] = []

    @abstractmethod
    def screen(self, page: int) -> Screen:
        """Return at least the `sections`, the `total` of photos and the count of `pages`."""

    def turn(self) -> None:  # noqa: B027
        """Hear that the user has gone on to the next page."""


class Browsed(Shown):
    def __init__(self, asked: Asked) -> None:
        super().__init__(asked)
        self._paging = asked.collection.overview(PAGE, where=asked.where, seed=asked.seed)

    def screen(self, page: int) -> Screen:
        tiles = _stacked(self._paging.page(page), tile, tile)
        return _screen(tiles, self._paging.photos, self._paging.pages)


class Ranked(Shown):
    def __init__(self, asked: Asked) -> None:
        super().__init__(asked)
        assert asked.results
        self._results, self._noted = asked.results, 0
        self._paging = asked.results.paging(PAGE, asked.where, by_date=asked.order == "date")

    def screen(self, page: int) -> Screen:
        results, paging = self._results, self._paging
        tiles = _scored(results, photos := paging.page(page))
        self._noted = self._asked.search.tally.show(photos)
        before, through = paging.before(page), paging.before(page + 1)
        matches, exact = results.count_matches(through, self._asked.where)
        ends_here = exact and len(before) <= matches <= len(through)
        return _screen(tiles, paging.photos, paging.pages) | {
            "matches": matches,
            "exact": exact,
            "divider": sum(one["match"] for one in tiles) if ends_here else None,
            "notices": results.notices(self._asked.where),
            "sunk": results.sunk(),
            "placed": results.placed,
        }

    def turn(self) -> None:
        self._asked.search.tally.turn(self._noted)


class Compared(Shown):
    def screen(self, page: int) -> Screen:
        methods = [method for method in METHODS.values() if method.compared]
        self.compared = [self._asked.search.results(method=method.name) for method in methods]
        sections = [
            {
                "title": method.title,
                "ranking": rankings.key_of(one),
                "tiles": _scored(one, one.paging(PAGE // 2, self._asked.where).page(0)),
            }
            for method, one in zip(methods, self.compared, strict=True)
        ]
        return {"sections": sections, "total": 0, "pages": 1}


class Marked(Shown):
    def __init__(self, asked: Asked) -> None:
        super().__init__(asked)
        self._paging = asked.search.marked_pages(PAGE, asked.where, asked.order)

    def screen(self, page: int) -> Screen:
        photos, hits = self._paging.page(page), {}
        if results := self._asked.results:
            hits = _hits(results, [list({one[0] for one in photos} & set(results.relevant()))])

        def outlined(photo: Photo) -> Screen:
            return tile(photo) | {"outline": outline(hits[photo.id]) if photo.id in hits else None}

        return _screen(
            _stacked(photos, outlined, outlined), self._paging.photos, self._paging.pages
        )


class Checked(Shown):
    """Each photo stands alone and unscored, so that nothing but the eye decides."""

    def __init__(self, asked: Asked) -> None:
        super().__init__(asked)
        check = asked.search.tally.resume(SAMPLES[0], asked.where)
        self._sample, self._unmarked = check.sample, check.unmarked - check.marked

    def screen(self, page: int) -> Screen:
        photos = self._sample[page * PAGE : (page + 1) * PAGE]
        self._asked.search.tally.show([[photo] for photo in photos])
        tiles = list(map(tile, photos))
        sizes = sorted({min(size, self._unmarked) for size in SAMPLES} - {0})
        offers = [[size, upper_bound_on_missed(self._unmarked, size, 0)] for size in sizes]
        pages = max(1, -(-len(self._sample) // PAGE))
        return _screen(tiles, len(self._sample), pages) | {"offers": offers}


VIEWS: Mapping[str, Callable[[Asked], Shown]] = {
    "browse": Browsed,
    "results": Ranked,
    "marked": Marked,
    "compare": Compared,
    "check": Checked,
}


def _screen(tiles: list[Screen], total: int, pages: int) -> Screen:
    return {"sections": [{"tiles": tiles}], "total": total, "pages": pages}


def _hits(results: Results, tiles: Tiles) -> dict[str, Hit]:
    return {hit.id: hit for hit in results.hits(photo for one in tiles for photo in one)}


def _scored(results: Results, tiles: Tiles) -> list[Screen]:
    hits = _hits(results, tiles)
    return _stacked(
        tiles, lambda p: hit_tile(hits[p.id]), lambda p: hit_tile(hits[p.id], lit=False)
    )


def _stacked(
    tiles: Tiles, on_top: Callable[[Photo], Screen], beneath: Callable[[Photo], Screen]
) -> list[Screen]:
    return [on_top(top) | {"beneath": list(map(beneath, rest))} for top, *rest in tiles]
