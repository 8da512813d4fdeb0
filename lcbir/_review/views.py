"""The grid's views. Each orders its photos once, so that marking moves none to another page."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lcbir._api.notices import list_notices
from lcbir._core.filters import Filter
from lcbir._core.types import Photo
from lcbir._ranking.methods import METHODS
from lcbir._ranking.result import Ranking
from lcbir._review.matches import summarize_matches
from lcbir._review.paging import Paginator, paginate_marked, paginate_overview, paginate_ranking
from lcbir._review.progress import bound_missed
from lcbir._review.screen import AuditOption, GridPage, GridSection, Tile, ViewName
from lcbir._review.search import AppSearch
from lcbir._review.tiles import make_scored_tiles, make_unscored_tiles, outline_highlights

# The number of tiles on a page.
PAGE_SIZE = 36
# The sizes of audit sample on offer, in whole pages. An audit starts with the first.
AUDIT_SIZES = 2 * PAGE_SIZE, 5 * PAGE_SIZE, 15 * PAGE_SIZE


@dataclass(frozen=True)
class ViewContext:
    """What a view is made from. `ranking` is None if the search cannot rank yet."""

    search: AppSearch
    ranking: Ranking | None
    where: Filter
    by_date: bool
    shuffle_seed: int


class GridView(ABC):
    """One way of showing a search's photos. `compared` are the rankings that it makes itself."""

    def __init__(self, context: ViewContext) -> None:
        self._context = context
        self._store = context.search.backend.collection.store
        self.compared: list[Ranking] = []

    @abstractmethod
    def make_page(self, page: int) -> GridPage:
        """Return one page. The first is 0."""

    def record_turn(self) -> None:  # noqa: B027
        """Hear that the user has gone on from the latest page to the next."""


class BrowseView(GridView):
    """All photos, shuffled, for finding a first example."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        descriptor = context.search.backend.collection.indexes.list_descriptors()[0]
        self._paginator = paginate_overview(
            self._store, PAGE_SIZE, descriptor, context.where, context.shuffle_seed
        )

    def make_page(self, page: int) -> GridPage:
        return _make_page(make_unscored_tiles(self._paginator.lay_out(page)), self._paginator)


class ResultsView(GridView):
    """The unmarked photos, the best first, with the threshold among them."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        assert context.ranking
        self._ranking = context.ranking
        self._paginator = paginate_ranking(
            self._store, PAGE_SIZE, context.ranking, context.where, by_date=context.by_date
        )
        self._recorded_page = 0

    def make_page(self, page: int) -> GridPage:
        ranking, where = self._ranking, self._context.where
        bursts = self._paginator.lay_out(page)
        tiles = make_scored_tiles(bursts, ranking)
        self._recorded_page = self._context.search.progress.record_page(bursts)
        return GridPage(
            sections=[GridSection(tiles=tiles)],
            photo_count=self._paginator.photo_count,
            page_count=self._paginator.page_count,
            matches=summarize_matches(self._store, ranking, where, self._paginator, page, tiles),
            notices=list_notices(self._store, ranking, where),
        )

    def record_turn(self) -> None:
        self._context.search.progress.record_turn(self._recorded_page)


class CompareView(GridView):
    """The best photos of each learner, side by side on one page."""

    def make_page(self, page: int) -> GridPage:
        methods = [method for method in METHODS.values() if method.is_compared]
        self.compared = [self._context.search.backend.rank(method.name) for method in methods]
        sections = [self._make_section(ranking) for ranking in self.compared]
        return GridPage(sections=sections, photo_count=0, page_count=1)

    def _make_section(self, ranking: Ranking) -> GridSection:
        paginator = paginate_ranking(self._store, PAGE_SIZE // 2, ranking, self._context.where)
        tiles = make_scored_tiles(paginator.lay_out(0), ranking)
        method = ranking.query.method
        return GridSection(tiles=tiles, title=method.title, method=method.name, ranking=ranking.id)


class MarkedView(GridView):
    """The marked photos, the relevant ones first, by date or else the newest mark first."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        photos = context.search.list_marked(context.where)[::-1]
        if context.by_date:
            photos.sort(key=Photo.get_sort_date)
        marks = context.search.backend.saved.read_marks()
        self._paginator = paginate_marked(self._store, PAGE_SIZE, photos, marks)

    def make_page(self, page: int) -> GridPage:
        bursts = self._paginator.lay_out(page)
        outlines = {}
        if ranking := self._context.ranking:
            relevant = {number for number, mark in ranking.query.marks.items() if mark.relevant}
            on_top = [burst[0] for burst in bursts if burst[0].number in relevant]
            outlines = outline_highlights(ranking, on_top)
        return _make_page(make_unscored_tiles(bursts, outlines), self._paginator)


class AuditView(GridView):
    """The audit sample. Each photo stands alone and unscored, so that only the eye decides."""

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        audit = context.search.progress.resume_audit(AUDIT_SIZES[0], context.where)
        self._photos = audit.photos
        self._unmarked_count = audit.population - audit.marked

    def make_page(self, page: int) -> GridPage:
        alone = [[photo] for photo in self._photos[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]]
        self._context.search.progress.record_page(alone)
        sizes = sorted({min(size, self._unmarked_count) for size in AUDIT_SIZES} - {0})
        options = [
            AuditOption(size=size, best_bound=bound_missed(self._unmarked_count, size, 0))
            for size in sizes
        ]
        return GridPage(
            sections=[GridSection(tiles=make_unscored_tiles(alone))],
            photo_count=len(self._photos),
            page_count=max(1, math.ceil(len(self._photos) / PAGE_SIZE)),
            audit_options=options,
        )


VIEWS: Mapping[ViewName, Callable[[ViewContext], GridView]] = {
    "browse": BrowseView,
    "results": ResultsView,
    "marked": MarkedView,
    "compare": CompareView,
    "audit": AuditView,
}


def _make_page(tiles: list[Tile], paginator: Paginator) -> GridPage:
    return GridPage(
        sections=[GridSection(tiles=tiles)],
        photo_count=paginator.photo_count,
        page_count=paginator.page_count,
    )
