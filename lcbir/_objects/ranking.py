"""Objects in a ranking: how good each photo's best box is, and how many objects it has.

A ranking looks at a hundred photos or more, and so only at stored candidates, and at the likeliest
few of each photo's.
"""

import threading
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from operator import attrgetter

import numpy as np
from cachetools import LRUCache, cachedmethod
from scipy.special import logit

from lcbir._core.errors import StaleError
from lcbir._core.threads import map_in_threads, single_threaded
from lcbir._core.types import NO_FEEDBACK, Feedback, Mark, Photo
from lcbir._objects.candidate_store import CandidateStore
from lcbir._objects.candidates import Candidates
from lcbir._objects.model import ObjectModel
from lcbir._objects.networks import embed_subject
from lcbir._objects.selection import NOTHING_TAKEN
from lcbir._objects.training_photos import FOR_PROPOSALS, FOR_RANKING, choose_training_photos
from lcbir._ranking.parts.objects import CountMargins
from lcbir._ranking.parts.ranking import PartRanking
from lcbir._storage.store import Store
from segmentation.models import Inference
from segmentation.outlines import average_in_boxes

# A photo keeps this many candidates for some words, those that the detector finds likeliest.
LIKELIEST = 64
# They take up to this much memory: some 500 photos, which is several rounds of a search.
CACHE_BYTES = 160 * 2**20
# This many ordinary photos, from the lower half of the ranking, stand in for irrelevant ones.
ORDINARY_PHOTOS = 24
# What a box adds to a photo's score for each logit that the detector gives it, from words that the
# detector does not know to words that it does.
TEXT_WEIGHTS = 0.04, 0.34
# The same for each logit that was learned, and then without words.
LEARNED_WEIGHTS = 0.5, 0.16
LEARNED_WEIGHT_WITHOUT_WORDS = 0.08
# The weight of the regions' mean score within a box, which asks that both agree on the place.
HEAT_WEIGHT = 1.2
# A photo's boxes are joined by a soft maximum at this temperature, so that two beat one.
POOLING_TEMPERATURE = 0.2
# A count's margin is this times how far the logit of its last object lies above the threshold's.
COUNT_MARGIN = 0.1
# So many photos are counted at a time, which stay in the cache meanwhile.
BATCH_PHOTOS = 100
# An object that is not there has this score.
NO_OBJECT = 1e-4


class StoredObjects:
    """A collection's `ObjectSource`. Threads may share it."""

    def __init__(self, store: Store, inference: Inference, candidates: CandidateStore) -> None:
        self._store = store
        self._inference = inference
        self._candidates = candidates
        self._cache: LRUCache[Hashable, Candidates] = LRUCache(CACHE_BYTES, attrgetter("nbytes"))
        self._lock = threading.Lock()

    def has(self, numbers: np.ndarray) -> np.ndarray:
        """Tell of each image whether its candidates were stored in advance."""
        return np.isin(numbers, self._store.candidates.list_indexed(numbers.tolist()))

    @single_threaded()
    def score(self, part: PartRanking, numbers: np.ndarray) -> np.ndarray:
        """Return what each image's best boxes add to its score, up to a constant."""
        ordinary = np.intersect1d(list(part.index.background), part.unmarked)
        lower_half = ordinary[part.score(ordinary) < np.median(part.score(ordinary))]
        irrelevant = dict.fromkeys(lower_half[-ORDINARY_PHOTOS:].tolist(), Feedback(Mark(False)))
        model = self._learn(part, irrelevant | choose_training_photos(part, FOR_RANKING))

        text, trust = model.priors.text, model.priors.trust
        text_weight = np.interp(trust, (0, 1), TEXT_WEIGHTS)
        learned_weight = np.interp(trust, (0, 1), LEARNED_WEIGHTS)

        def score_photo(number: int, candidates: Candidates) -> float:
            learned = model.compute_corrections(candidates)
            if text is None:
                return LEARNED_WEIGHT_WITHOUT_WORDS * float(learned.max())
            merits = (
                learned_weight * learned
                + text_weight * candidates.compute_text_logits(text)
                + HEAT_WEIGHT * _measure_heat(part, number, candidates.boxes)
            )
            return float(POOLING_TEMPERATURE * np.logaddexp.reduce(merits / POOLING_TEMPERATURE))

        found = self._read_all(part, numbers.tolist())
        scores = {photo.number: score_photo(photo.number, each) for photo, each in found.items()}
        middling = np.median(list(scores.values()) or [0])  # for any that are damaged
        return np.array([scores.get(number, middling) for number in numbers.tolist()])

    @single_threaded()
    def make_counter(self, part: PartRanking) -> CountMargins:
        """Return what counts the objects that would be proposed for a part."""
        model = self._learn(part, choose_training_photos(part, FOR_PROPOSALS))
        threshold = min(part.query.settings.object_threshold or model.threshold, 1 - NO_OBJECT)
        object_scores: dict[int, np.ndarray] = {}

        def find_score(number: int, count: int) -> float:
            if number not in object_scores:
                return np.nan
            scores = object_scores[number]
            return float(scores[count - 1]) if len(scores) >= count else NO_OBJECT

        @single_threaded()
        def compute_margins(numbers: np.ndarray, count: int) -> np.ndarray:
            new = self._store.candidates.list_indexed(set(numbers.tolist()) - object_scores.keys())
            for start in range(0, len(new), BATCH_PHOTOS):
                for photo in self._read_all(part, new[start : start + BATCH_PHOTOS]):
                    scored = model.score_priors(photo, NO_FEEDBACK)
                    selection = model.select(photo.number, scored, NO_FEEDBACK, NOTHING_TAKEN)
                    object_scores[photo.number] = selection.scores
            last = [find_score(number, count) for number in numbers.tolist()]
            logits = logit(np.clip(last, NO_OBJECT, 1 - NO_OBJECT))
            return np.asarray(COUNT_MARGIN * (logits - logit(threshold)))

        return compute_margins

    def _learn(self, part: PartRanking, feedback: Mapping[int, Feedback]) -> ObjectModel:
        photos = self._read_all(part, self._store.candidates.list_indexed(feedback))
        stored = {photo.number for photo in photos}
        return ObjectModel(
            self._store,
            partial(self._get_candidates, part),
            {number: each for number, each in feedback.items() if number in stored},
            part.query.settings.method,
            part.region_highlights,
            embed_subject(self._inference, part.meaning),
        )

    def _read_all(self, part: PartRanking, numbers: Iterable[int]) -> dict[Photo, Candidates]:
        """Return the likeliest candidates of those photos whose stored ones can be read."""
        photos = self._store.images.read_photos(numbers)
        embed_subject(self._inference, part.meaning)  # once, and not in every thread

        def try_reading(photo: Photo) -> Candidates | None:
            with suppress(StaleError):
                return self._get_likeliest(part, photo)
            return None

        found = map_in_threads(try_reading, photos)
        return {photo: each for photo, each in zip(photos, found, strict=True) if each}

    def _get_candidates(
        self, part: PartRanking, photo: Photo, *, with_tiles: bool = False
    ) -> Candidates:
        """Tiles are left out, as they are not stored in advance."""
        return self._get_likeliest(part, photo)

    @cachedmethod(
        attrgetter("_cache"),
        key=lambda self, part, photo: (
            part.meaning and part.meaning.subject.text,
            photo.id,
            photo.orientation,
        ),
        lock=attrgetter("_lock"),
    )
    def _get_likeliest(self, part: PartRanking, photo: Photo) -> Candidates:
        candidates = self._candidates.read_stored(photo)
        if candidates is None:
            raise StaleError("A photo has lost its candidate boxes: rank again.")
        text = embed_subject(self._inference, part.meaning)
        logits = candidates.objectness if text is None else candidates.compute_text_logits(text)
        return candidates.take(np.argsort(-logits, kind="stable")[:LIKELIEST])


def _measure_heat(part: PartRanking, number: int, boxes: np.ndarray) -> np.ndarray:
    """Return the mean score of the regions within each box."""
    region_scores = part.region_highlights.score_regions(number)
    assert region_scores is not None
    labels = part.index.read_region_map(number).labels[::2, ::2]
    return average_in_boxes(region_scores[labels], boxes)
