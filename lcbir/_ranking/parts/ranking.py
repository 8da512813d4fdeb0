"""The ranking for one thing: one part of the words with its marks, or the marks alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._core.threads import single_threaded
from lcbir._core.types import QueryPart, Settings
from lcbir._index.index import Index
from lcbir._ranking.highlights import Highlights
from lcbir._ranking.query import Query
from lcbir._ranking.retrieval import MIN_LIMIT, ScoredImages, Shortlist, find_best, rerank, retrieve
from lcbir._ranking.scoring import NO_IMAGES, Scorer
from lcbir._ranking.text.evidence import EvidenceReader
from lcbir._ranking.text.fit import TextFit
from lcbir._ranking.text.meaning import Meaning
from lcbir._ranking.text.reordering import reorder_by_evidence
from lcbir._ranking.threshold import estimate_threshold
from lcbir._ranking.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class PartRanking:
    """What was learned about one thing, and how images score by that.

    Attributes
    ----------
    query : Query
        What was asked. It has at most one meaning.
    training_set : TrainingSet
        The marked images that it learned from.
    scorer : Scorer
        What scores any image.
    highlights : Highlights
        Which of an image's regions give it its score.
    unmarked : ndarray
        The images that are ranked, ascending.
    best : ScoredImages
        The best few of those, by their regions. Their objects have no say here.
    threshold : float
        The score from which an image has the thing.
    text_fit : TextFit or None
        The fit to the words, if there are any.
    """

    query: Query
    training_set: TrainingSet
    scorer: Scorer
    highlights: Highlights
    unmarked: np.ndarray
    best: ScoredImages
    threshold: float
    text_fit: TextFit | None = None

    @property
    def index(self) -> Index:
        """The index that is scored."""
        return self.scorer.index

    @property
    def meaning(self) -> Meaning | None:
        """What its part of the words means."""
        return self.text_fit.meaning if self.text_fit else None

    @property
    def query_part(self) -> QueryPart:
        """Its part of the words. For marks alone, that has no text."""
        return self.text_fit.meaning.part if self.text_fit else QueryPart("")

    @cached_property
    def region_highlights(self) -> Highlights:
        """Its highlights, or the default method's if its own scores no regions."""
        if self.query.method.uses_regions:
            return self.highlights
        query = replace(self.query, settings=replace(self.query.settings, method=Settings.method))
        reader = self.text_fit.reader if self.text_fit else None
        return rank_part(self.index, query, self.unmarked, reader).highlights

    def score(self, numbers: np.ndarray) -> np.ndarray:
        """Return the images' scores: about 0 for an ordinary one, and 1 if it has the thing."""
        return self.scorer.score(numbers)

    def retrieve(self, candidates: np.ndarray, limit: int) -> Shortlist:
        """Return a shortlist that should hold the best `limit` of some images, which ascend."""
        return retrieve(self.scorer, candidates, limit, self.training_set.mark_count)


def rank_part(
    index: Index, query: Query, unmarked: np.ndarray, reader: EvidenceReader | None
) -> PartRanking:
    """Rank the `unmarked` images for a query of one meaning, which `reader` reads, or of none."""
    text = None
    if reader:
        text = TextFit(
            index, reader, query.training_marks, query.method, query.parameters, unmarked
        )
        model, training_set, calibration = text.model, text.training_set, text.calibration
        anchors = calibration.anchors if calibration else NO_IMAGES
    else:
        training_set, calibration, anchors = TrainingSet(index, query.training_marks), None, None
        if not len(training_set.relevant):
            raise LcbirError("No relevant image is indexed yet: wait for the indexing to finish.")
        model = query.method.fit(training_set, query.parameters)

    with single_threaded():
        scorer = Scorer(index, model, training_set.relevant, calibration)
        best = find_best(scorer, unmarked, MIN_LIMIT, training_set.mark_count)
        if text and text.is_trusted and query.method.uses_regions:
            scorer = reorder_by_evidence(scorer, text, best.numbers, unmarked)
            best = rerank(scorer, np.union1d(best.numbers, scorer.reordered), MIN_LIMIT)
        has_own = not query.outside.issuperset(training_set.relevant.tolist())
        threshold = estimate_threshold(scorer, training_set, text, best, has_own_examples=has_own)
    highlights = Highlights(model, training_set, anchors)
    return PartRanking(query, training_set, scorer, highlights, unmarked, best, threshold, text)
