"""Joining a ranking's frames into spans, and keeping one clip from taking up a whole page.

A *group* is what one hit or one tile holds: a photo, a burst or a span, with its best image first.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator

import numpy as np

from lcbir._core.ascending import select_among
from lcbir._core.timeline import Timeline
from lcbir._ranking.result import Ranking

Group = list[int]

# A frame whose score differs this much from that of the one on top goes into another group. That
# does not hold among a clip's matches, which make one span for as long as they last.
MAX_SCORE_SPREAD = 0.25
# While anything else of their kind is waiting, a page takes only this many spans of one clip.
MAX_SPANS_PER_CLIP = 4
# Each new request for a ranking's best images asks for this many times more.
DEPTH_GROWTH = 4


class SpanFinder:
    """Finds spans among some `images`, which are ascending.

    `score` gives any of them a score, and `is_match` tells which match. Without either, a span is
    all the consecutive frames.
    """

    def __init__(
        self,
        timeline: Timeline,
        images: np.ndarray,
        score: Callable[[np.ndarray], np.ndarray] = np.zeros_like,
        is_match: Callable[[np.ndarray], np.ndarray] = np.zeros_like,
    ) -> None:
        self._timeline = timeline
        self._images = images
        self._score = score
        self._is_match = is_match
        # For each frame of the clips that were met: its run of consecutive frames, and its place.
        self._places: dict[int, tuple[list[tuple[int, float, bool]], int]] = {}

    def find(self, leader: int, taken: Container[int]) -> Group:
        """Return the span round a frame, without any that is `taken`. A photo is by itself."""
        if self._timeline.get_clip(leader) is None:
            return [leader]
        if leader not in self._places:
            self._score_clip(leader)
        run, place = self._places[leader]
        _, top_score, is_match = run[place]
        span = [run[place]]
        for neighbours in (range(place - 1, -1, -1), range(place + 1, len(run))):
            for number, score, also_matches in map(run.__getitem__, neighbours):
                is_alike = is_match or abs(top_score - score) < MAX_SCORE_SPREAD
                if number in taken or also_matches != is_match or not is_alike:
                    break
                span.append((number, score, also_matches))
        return [number for number, _, _ in sorted(span, key=lambda frame: -frame[1])]

    def _score_clip(self, frame: int) -> None:
        frames = select_among(self._timeline.list_frames(frame), self._images)
        for numbers in map(np.array, self._timeline.group(frames.tolist())):
            columns = numbers, self._score(numbers), self._is_match(numbers).astype(bool)
            run = list(zip(*(column.tolist() for column in columns), strict=True))
            self._places |= {number: (run, place) for place, (number, _, _) in enumerate(run)}


def fill_page(
    groups: Iterator[Group], size: int, timeline: Timeline, is_match: Callable[[int], bool]
) -> tuple[list[Group], list[Group]]:
    """Take a page of groups, of which the matches come first, and return it with those passed over.

    Both keep their order. No match is passed over for something that is not one.
    """
    seen: list[Group] = []
    chosen: list[int] = []
    passed_over: list[int] = []
    spans_by_clip = Counter[int | None]()
    for position, group in enumerate(groups):
        seen.append(group)
        if passed_over and is_match(seen[passed_over[0]][0]) and not is_match(group[0]):
            chosen, passed_over = chosen + passed_over, []
        clip = timeline.get_clip(group[0])
        spans_by_clip[clip] += 1
        is_flood = clip is not None and spans_by_clip[clip] > MAX_SPANS_PER_CLIP
        (passed_over if is_flood else chosen).append(position)
        if len(chosen) >= size:
            break
    on_page = set((chosen + passed_over)[:size])
    others = [group for position, group in enumerate(seen) if position not in on_page]
    return [seen[position] for position in sorted(on_page)], others


def make_span_finder(timeline: Timeline, ranking: Ranking, candidates: np.ndarray) -> SpanFinder:
    """Return what finds spans by a ranking, among some images from its `select_unmarked`."""
    return SpanFinder(
        timeline,
        candidates,
        lambda numbers: ranking.score(numbers).scores,
        lambda numbers: ranking.is_match(ranking.score(numbers)),
    )


def find_best_groups(
    timeline: Timeline, ranking: Ranking, candidates: np.ndarray, limit: int | None
) -> list[Group]:
    """Return the best photos and spans among some images from `select_unmarked`, in order."""
    if not timeline:
        return [[number] for number in ranking.find_best(candidates, limit).numbers.tolist()]
    finder = make_span_finder(timeline, ranking, candidates)

    def generate_groups() -> Iterator[Group]:
        taken: set[int] = set()
        depth = limit or len(candidates)
        while len(taken) < len(candidates):
            for leader in ranking.find_best(candidates, depth).numbers.tolist():
                if leader not in taken:
                    taken.update(group := finder.find(leader, taken))
                    yield group
            depth *= DEPTH_GROWTH

    if not limit:
        return list(generate_groups()) if limit is None else []
    return fill_page(generate_groups(), limit, timeline, ranking.has_match)[0]
