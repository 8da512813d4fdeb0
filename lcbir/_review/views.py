"""The grid's views. Each orders its photos once, so that marking moves none to another page."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lcbir._api.notices import list_notices
from lcbir._core.ascending import select_among
from lcbir._core.filters import Filter
from lcbir._core.types import Photo
from lcbir._exchange.export import note_undated
from lcbir._ranking.methods import METHODS
from lcbir._ranking.result import Ranking
from lcbir._ranking.threshold import SCORE_MARGIN
from lcbir._review.date_order import MatchesByDate
from lcbir._review.matches import RankedMatches, count_tiles_above, find_matches
from lcbir._review.paging import Paginator, paginate_marked, paginate_overview, paginate_ranking
from lcbir._review.photo_lists import PhotoList
from lcbir._review.screen import PAGE_SIZE, GridPage, GridSection, ThresholdBar, Tile, ViewName
from lcbir._review.search import AppSearch
from lcbir._review.tiles import Bursts, make_scored_tiles, make_unscored_tiles, outline_highlights
from lcbir._storage.store import Store


@dataclass(frozen=True)
class ViewContext:
    """What a view is made from.

    `ranking` is None if the search cannot rank yet. `images` are those of the
    `collection_images` that pass the filter.
    """

    search: AppSearch
    ranking: Ranking | None
    where: Filter
    collection_images: np.ndarray
    images: np.ndarray
    by_date: bool
    shuffle_seed: int
    photo_list: PhotoList | None


class ViewPage(NamedTuple):
    """One page of a view: what is drawn, each tile's photos, and in Results the matches."""

    content: GridPage
    bursts: Bursts
    matches: RankedMatches | None = None


class GridView(ABC):
    """One way of showing a search's photos.

    `listed` are the images on all its pages, and `compared` the rankings that it makes itself.
    """

    def __init__(self, context: ViewContext) -> None:
        self.context = context
        self.listed = context.images
        self.compared: list[Ranking] = []
        self._store = context.search.backend.collection.store
        self._passing = context.collection_images, context.images

    def list_passing(self) -> np.ndarray:
        """Return the images that pass the filter now, though photos may have come or gone."""
        images = self._store.images.list_indexed()  # it is one array until the collection changes
        if images is not self._passing[0]:
            passing = self._store.find_images(self.context.where)
            if self.context.where.needs_counts:  # those stay as they were when it was ranked
                passing = select_among(self.context.images, passing)
            self._passing = images, passing
        return self._passing[1]

    def find_first_page(self) -> int:
        """Return the page that the view opens on."""
        return 0

    @abstractmethod
    def make_page(self, page: int) -> ViewPage:
        """Return one page. The first is 0."""


class BrowseView(GridView):
    """All photos, shuffled, for finding a first example."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        descriptor = context.search.backend.collection.indexes.list_descriptors()[0]
        self._paginator = paginate_overview(
            self._store, PAGE_SIZE, descriptor, context.images, context.shuffle_seed
        )

    def make_page(self, page: int) -> ViewPage:
        bursts = self._paginator.lay_out(page)
        tiles = make_unscored_tiles(bursts, self.context.ranking)
        content = GridPage(
            sections=[GridSection(tiles=tiles)],
            page_count=self._paginator.page_count,
            notices=note_undated(self._store, self.context.where),
        )
        return ViewPage(content, bursts)


class ResultsView(GridView):
    """The unmarked photos, the best first, with the threshold among them."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        assert context.ranking
        self._ranking = context.ranking
        find_leading = None
        if context.by_date:
            find_leading = MatchesByDate(self._store, context.ranking, context.images).find_first
        self.paginator: Paginator = paginate_ranking(
            self._store, PAGE_SIZE, context.ranking, context.images, find_leading
        )
        self.listed = self.paginator.images

    def make_page(self, page: int) -> ViewPage:
        ranking, paginator = self._ranking, self.paginator
        bursts = paginator.lay_out(page)
        matches = find_matches(ranking, paginator, self._store.clips.read_timeline())
        is_automatic = ranking.query.settings.threshold is None
        content = GridPage(
            sections=[GridSection(tiles=make_scored_tiles(bursts, ranking))],
            page_count=paginator.page_count,
            threshold=ThresholdBar(
                tiles_above=count_tiles_above(matches, paginator, page, bursts),
                user_score=None if is_automatic else ranking.threshold + SCORE_MARGIN,
            ),
            notices=list_notices(self._store, ranking, self.context.where),
        )
        return ViewPage(content, bursts, matches)


class CompareView(GridView):
    """The best photos of each learner, side by side on one page."""

    def make_page(self, page: int) -> ViewPage:
        context = self.context
        assert context.ranking
        methods = [method for method in METHODS.values() if method.is_compared]
        self.compared = [context.search.backend.rank(method.name) for method in methods]
        sections = []
        all_bursts: list[list[Photo]] = []
        for method, ranking in zip(methods, self.compared, strict=True):
            paginator = paginate_ranking(self._store, PAGE_SIZE // 2, ranking, context.images)
            bursts = paginator.lay_out(0)
            tiles = make_scored_tiles(bursts, ranking)
            sections.append(
                GridSection(tiles=tiles, title=method.title, method=method.name, ranking=ranking.id)
            )
            all_bursts += bursts
        notices = list_notices(self._store, context.ranking, context.where)
        return ViewPage(GridPage(sections=sections, page_count=1, notices=notices), all_bursts)


class MarkedView(GridView):
    """The marked photos, the relevant ones first, by date or else the newest mark first."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        photos = context.search.list_marked(context.images if context.where else None)[::-1]
        if context.by_date:
            photos.sort(key=Photo.get_sort_date)
        marks = context.search.backend.saved.read_marks()
        self._paginator = paginate_marked(self._store, PAGE_SIZE, photos, marks, context.ranking)
        self.listed = self._paginator.images

    def make_page(self, page: int) -> ViewPage:
        bursts = self._paginator.lay_out(page)
        outlines = {}
        if ranking := self.context.ranking:
            relevant = {number for number, mark in ranking.query.marks.items() if mark.relevant}
            on_top = [burst[0] for burst in bursts if burst[0].number in relevant]
            outlines = outline_highlights(ranking, on_top)
        tiles = make_unscored_tiles(bursts, outlines=outlines)
        return _make_page(bursts, tiles, self._paginator.page_count)


class AuditView(GridView):
    """The audit sample. Each photo stands alone and unscored, so that only the eye decides."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        sample = context.search.audits.find(context.where)
        drawn = sample.images if sample else []
        self.listed = select_among(drawn, context.images)

    def find_first_page(self) -> int:
        is_marked = np.isin(self.listed, list(self.context.search.backend.saved.read_marks()))
        return 0 if is_marked.all() else int(is_marked.argmin()) // PAGE_SIZE

    def make_page(self, page: int) -> ViewPage:
        alone, page_count = _lay_out_alone(self._store, self.listed, page)
        return _make_page(alone, make_unscored_tiles(alone, self.context.ranking), page_count)


class ListView(GridView):
    """The photos of a `PhotoList`, marked or not, each alone with its note."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        assert context.photo_list
        self._list = context.photo_list
        self.listed = select_among(list(self._list.notes), context.images)

    def make_page(self, page: int) -> ViewPage:
        alone, page_count = _lay_out_alone(self._store, self.listed, page)
        tiles = [
            tile.model_copy(
                update={
                    "note": self._list.notes[photo.number],
                    "doubted": self._list.doubted.get(photo.number),
                }
            )
            for (photo,), tile in zip(
                alone, make_unscored_tiles(alone, self.context.ranking), strict=True
            )
        ]
        return _make_page(alone, tiles, page_count)


VIEWS: Mapping[ViewName, Callable[[ViewContext], GridView]] = {
    "browse": BrowseView,
    "results": ResultsView,
    "marked": MarkedView,
    "compare": CompareView,
    "audit": AuditView,
    "list": ListView,
}


def _lay_out_alone(store: Store, images: np.ndarray, page: int) -> tuple[Bursts, int]:
    """Return a page on which each photo has a tile to itself, and the number of pages."""
    photos = store.images.read_photos(images[page * PAGE_SIZE : (page + 1) * PAGE_SIZE].tolist())
    return [[photo] for photo in photos], max(1, math.ceil(len(images) / PAGE_SIZE))


def _make_page(bursts: Bursts, tiles: list[Tile], page_count: int) -> ViewPage:
    return ViewPage(GridPage(sections=[GridSection(tiles=tiles)], page_count=page_count), bursts)
