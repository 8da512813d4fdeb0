"""Running the stages of a ranking, from a query to its result."""

from itertools import zip_longest

import numpy as np

from lcbir._core.ascending import select_among
from lcbir._index.index import Index
from lcbir._ranking.detections import WithDetections, add_pseudo_marks, find_confidences
from lcbir._ranking.moments import find_moments
from lcbir._ranking.parts.combination import COMBINED_THRESHOLD, Combination
from lcbir._ranking.parts.objects import ObjectSource, PartMargins, reorder_by_objects
from lcbir._ranking.parts.queries import split_query
from lcbir._ranking.parts.ranking import rank_part
from lcbir._ranking.query import Query
from lcbir._ranking.result import Ranking
from lcbir._ranking.retrieval import MIN_LIMIT, Retriever, rerank
from lcbir._ranking.text.evidence import EvidenceReader
from lcbir._ranking.threshold import NO_MATCH_MARGIN


def rank(index: Index, query: Query, images: np.ndarray, objects: ObjectSource | None) -> Ranking:
    """Rank a collection's `images`, given by their numbers in ascending order, for a query."""
    unmarked = index.select_indexed(images, query.marks)

    query = find_moments(index, query)
    readers = [EvidenceReader(index, meaning) for meaning in query.meanings]
    confidences = find_confidences(query.feedback)
    scorable = select_among(sorted(confidences), unmarked).tolist()
    confidences = {number: confidences[number] for number in scorable}
    taught = add_pseudo_marks(query, confidences)
    queries = split_query(index, taught, readers)
    parts = [
        rank_part(index, each, unmarked, reader) for each, reader in zip_longest(queries, readers)
    ]
    reordered = [reorder_by_objects(part, objects) if objects else part for part in parts]

    scorer: Retriever
    if query.reading is None or query.reading.is_plain:
        scorer, threshold = reordered[0], parts[0].threshold
    else:
        scorer = Combination([PartMargins(part, objects) for part in reordered])
        threshold = COMBINED_THRESHOLD

    if taught is not query:  # nobody has vouched for what was learned, so it makes no match
        threshold = max(
            threshold, float(scorer.score(parts[0].best.numbers).max()) + NO_MATCH_MARGIN
        )
    if confidences:
        scorer = WithDetections(scorer, confidences, threshold)

    best = parts[0].best
    if scorer is not parts[0]:
        best = rerank(scorer, scorer.retrieve(unmarked, MIN_LIMIT).best, MIN_LIMIT)
    ranking = Ranking(
        query, reordered, scorer, images, unmarked, best, threshold, threshold, bool(objects)
    )
    return ranking.with_saved_threshold()
