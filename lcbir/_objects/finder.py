"""The objects that one search proposes in each photo."""

import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from cachetools import cachedmethod

from lcbir._core.filters import Filter
from lcbir._core.threads import single_threaded
from lcbir._core.types import NO_FEEDBACK, Box, Feedback, Mark, Object, Photo
from lcbir._objects.candidate_store import CandidateStore
from lcbir._objects.examples import find_nearest
from lcbir._objects.model import DEFAULT_THRESHOLD, ObjectModel
from lcbir._objects.networks import can_detect, can_outline, embed_subject
from lcbir._objects.outlines import outline_object
from lcbir._objects.priors import ScoredPhoto
from lcbir._objects.selection import (
    ScoredRows,
    TakenBoxes,
    score_boxes,
    select_objects,
    select_similar,
)
from lcbir._objects.training_photos import FOR_PROPOSALS, choose_training_photos
from lcbir._objects.windows import Point
from lcbir._ranking.parts.ranking import PartRanking
from lcbir._ranking.result import Ranking
from lcbir._storage.store import Store
from segmentation.models import Inference
from segmentation.outlines import rings_to_path, trace_contours

# A photo has objects only if its best box, even one that was removed, scores this much.
# Nearly all photos that show the thing reach it, and most of those that do not fall short.
MIN_BEST_SCORE = 0.5
# The same for a highlight's pieces, by the score of the photo's best region.
MIN_PIECE_SCORE = 0.3
# A proposed box is rounded to this many decimals, which is a pixel of a very large photo.
BOX_DECIMALS = 5


class Proposals(NamedTuple):
    """The objects that are proposed in a photo beside its saved ones, the best first.

    If none scores well enough, `objects` is empty and `best_guess` may hold the likeliest.
    """

    objects: list[Object]
    best_guess: list[Object]


class ObjectFinder:
    """Proposes objects by a ranking's words, marks and objects. Threads may share it.

    Two finders of the same saved state propose the same, so a page and an export agree.
    """

    def __init__(
        self, store: Store, inference: Inference, candidates: CandidateStore, ranking: Ranking
    ) -> None:
        self.ranking = ranking
        self._store = store
        self._inference = inference
        self._candidates = candidates
        self.user_threshold = ranking.query.settings.object_threshold
        self._models: dict[object, ObjectModel] = {}
        self._condition = threading.Condition()

    def with_threshold(self, threshold: float | None) -> Self:
        """Return a finder with another of the user's thresholds, which shares what was learned."""
        finder = copy(self)
        finder.user_threshold = threshold
        return finder

    def get_learned_threshold(self) -> float:
        """Return the lowest score of a proposed object, unless the user has set another."""
        wanted = [part for part in self.ranking.parts if not part.query_part.is_excluded]
        return self._get_model(wanted[0]).threshold if wanted else DEFAULT_THRESHOLD

    @single_threaded()  # or NumPy's idle threads spin on the cores that the networks need
    def propose(self, photo: Photo, *, quick: bool = False) -> Proposals:
        """Return a photo's proposals. If `quick`, or without the detector, they are its pieces."""
        feedback = _get_feedback(self.ranking, photo)
        if feedback.mark and (feedback.mark.complete or not feedback.mark.relevant):
            return Proposals([], [])
        saved = _list_saved(feedback)
        is_free = _make_taken(saved, feedback.removed).find_free(_stack_boxes(feedback.requested))
        requested = [thing for thing, free in zip(feedback.requested, is_free, strict=True) if free]
        if requested and not saved:  # they are another detector's, which need no second opinion
            lowest = self.user_threshold or 0
            detected = [self._adopt(photo, thing) for thing in requested]
            detected.sort(key=lambda thing: -(thing.score or 0))
            kept = [thing for thing in detected if (thing.score or 0) >= lowest]
            return Proposals(kept, [] if kept else detected[:1])
        if feedback.requested and not saved:
            return Proposals([], [])
        uses_pieces = quick or not can_detect(self._store, self._inference)
        propose = self._propose_pieces if uses_pieces else self._propose_boxes

        found: list[Object] = []
        likeliest: list[Object] = []
        for part in self.ranking.highlights.list_parts(photo.number):
            # Another part's object takes only its own box, as a cat may lie within a sofa's.
            own = [*_list_saved(_get_feedback(part, photo)), *requested]
            taken = _make_taken(own, [*feedback.removed, *saved, *found])
            objects, best_guess = propose(part, photo, taken)
            found += [replace(thing, part=part.query_part.text or None) for thing in objects]
            likeliest += [replace(thing, part=part.query_part.text or None) for thing in best_guess]
        found += [self._adopt(photo, thing) for thing in requested]
        found.sort(key=lambda thing: -(thing.score or 0))
        return Proposals(found, [] if found or saved or feedback.removed else likeliest)

    def filter_by_count(self, images: np.ndarray, where: Filter) -> np.ndarray:
        """Return those of some images that hold as many objects as a filter asks, ascending.

        Only the matches and the relevant photos hold any, and each of them at least one.
        """
        if not where.needs_counts:
            return images
        ranking, marks = self.ranking, self.ranking.query.marks
        relevant = np.intersect1d(images, [number for number in marks if marks[number].relevant])
        matches = ranking.find_matches(ranking.select_unmarked(images)).numbers
        passing = []
        for photo in self._store.images.read_photos(
            np.union1d(relevant, matches).astype(int).tolist()
        ):
            saved = _list_saved(_get_feedback(ranking, photo))
            proposed = self.propose(photo).objects if ranking.index.has([photo.number])[0] else []
            count = max(len(saved) + len(proposed), 1)
            if (where.min_count or 1) <= count <= (where.max_count or count):
                passing.append(photo.number)
        return np.array(passing, int)

    @single_threaded()
    def judge(self, photo: Photo, boxes: Sequence[Box]) -> tuple[list[float], list[Object]]:
        """Return how well each of some boxes holds the thing, and the photo's likeliest objects.

        Both go by what the other photos teach, and their scores are from 0 to 1.
        """
        supports, seen = np.zeros(len(boxes)), []
        for part in self.ranking.highlights.list_parts(photo.number):
            model = self._get_model(part)
            scored = model.score_priors(photo, Feedback(Mark(True, tuple(map(Object, boxes)))))
            logits = model.compute_held_out_logits(photo.number, scored)
            supports = np.maximum(supports, score_boxes(scored.candidates, logits, boxes))
            best = logits.argmax(axis=0, keepdims=True)
            selection = select_objects(scored.candidates, logits, best, logits.max())
            seen += [
                Object(_to_box(scored.candidates.boxes[row]), source="predicted", score=score)
                for row, score in zip(selection.rows, selection.scores.tolist(), strict=True)
            ]
        return supports.tolist(), sorted(seen, key=lambda thing: -(thing.score or 0))

    @single_threaded()
    def find_similar(self, photo: Photo, example: Object, shown: Sequence[Object]) -> list[Object]:
        """Return the objects in a photo that are like one of them, other than those `shown`."""
        feedback = _get_feedback(self.ranking, photo)
        with_example = replace(feedback, removed=(*feedback.removed, example))
        model = self._get_model(self.ranking.parts[0])  # likeness does not depend on the part
        scored = model.score_priors(photo, with_example)  # it now has that box too
        (row,) = find_nearest(scored, [example])
        taken = _make_taken([example, *shown], feedback.removed)
        return self._make_objects(photo, scored, select_similar(scored.candidates, row, taken))

    @single_threaded()
    def suggest_box(self, photo: Photo, point: Point) -> Box | None:
        """Return the best of a photo's candidates that holds a point, or None if none does."""
        best_logit, best_box = -np.inf, None
        for part in self.ranking.highlights.list_parts(photo.number):
            model = self._get_model(part)
            scored = model.score_priors(photo, _get_feedback(part, photo))
            boxes = scored.candidates.boxes
            holds_point = (boxes[:, :2] <= point).all(axis=1) & (boxes[:, 2:] >= point).all(axis=1)
            logits = np.where(holds_point, model.compute_logits(photo.number, scored), -np.inf)
            if logits.max() > best_logit:
                best_logit, best_box = logits.max(), _to_box(boxes[logits.argmax()])
        return best_box

    @cachedmethod(attrgetter("_models"), condition=attrgetter("_condition"))
    @single_threaded()
    def _get_model(self, part: PartRanking) -> ObjectModel:
        """Learn once. If that fails or is cancelled, the next thread to ask tries."""
        text = embed_subject(self._inference, part.meaning)
        feedback = choose_training_photos(part, FOR_PROPOSALS)
        method, highlights = part.query.settings.method, part.region_highlights
        return ObjectModel(self._store, self._candidates.get, feedback, method, highlights, text)

    def _propose_boxes(self, part: PartRanking, photo: Photo, taken: TakenBoxes) -> Proposals:
        model, feedback = self._get_model(part), _get_feedback(part, photo)
        scored = model.score_priors(photo, feedback)
        rows, scores = model.select(photo.number, scored, feedback, taken)
        threshold = self.user_threshold or model.threshold
        count = int(np.sum(scores >= threshold))
        if count and not len(taken.shown):
            removed_scores = (thing.score or 0 for thing in feedback.removed)
            # The slider moves this limit along with the threshold.
            if max([scores[0], *removed_scores]) < MIN_BEST_SCORE + threshold - model.threshold:
                count = 0
        kept = ScoredRows(rows[: count or 1], scores[: count or 1])
        objects = self._make_objects(photo, scored, kept)
        return Proposals(objects[:count], objects[:1])

    def _propose_pieces(self, part: PartRanking, photo: Photo, taken: TakenBoxes) -> Proposals:
        """Propose the connected pieces of a photo's highlight: all of them, if the best is good."""
        heatmap, pieces = part.highlights.compute_heatmap(photo.number)
        region_scores = part.region_highlights.score_regions(photo.number)
        best_score = 1.0 if region_scores is None else float(region_scores.max().clip(0, 1))
        objects = [
            Object(
                box,
                rings_to_path(trace_contours(pieces[box] - 0.5)),
                "predicted",
                quick=True,
                score=best_score * max(0.0, float(heatmap[pieces[box]].max())),
                _mask_shape=heatmap.shape,
            )
            for box, is_free in zip(pieces, taken.find_free(np.array(list(pieces))), strict=True)
            if is_free
        ]
        if threshold := self.user_threshold:
            return Proposals([each for each in objects if (each.score or 0) >= threshold], objects)
        return Proposals(list(objects) if best_score >= MIN_PIECE_SCORE else [], objects)

    def _make_objects(
        self, photo: Photo, scored: ScoredPhoto, selection: ScoredRows
    ) -> list[Object]:
        boxes = scored.candidates.boxes[selection.rows]
        return [
            self._make_object(photo, _to_box(box), score)
            for box, score in zip(boxes, selection.scores.tolist(), strict=True)
        ]

    def _adopt(self, photo: Photo, thing: Object) -> Object:
        """Return a stored proposal, which can be outlined if it is a bare box."""
        return thing if thing.outline else self._make_object(photo, thing.box, thing.score)

    def _make_object(self, photo: Photo, box: Box, score: float | None) -> Object:
        store, inference = self._store, self._inference
        shape = self.ranking.index.read_region_map(photo.number).labels.shape
        bare = Object(box, source="predicted", score=score, _mask_shape=shape)

        @cache
        def add_outline() -> Object:
            quick = not can_outline(store, inference)
            outline = outline_object(store, inference, photo, bare, quick=quick)
            return replace(bare, outline=outline, quick=quick)

        return replace(bare, _add_outline=add_outline)


def _get_feedback(ranking: Ranking | PartRanking, photo: Photo) -> Feedback:
    return ranking.query.feedback.get(photo.number, NO_FEEDBACK)


def _list_saved(feedback: Feedback) -> Sequence[Object]:
    return feedback.mark.objects if feedback.mark else ()


def _to_box(row: np.ndarray) -> Box:
    x0, y0, x1, y1 = row.round(BOX_DECIMALS).tolist()
    return x0, y0, x1, y1


def _stack_boxes(objects: Sequence[Object]) -> np.ndarray:
    return np.reshape([thing.box for thing in objects], (-1, 4))


def _make_taken(shown: Sequence[Object], removed: Sequence[Object]) -> TakenBoxes:
    return TakenBoxes(_stack_boxes(shown), _stack_boxes(removed))
