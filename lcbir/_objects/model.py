"""What one search has learned about objects. It depends only on the search's saved state."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Protocol

import numpy as np
from cachetools import cachedmethod
from scipy.special import expit, logit

from lcbir._core.types import NO_FEEDBACK, Feedback, Photo
from lcbir._objects.candidates import Candidates
from lcbir._objects.examples import MATCHING_IOU, collect_examples, find_nearest, is_bag
from lcbir._objects.learners import Correction, fit_logistic, learn_correction
from lcbir._objects.priors import Priors, ScoredPhoto
from lcbir._objects.selection import ScoredRows, TakenBoxes, select_objects
from lcbir._objects.windows import MIN_TILED_SIDE
from lcbir._ranking.highlights import Highlights
from lcbir._storage.store import Store
from segmentation.outlines import compute_areas, compute_overlaps

# Objects are small, and are sought in tiles too, if their median side is under this share of the
# photo's. The detector's patches have a side of 0.042.
SMALL_SIDE = 0.05
# The lowest score of an object, before any photo is complete.
DEFAULT_THRESHOLD = 0.4
# The complete photos are held out in turn in this many folds, to see how their objects would score.
THRESHOLD_FOLDS = 3
# To judge their own labels, all the training photos are held out in this many.
JUDGING_FOLDS = 8
# A held-out box is right if it has this IoU with a saved one.
RIGHT_IOU = 0.5
# The larger this is, the more boxes it takes to move the threshold.
THRESHOLD_RIDGE = 36.0
# A learned threshold stays within these.
THRESHOLD_RANGE = 0.05, 0.8


class CandidateGetter(Protocol):
    """Returns a photo's candidates, and perhaps those of its tiles."""

    def __call__(self, photo: Photo, *, with_tiles: bool = False) -> Candidates: ...


class ObjectModel:
    """Scores the candidates of any photo, by some words and the `feedback` on some photos.

    Attributes
    ----------
    priors : Priors
        What scores them before any learning.
    uses_tiles : bool
        Whether the search's objects are small, so that a photo's tiles are looked at too.
    threshold : float
        The lowest score of an object that the complete photos suggest.
    """

    def __init__(
        self,
        store: Store,
        get_candidates: CandidateGetter,
        feedback: Mapping[int, Feedback],
        method: str,
        highlights: Highlights,
        text: np.ndarray | None,
    ) -> None:
        self._get_candidates = get_candidates
        self._method = method
        photos = store.images.read_photos(feedback)
        self._feedback = {photo.number: feedback[photo.number] for photo in photos}
        marks = {photo: mark for photo in photos if (mark := feedback[photo.number].mark)}
        relevant = [get_candidates(photo) for photo, mark in marks.items() if mark.relevant]
        is_corrected = any(mark.relevant and mark.objects for mark in marks.values())
        self.priors = Priors.choose(highlights, text, relevant, is_corrected)

        self.uses_tiles = False
        scored = self._score_training_photos(photos)
        self._examples = collect_examples(scored, self._feedback)
        if self._has_small_objects():
            self.uses_tiles = True
            scored = self._score_training_photos(photos)
            self._examples = collect_examples(scored, self._feedback)
        self._corrections: dict[object, Correction] = {}
        self.threshold = self._learn_threshold(scored)

    def score_priors(self, photo: Photo, feedback: Feedback) -> ScoredPhoto:
        """Return a photo's candidates, among which are its own objects, and their priors."""
        is_irrelevant = feedback.mark is not None and not feedback.mark.relevant
        with_tiles = self.uses_tiles and max(photo.size) >= MIN_TILED_SIDE and not is_irrelevant
        candidates = self._get_candidates(photo, with_tiles=with_tiles)
        own = [*(feedback.mark.objects if feedback.mark else ()), *feedback.removed]
        if own:
            boxes = [thing.box for thing in own]
            candidates = candidates.include(boxes, MATCHING_IOU, photo.size)
        return self.priors.score(photo, candidates)

    def compute_logits(self, number: int, scored: ScoredPhoto) -> np.ndarray:
        """Return the logits of a photo's candidates.

        A witness is only a guess, which must not vouch for itself. So a photo that has one is
        scored by what the others teach.
        """
        is_guessed = is_bag(self._feedback.get(number, NO_FEEDBACK))
        return self._learn_without(frozenset([number] if is_guessed else [])).apply(scored)

    def compute_held_out_logits(self, number: int, scored: ScoredPhoto) -> np.ndarray:
        """Return the logits of a photo's candidates, learned without the fold that it is in."""
        taught = sorted(self._feedback)
        fold = (
            taught[taught.index(number) % JUDGING_FOLDS :: JUDGING_FOLDS]
            if number in taught
            else []
        )
        return self._learn_without(frozenset(fold)).apply(scored)

    def compute_corrections(self, candidates: Candidates) -> np.ndarray:
        """Return what was learned about some candidates, beyond their priors."""
        no_priors = ScoredPhoto(candidates, np.zeros(len(candidates.boxes)))
        return self._learn_without(frozenset()).apply(no_priors)

    def select(
        self, number: int, scored: ScoredPhoto, feedback: Feedback, taken: TakenBoxes
    ) -> ScoredRows:
        """Return the distinct boxes of a photo that are not taken, with their scores."""
        logits = reference_logits = self.compute_logits(number, scored)
        if feedback.mark and feedback.mark.objects:
            references = find_nearest(scored, feedback.mark.objects)
        else:
            # A removed box stays the reference, or the next best would rise to take its place.
            if feedback.removed:
                reference_logits = self._learn_without(frozenset([number])).apply(scored)
            references = reference_logits.argmax(axis=0, keepdims=True)
        reference_logit = reference_logits[references].max()
        return select_objects(scored.candidates, logits, references, reference_logit, taken)

    def _score_training_photos(self, photos: Iterable[Photo]) -> dict[int, ScoredPhoto]:
        return {
            each.number: self.score_priors(each, self._feedback[each.number]) for each in photos
        }

    def _has_small_objects(self) -> bool:
        """Judge by the saved objects, or if there are none, by the witnesses."""
        marks = [each.mark for each in self._feedback.values() if each.mark and each.mark.relevant]
        boxes = [box for mark in marks for box in mark.boxes]
        boxes = boxes or [bag.boxes[0] for each in self._examples.values() for bag in each.bags]
        return bool(boxes) and bool(np.median(compute_areas(np.array(boxes))) < SMALL_SIDE**2)

    @cachedmethod(attrgetter("_corrections"))
    def _learn_without(self, held_out: frozenset[int]) -> Correction:
        """Learn from all photos but some, or from all if no others have a positive."""
        kept = (each for number, each in self._examples.items() if number not in held_out)
        correction = learn_correction(self._method, kept, self.priors.trust)
        if correction is None and held_out:
            return self._learn_without(frozenset())
        return correction or Correction(None, 0)

    def _learn_threshold(self, scored: Mapping[int, ScoredPhoto]) -> float:
        """Lower the threshold if held-out boxes are right more often than their scores say."""
        complete = {
            number: np.array(mark.boxes)
            for number, each in self._feedback.items()
            if (mark := each.mark) and mark.relevant and mark.complete
        }
        if len(complete) < 2:
            return DEFAULT_THRESHOLD
        scores, labels = [], []
        for fold in range(min(THRESHOLD_FOLDS, len(complete))):
            held_out = frozenset(sorted(complete)[fold::THRESHOLD_FOLDS])
            for number in held_out:
                candidates = scored[number].candidates
                logits = self._learn_without(held_out).apply(scored[number])
                best = logits.argmax(axis=0, keepdims=True)
                selection = select_objects(candidates, logits, best, logits.max())
                ious, _ = compute_overlaps(candidates.boxes[selection.rows], complete[number])
                # The threshold decides only on the boxes after the first.
                scores.append(selection.scores[1:])
                labels.append(ious.max(axis=1)[1:] >= RIGHT_IOU)
        offsets = logit(np.concatenate(scores).clip(1e-9, 1 - 1e-9))
        no_features = np.empty((len(offsets), 0), np.float32)
        weights = np.ones(len(offsets))
        _, shift = fit_logistic(
            no_features, np.concatenate(labels), offsets, weights, THRESHOLD_RIDGE
        )
        return float(np.clip(expit(logit(DEFAULT_THRESHOLD) - shift), *THRESHOLD_RANGE))
