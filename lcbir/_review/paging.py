"""Laying photos out in pages of tiles. A burst of nearly identical photos is one, as is a span."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice

import numpy as np

from lcbir._core.ascending import select_among
from lcbir._core.types import Mark, Photo
from lcbir._index.duplicates.bursts import propose_burst_frames, split_into_bursts
from lcbir._ranking.result import Ranking
from lcbir._ranking.spans import MAX_SCORE_SPREAD, Group, SpanFinder, fill_page, make_span_finder
from lcbir._storage.store import Store
from segmentation.vectors import normalize

# A burst's frames score alike, so a large collection looks for them only this far down the ranking.
BURST_SEARCH_DEPTH = 200
# They are looked for among at most this many images.
MAX_COMPARED_IMAGES = 30_000
# Among more, only this many files before and after each tile's own are compared with it.
NEIGHBOURING_FILES = 100
# An overview starts with this many photos that are unlike each other, which is a page.
VARIED_IMAGES = 36
# Those are chosen among this many, so that a large collection is not read whole.
VARIED_POOL = 400


class Paginator:
    """Lays out pages as they are asked for. Each image comes once, on its burst's tile.

    Parameters
    ----------
    store : Store
        The collection's store.
    page_size : int
        The number of tiles on a page.
    images : ndarray
        The numbers of all the images to lay out, ascending.
    find_first : callable
        Given a count, returns the first so many images in order.
    score : callable, optional
        Given images, returns their scores. These order the frames within a tile, and keep a
        burst's frames apart if they differ.
    find_nearby : callable, optional
        Given a count, returns the images among which the first so many look for the rest of their
        bursts, ascending. By default that is all of them.
    spans : SpanFinder, optional
        What joins a clip's frames. By default it goes by `score`.
    is_match : callable, optional
        Tells whether an image is a match. If it is given, no clip floods a page: see `fill_page`.
    """

    def __init__(
        self,
        store: Store,
        page_size: int,
        images: np.ndarray,
        find_first: Callable[[int], np.ndarray],
        score: Callable[[np.ndarray], np.ndarray] = np.zeros_like,
        find_nearby: Callable[[int], np.ndarray] | None = None,
        spans: SpanFinder | None = None,
        is_match: Callable[[int], bool] | None = None,
    ) -> None:
        self._store = store
        self._timeline = store.clips.read_timeline()
        self._spans = spans or SpanFinder(self._timeline, images, score)
        self._is_match = is_match
        self._passed_over: list[Group] = []
        self._page_size = page_size
        self.images = images
        self._find_first = find_first
        self._score = score
        self._find_nearby = find_nearby or (lambda _: images)
        self._pages: list[list[list[int]]] = []
        self._placed: set[int] = set()
        self._burst_of: dict[int, list[int]] = {}

    @property
    def page_count(self) -> int:
        """The number of pages. It may fall as later pages are laid out, if they hold bursts."""
        remaining = len(self.images) - len(self._placed) + len(self._passed_over)
        return max(1, len(self._pages) + math.ceil(remaining / self._page_size))

    def list_tiles(self, page_count: int | None = None) -> list[list[int]]:
        """Return the images of each tile that has been laid out, on all pages or the first few."""
        return [tile for tiles in self._pages[:page_count] for tile in tiles]

    def lay_out(self, page: int) -> list[list[Photo]]:
        """Return the photos of each tile of a page, with the one on top first."""
        while len(self._pages) <= page and (tiles := self._lay_out_next()):
            self._pages.append(tiles)
        tiles = self._pages[page] if page < len(self._pages) else []
        numbers = (number for tile in tiles for number in tile)
        photos = {photo.number: photo for photo in self._store.images.read_photos(numbers)}
        # A photo may have been removed since its page was laid out.
        bursts = ([photos[number] for number in tile if number in photos] for tile in tiles)
        return [burst for burst in bursts if burst]

    def _lay_out_next(self) -> list[Group]:
        if self._is_match is None:
            return list(islice(self._generate_tiles(), self._page_size))
        earlier = iter(self._passed_over)
        tiles = chain(earlier, self._generate_tiles())
        page, passed_over = fill_page(tiles, self._page_size, self._timeline, self._is_match)
        self._passed_over = [*passed_over, *earlier]
        return page

    def _generate_tiles(self) -> Iterator[Group]:
        """Yield the tiles of the images that are on none yet, in order."""
        placed_before = len(self._placed)
        # Spans may use up many images for few tiles, so each batch is larger than the last.
        while len(leaders := self._find_unplaced(len(self._placed) - placed_before)):
            is_frame = self._timeline.has(leaders)
            nearby = self._find_nearby(len(self._placed) + len(leaders))
            if len(nearby) > MAX_COMPARED_IMAGES:
                neighbours = self._store.files.find_neighbours(
                    leaders[~is_frame], NEIGHBOURING_FILES
                )
                nearby = select_among(neighbours, nearby)
            nearby = self._timeline.select_photos(nearby)
            proposals = propose_burst_frames(self._store, leaders[~is_frame], nearby)
            for leader, is_span in zip(leaders.tolist(), is_frame.tolist(), strict=True):
                proposed = None if is_span else next(proposals)
                if leader not in self._placed:
                    if proposed is None:
                        tile = self._spans.find(leader, self._placed)
                    else:
                        tile = self._make_tile(leader, proposed)
                    self._placed.update(tile)
                    yield tile

    def _find_unplaced(self, extra: int) -> np.ndarray:
        """Return the next page's worth of images that are on no tile yet, and some `extra`."""
        count = self._page_size + (extra if self._timeline else 0)
        first = self._find_first(len(self._placed) + count)
        return np.asarray(first[~np.isin(first, list(self._placed))][:count])

    def _make_tile(self, leader: int, proposed: np.ndarray) -> list[int]:
        """Return an image, and the `proposed` frames that go beneath it, the best first."""
        if leader not in self._burst_of:
            free = [number for number in proposed.tolist() if number not in self._burst_of]
            for burst in split_into_bursts(self._store, leader, np.array(free, int)):
                self._burst_of |= dict.fromkeys(burst, burst)
        frames = [
            number
            for number in self._burst_of[leader]
            if number != leader and number not in self._placed
        ]
        if not frames:
            return [leader]
        top_score, *scores = self._score(np.array([leader, *frames])).tolist()
        beneath = sorted(
            (-score, number)
            for score, number in zip(scores, frames, strict=True)
            if abs(top_score - score) < MAX_SCORE_SPREAD
        )
        return [leader, *(number for _, number in beneath)]


def paginate_ranking(
    store: Store,
    page_size: int,
    ranking: Ranking,
    images: np.ndarray,
    find_leading: Callable[[int], np.ndarray] | None = None,
) -> Paginator:
    """Lay out those images that are unmarked, the best first.

    `find_leading` puts the matches in another order. Given a count, it returns at least so many of
    them, or else all that it has.
    """
    candidates = ranking.select_unmarked(images)
    carried = select_among(ranking.carried, candidates)

    def find_first(count: int) -> np.ndarray:
        leading = find_leading(count) if find_leading else np.empty(0, int)
        if len(leading) >= count:
            return leading[:count]
        best = ranking.find_best(candidates, count).numbers
        if len(carried):  # they come with the other matches, whatever they score
            best = np.union1d(best, carried)
            best = best[np.argsort(-score(best), kind="stable")][:count]
        return np.append(leading, best[~np.isin(best, leading)])

    def score(numbers: np.ndarray) -> np.ndarray:
        scored = ranking.score(numbers)
        return np.asarray(scored.scores + ranking.is_match(scored))  # so no tile straddles it

    def find_nearby(count: int) -> np.ndarray:
        return ranking.find_near_best(candidates, count + BURST_SEARCH_DEPTH)

    spans = make_span_finder(store.clips.read_timeline(), ranking, candidates)
    if find_leading:
        return Paginator(store, page_size, candidates, find_first, score, spans=spans)
    return Paginator(
        store, page_size, candidates, find_first, score, find_nearby, spans, ranking.has_match
    )


def paginate_marked(
    store: Store,
    page_size: int,
    photos: Sequence[Photo],
    marks: Mapping[int, Mark],
    ranking: Ranking | None,
) -> Paginator:
    """Lay out marked photos, the relevant ones first. No tile holds both kinds.

    A span has a frame with objects on top, or else the moment that a `ranking` has found.
    """
    relevant = [number for number, mark in marks.items() if mark.relevant]
    numbers = np.array([photo.number for photo in photos], int)
    order = numbers[np.argsort(~np.isin(numbers, relevant), kind="stable")]

    def is_relevant(frames: np.ndarray) -> np.ndarray:
        return np.isin(frames, relevant).astype(int)

    taught = ranking.query.training_marks if ranking else {}

    def rate_for_top(frames: np.ndarray) -> np.ndarray:
        """Order a span's frames, by steps that are too small to split it."""
        steps = [2 * bool(marks[n].objects) + bool(taught.get(n)) for n in frames.tolist()]
        return np.asarray(np.multiply(steps, MAX_SCORE_SPREAD / 10))

    images = np.sort(numbers)
    spans = SpanFinder(store.clips.read_timeline(), images, rate_for_top, is_relevant)
    return Paginator(
        store, page_size, images, lambda count: order[:count], is_relevant, spans=spans
    )


def paginate_overview(
    store: Store, page_size: int, descriptor: str, images: np.ndarray, seed: int
) -> Paginator:
    """Lay out some images shuffled, starting with some that differ by a `descriptor`."""
    order = _shuffle_varied_first(store, descriptor, images, seed)
    return Paginator(store, page_size, images, lambda count: order[:count])


def _shuffle_varied_first(
    store: Store, descriptor: str, images: np.ndarray, seed: int
) -> np.ndarray:
    from sklearn.cluster import kmeans_plusplus

    order = images[np.random.default_rng(seed).permutation(len(images))]
    version = store.feature_versions.read_current()
    pool = store.descriptors.read(version, descriptor, order[:VARIED_POOL].tolist())
    if len(pool) <= VARIED_IMAGES:
        return order
    vectors = normalize(np.array([image.whole for image in pool]))
    _, positions = kmeans_plusplus(vectors, VARIED_IMAGES, random_state=seed)
    start = order[:VARIED_POOL]
    is_varied = np.isin(start, [pool[position].number for position in positions])
    order[:VARIED_POOL] = np.append(start[is_varied], start[~is_varied])
    return order
