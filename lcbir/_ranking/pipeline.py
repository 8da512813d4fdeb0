"""Running the stages of a ranking, from a query to its result."""

import numpy as np

from lcbir._index.index import Index
from lcbir._ranking.fit import fit_query
from lcbir._ranking.query import Query
from lcbir._ranking.result import Ranking
from lcbir._ranking.retrieval import MIN_LIMIT, rerank, retrieve
from lcbir._ranking.scoring import Scorer
from lcbir._ranking.threshold import apply_user_threshold, estimate_threshold


def rank(index: Index, query: Query, images: np.ndarray) -> Ranking:
    """Rank a collection's `images`, given by their numbers in ascending order, for a query."""
    unmarked = index.select_indexed(images, query.marks)

    fit = fit_query(index, query, unmarked)
    scorer = Scorer(index, fit.model, fit.training_set.relevant, fit.calibration)
    mark_count = fit.training_set.mark_count

    shortlist = retrieve(scorer, unmarked, MIN_LIMIT, mark_count)
    best = rerank(scorer, shortlist.best, MIN_LIMIT)

    automatic = threshold = estimate_threshold(scorer, fit, best.scores)
    if user_threshold := query.settings.threshold:
        threshold = apply_user_threshold(user_threshold, scorer, unmarked, mark_count, automatic)

    return Ranking(query, fit, scorer, images, unmarked, best, automatic, threshold)
