"""One fit of a search, which ranks, cuts and explains."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from lcbir._api.hit import Hit
from lcbir._core.errors import LcbirError
from lcbir._core.reports import pluralize
from lcbir._core.types import Filter, Mark, Photo, Settings
from lcbir._index.bursts import collapse_bursts
from lcbir._index.index import Index
from lcbir._ingest.dates import dates_unread, fill_dates
from lcbir._objects.finder import ObjectFinder
from lcbir._objects.heatmap import Heatmap
from lcbir._ranking.highlights import Highlights
from lcbir._ranking.methods import METHODS
from lcbir._ranking.scoring import NONE, SHORTLIST_LEAST, Scored, Scorer
from lcbir._ranking.text_query import TextQueryFit
from lcbir._ranking.training_set import TrainingSet
from lcbir._review.paging import Paginator
from lcbir._storage.store import Store
from segmentation.models import query

TOO_LONG = "The words are longer than the model's 64 tokens, so only their beginning counts."
# More than an image's score varies by with the others that it is scored among.
CLEARLY = 1e-5
# A burst's frames score alike, so a large collection looks for them only this far down the ranking.
BURST_ROOM = 200


class Results:
    """One fit to one state of the marks and words, which later marks do not change.

    `cut` is the score where the matches end: the user's, or else where the marks suggest.
    If `words_cut`, the words were too long for the model, which read their beginning.
    """

    def __init__(
        self, store: Store, index: Index, marks: Mapping[int, Mark], settings: Settings
    ) -> None:
        self._store, self._index, self._marks, self.settings = store, index, marks, settings
        method = METHODS[settings.method]
        parameters = settings.parameters.get(method.name, {})
        self._members = store.images.indexed()
        self._unmarked = index.among(self._members, marks)
        self.words_cut, self._doubted, scale, typed = False, False, None, None
        taught = collapse_bursts(store, marks)
        if settings.words:
            text = query(settings.words)
            fit = TextQueryFit(index, text.vector, taught, method, parameters, self._unmarked)
            self.words_cut, model, examples, scale = text.cut, fit.model, fit.examples, fit.scale
            self._doubted = fit.doubted and method.local  # whole images say little of that
            typed = scale.anchors if scale else NONE
        elif len((examples := TrainingSet(index, taught)).relevant):
            model = method.fit(examples, parameters)
        else:
            raise LcbirError("No relevant image is described yet: wait for the indexing to finish.")
        self._ranking = Scorer(index, model, examples.relevant, examples.irrelevant, scale)
        self.highlights, self.trace = Highlights(model, examples, typed), model.trace
        # Objects need scores for regions, which the default method gives where this one cannot.
        default = partial(Results, store, index, marks, replace(settings, method=Settings.method))
        local = None if method.local else lambda: default().highlights
        self._finder = ObjectFinder(store, index, self.highlights, local)

    @cached_property
    def cut(self) -> float:
        """A cut of the user's takes in no photo that they left below it, whatever it scores now."""
        cut, above = self.settings.cut, self.settings.above
        if cut is None or above is None:
            return self._learned_cut if cut is None else cut
        below = np.setdiff1d(self._candidates(None), [*above, *(self.settings.marked or ())])
        if len(best := self._ranking.top(below[below < self.settings.later], 1)[1]):
            return float(best[0]) + CLEARLY
        return float(self._scores_above().min(initial=self._learned_cut)) - CLEARLY

    def end_matches(self, score: float | None) -> dict[str, Any]:
        """Move the cut, or with None take it back, and return the settings that would keep it."""
        changes: dict[str, Any] = {"cut": score, "above": None, "marked": None, "later": 0}
        self.cut = self._learned_cut if score is None else score - CLEARLY
        if score is not None:
            numbers, scores = self._ranking.top(self._candidates(None), None)
            changes["above"] = numbers[scores >= self.cut].tolist()
            changes |= {"marked": list(self._marks), "later": len(self._index.rows)}
        self.settings = replace(self.settings, **changes)
        return changes

    @property
    def placed(self) -> float | None:
        """What `end_matches` would take to put the cut where it is now."""
        return None if self.settings.cut is None else self.cut + CLEARLY

    def sunk(self) -> int:
        """Return how many photos that the user had above the cut now rank below it."""
        return 0 if self.settings.cut is None else int(np.sum(self._scores_above() < self.cut))

    @property
    def stale(self) -> bool:
        """Whether the images have been described anew since, so that their regions are others."""
        return self._index.feature_version != self._store.feature_versions.current().number

    def notices(self, where: Filter | None = None) -> list[str]:
        """Return what someone who typed words or dates should know of this ranking."""
        return self._notices_of_words() + dates_unread(self._store, where)

    def _notices_of_words(self) -> list[str]:
        if not self.settings.words:
            return []
        members = self._store.images.indexed()
        covered, notices = int(self._index.has(members).sum()), [TOO_LONG] * self.words_cut
        if covered < len(members):
            notices.append(
                f"The words cover {covered:,} of {pluralize(len(members), 'photo')} in this ranking."
            )
        if self._doubted:
            notices.append(
                "The relevant photos hardly show the words, so the marks count for more."
            )
        unconfirmed = not any(mark.relevant for mark in self._marks.values())
        if unconfirmed and any(not best.is_match for best in self.top(1)):
            notices.append("No photo clearly shows that; these come nearest. Try other words.")
        return notices

    def top(self, limit: int | None, where: Filter | None = None) -> list[Hit]:
        """Return the best unmarked images, in order."""
        return self._hits(*self._top(self._candidates(where), limit))

    def matches(self, where: Filter | None = None) -> list[Hit]:
        """Return every unmarked image that matches, in order, scored exactly."""
        numbers, scores = self._ranking.top(self._candidates(where), None)
        return self._hits(numbers[scores >= self.cut], scores[scores >= self.cut])

    def paging(self, size: int, where: Filter | None = None, *, by_date: bool = False) -> Paginator:
        """Lay out the unmarked images, the best first, or else with the matches first by date."""
        candidates = self._candidates(where)
        dated = (
            sorted((hit.photo for hit in self.matches(where)), key=Photo.time) if by_date else []
        )
        leading = np.array([photo.number for photo in dated], int)

        def first(count: int) -> np.ndarray:
            best = self._top(candidates, count)[0]
            return np.append(leading, best[~np.isin(best, leading)])

        def heights(numbers: np.ndarray) -> np.ndarray:
            scores = self._ranking.scores(numbers)
            return np.asarray(scores + (scores >= self.cut))  # no tile straddles the cut

        def around(count: int) -> np.ndarray:
            return self._ranking.promising(candidates, count + BURST_ROOM)

        return Paginator(self._store, size, candidates, first, heights, None if by_date else around)

    def count_matches(self, first: list[int], where: Filter | None = None) -> tuple[int, bool]:
        """Return how many match, given the images of the `first` pages, and if that is exact."""
        above = self._ranking.scores(np.array(first, int)) >= self.cut
        if not first or not above.all():
            return int(above.sum()), True
        candidates = self._candidates(where)
        share, exact = self._ranking.share_above(candidates, self.cut)
        return max(len(first), round(share * len(candidates))), exact

    def hits(self, photos: Iterable[Photo]) -> list[Hit]:
        """Return hits for any images, marked ones too, that were there at the time of the fit."""
        numbers = np.array([photo.number for photo in photos], dtype=int)
        numbers = numbers[self._index.has(numbers)]
        return self._hits(numbers, self._ranking.scores(numbers))

    def relevant(self) -> list[Photo]:
        """Return the relevant images that it learned from, the oldest mark first."""
        return self._store.images.photos(n for n, mark in self._marks.items() if mark.relevant)

    def region_scores(self, hit: Hit) -> np.ndarray | None:
        """Return each region's score, or None if the method looks at whole images."""
        return self.highlights.region_scores(hit.photo.number)

    def resemblances(self, hit: Hit, count: int) -> list[tuple[Photo, np.ndarray, float]]:
        """Return (image, mask, cosine) for the relevant regions most like the hit's best."""
        return [
            (photo, self._index.region_map(number).labels == region, cosine)
            for number, region, cosine in self.highlights.resemblances(hit.photo.number)[:count]
            for photo in self._store.images.photos([number])
        ]

    def heat(self, photo: Photo) -> Callable[[], Heatmap] | None:
        """Return what tells a pointer where the thing is, if the ranking knows the photo."""
        return partial(self._finder.heat, photo) if self._index.has([photo.number]) else None

    def wants_box(self) -> bool:
        """Tell whether a box would help, as the relevant images are few or disagree."""
        return self.highlights.witnesses_disagree()

    @cached_property
    def _learned_cut(self) -> float:
        return self._ranking.cut(self._best[1])

    @cached_property
    def _best(self) -> Scored:
        """One scan serves both the cut and the first page."""
        return self._ranking.top(self._unmarked, SHORTLIST_LEAST)

    def _top(self, candidates: np.ndarray, limit: int | None) -> Scored:
        if limit and limit <= SHORTLIST_LEAST and candidates is self._unmarked:
            return self._best[0][:limit], self._best[1][:limit]
        return self._ranking.top(candidates, limit)

    def _scores_above(self) -> np.ndarray:
        above = np.array(self.settings.above or [], int)
        return self._ranking.scores(np.intersect1d(self._candidates(None), above))

    def _candidates(self, where: Filter | None) -> np.ndarray:
        numbers = self._store.files.matching(where) if where else self._store.images.indexed()
        if numbers is self._members:  # one array, until the collection changes
            return self._unmarked
        return self._index.among(numbers, self._marks)

    def _hits(self, numbers: np.ndarray, scores: np.ndarray) -> list[Hit]:
        fill_dates(self._store, numbers)
        score = dict(zip(numbers.tolist(), scores.tolist(), strict=True))
        return [
            Hit(photo, score[photo.number], score[photo.number] >= self.cut, self._finder)
            for photo in self._store.images.photos(score)
        ]
