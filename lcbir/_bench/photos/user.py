"""A simulated user, who searches for one class and marks truthfully."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lcbir._api.hit import Hit
from lcbir._bench.photos.boxes import BoxCounts, count_boxes
from lcbir._bench.photos.index import PhotoIndex
from lcbir._bench.photos.tasks import RetrievalTask
from lcbir._core.types import Box, Mark, Object
from segmentation.outlines import mask_to_rings, rings_to_path

# For the "found" figure, the user marks this many pages of hits...
N_ROUNDS = 5
# ...each of this many photos.
PAGE_SIZE = 10
# The most highlights that are computed for a search's score, and again for its examples.
MAX_HIGHLIGHTS = 40
# Objects take a second a photo, so each search is judged on this many.
MAX_OBJECT_PHOTOS = 4
# A highlight is on target if at least this share of it lies within the true boxes...
MIN_SHARE_INSIDE = 0.5
# ...and it fills at least this share of one of them.
MIN_SHARE_FILLED = 0.1
# The points of the precision-recall curve.
RECALL_LEVELS = np.linspace(0, 1, 21)


class SearchStart(NamedTuple):
    """What the simulated user begins a search with."""

    name: str
    uses_words: bool
    uses_marks: bool


MARKS_ALONE = SearchStart("marks", uses_words=False, uses_marks=True)
WORDS_ALONE = SearchStart("words", uses_words=True, uses_marks=False)
WORDS_AND_MARKS = SearchStart("words and marks", uses_words=True, uses_marks=True)


class JudgedHighlight(NamedTuple):
    """A hit's highlight, to show as an example. `outline` is an SVG path."""

    photo_id: str
    is_right: bool
    lacks_boxes: bool  # then it is right only in that its photo is relevant
    outline: str
    caption: str


@dataclass(frozen=True)
class SearchScores:
    """The figures of one simulated search, as fractions. The package's docstring defines them."""

    average_precision: float
    average_precision_on_all: float | None  # for words alone
    precisions: list[float]  # at each of the `RECALL_LEVELS`
    first_page: float
    on_target: float | None  # if the labels have boxes
    box_counts: list[BoxCounts]  # if objects were asked for
    corrected_box_counts: list[BoxCounts]  # if so, and the search has marks
    found_by_round: list[float]
    marked_ids: list[str]
    examples: list[JudgedHighlight]
    seconds: float


class SimulatedUser:
    """Starts from a seeded draw of marks. The truth about other photos only scores the results."""

    def __init__(
        self,
        index: PhotoIndex,
        method: str,
        task: RetrievalTask,
        seed: Sequence[int],
        start: SearchStart = MARKS_ALONE,
    ) -> None:
        self._index = index
        self._method = method
        self._task = task
        self._start = start
        self._judged_ids = {*task.relevant, *task.irrelevant}
        rng = np.random.default_rng([*seed, *task.label.encode(errors="replace")])
        self._drawn_relevant = rng.choice(list(task.relevant), task.n_marks, replace=False).tolist()
        self._drawn_irrelevant = rng.choice(task.irrelevant, task.n_marks, replace=False).tolist()

    def get_first_marks(self, limit: int | None = None) -> dict[str, bool]:
        """Return the marks to start from, with at most `limit` of each kind; True is relevant."""
        if not self._start.uses_marks:
            return {}
        return self._mark([*self._drawn_relevant[:limit], *self._drawn_irrelevant[:limit]])

    def rank(
        self, marks: Mapping[str, bool], limit: int | None = None, *, draws_boxes: bool = False
    ) -> list[Hit]:
        """Return the best unmarked photos, skipping those that count neither way."""
        boxes = self._task.relevant if draws_boxes else {}
        drawn = {
            photo_id: Mark(is_relevant, objects, complete=bool(objects))
            for photo_id, is_relevant in marks.items()
            for objects in [tuple(map(Object, boxes.get(photo_id, ())))]
        }
        words = self._task.words if self._start.uses_words else None
        n_skipped = len(self._index) - len(self._judged_ids)
        hits = self._index.rank(self._method, drawn, words, limit + n_skipped if limit else None)
        return [hit for hit in hits if hit.id in self._judged_ids][:limit]

    def search(self, with_objects: bool = False) -> SearchScores:
        """Run the search, and return its figures."""
        started = time.perf_counter()
        marks = self.get_first_marks()
        all_hits = self.rank(marks)
        # The drawn photos never count, so that every start is scored on the same ones.
        drawn_ids = {*self._drawn_relevant, *self._drawn_irrelevant}
        hits = [hit for hit in all_hits if hit.id not in drawn_ids]
        precisions = self._compute_precisions(hits)
        recalls = np.arange(1, len(precisions) + 1) / len(precisions)
        on_all = None if marks else float(self._compute_precisions(all_hits).mean())
        return SearchScores(
            average_precision=float(precisions.mean()),
            average_precision_on_all=on_all,
            precisions=[float(precisions[recalls >= level].max()) for level in RECALL_LEVELS],
            first_page=self._score_first_page(hits),
            on_target=self._score_highlights(hits),
            box_counts=self._count_boxes(hits) if with_objects else [],
            corrected_box_counts=self._count_corrected_boxes() if with_objects and marks else [],
            found_by_round=self._review_pages(),
            marked_ids=sorted(marks),
            examples=self._pick_examples(hits),
            seconds=time.perf_counter() - started,
        )

    def _mark(self, photo_ids: Sequence[str]) -> dict[str, bool]:
        return {photo_id: photo_id in self._task.relevant for photo_id in photo_ids}

    def _compute_precisions(self, hits: Sequence[Hit]) -> np.ndarray:
        """Return the precision at the rank of each relevant hit."""
        is_relevant = np.array([hit.id in self._task.relevant for hit in hits])
        precisions = np.cumsum(is_relevant) / np.arange(1, len(hits) + 1)
        return np.asarray(precisions[is_relevant])

    def _score_first_page(self, hits: Sequence[Hit]) -> float:
        """Return the precision of the first page, cut short where fewer photos are relevant."""
        is_relevant = [hit.id in self._task.relevant for hit in hits]
        return float(np.mean(is_relevant[: min(PAGE_SIZE, sum(is_relevant))]))

    def _count_corrected_boxes(self) -> list[BoxCounts]:
        """Judge the same photos' objects, after drawing the true boxes in the relevant marks."""
        return self._count_boxes(self.rank(self.get_first_marks(), draws_boxes=True))

    def _score_highlights(self, hits: Sequence[Hit]) -> float | None:
        """Return the share of highlights that are on target, or None if no photo has a box."""
        true_boxes = self._task.relevant
        # In order of id, so that every method is judged on the same photos.
        boxed = sorted((hit for hit in hits if true_boxes.get(hit.id)), key=lambda hit: hit.id)
        judged = [is_on_target(hit.mask(), true_boxes[hit.id]) for hit in boxed[:MAX_HIGHLIGHTS]]
        return float(np.mean(judged)) if judged else None

    def _count_boxes(self, hits: Sequence[Hit]) -> list[BoxCounts]:
        """Judge the objects of a few relevant photos, which are the same for every method."""
        true_boxes = self._task.relevant
        boxed = sorted((hit for hit in hits if true_boxes.get(hit.id)), key=lambda hit: hit.id)
        return [
            count_boxes([thing.box for thing in hit.objects()], true_boxes[hit.id])
            for hit in boxed[:MAX_OBJECT_PHOTOS]
        ]

    def _review_pages(self) -> list[float]:
        """Mark page after page, and return the share of findable photos found after each."""
        marks = self.get_first_marks(limit=1)
        n_given = sum(marks.values())
        n_findable = min(N_ROUNDS * PAGE_SIZE, len(self._task.relevant) - n_given)
        shares = []
        for _ in range(N_ROUNDS):
            marks |= self._mark([hit.id for hit in self.rank(marks, PAGE_SIZE)])
            shares.append((sum(marks.values()) - n_given) / n_findable)
        return shares

    def _pick_examples(self, hits: Sequence[Hit]) -> list[JudgedHighlight]:
        """Return the best-ranked right highlight and the best-ranked wrong one, if they exist."""
        label = self._task.label
        examples: dict[bool, JudgedHighlight] = {}
        for rank, hit in enumerate(hits[:MAX_HIGHLIGHTS], 1):
            boxes = self._task.relevant.get(hit.id)
            if boxes is None:
                is_right = False
                subject = f"no {label}"
            else:
                is_right = not boxes or is_on_target(hit.mask(), boxes)
                subject = label if is_right else f"beside the {label}"
            if is_right not in examples:
                outline = rings_to_path(mask_to_rings(hit.mask()))
                caption = f"{subject}, at rank {rank}:"
                examples[is_right] = JudgedHighlight(
                    hit.id, is_right, boxes == [], outline, caption
                )
            if len(examples) == 2:
                break
        return list(examples.values())


def is_on_target(mask: np.ndarray, boxes: Sequence[Box]) -> bool:
    """Return whether a highlight lies at least half within the boxes, and fills a tenth of one.

    >>> mask = np.array([[True, False, False, False]])
    >>> is_on_target(mask, [(0, 0, 0.5, 1)]), is_on_target(mask, [(0.5, 0, 1, 1)])
    (True, False)
    """
    # Each pixel's centre, as fractions of the photo's height and width.
    y, x = (np.indices(mask.shape) + 0.5) / np.reshape(mask.shape, (2, 1, 1))
    in_box = np.array([(x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1) for x0, y0, x1, y1 in boxes])
    share_filled = (in_box & mask).sum(axis=(1, 2)) / in_box.sum(axis=(1, 2)).clip(1)
    if share_filled.max() < MIN_SHARE_FILLED:
        return False
    return bool(in_box[:, mask].any(axis=0).mean() >= MIN_SHARE_INSIDE)
