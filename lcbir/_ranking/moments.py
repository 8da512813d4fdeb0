"""Finding the *moment* of each marked span: the frame that shows the thing best.

The learners take a span as one bag. All that needs a single image, such as the scale of the scores
and the model of objects, takes its moment. That of an irrelevant span is its nearest miss.
"""

from dataclasses import replace

import numpy as np

from lcbir._core.threads import single_threaded
from lcbir._index.index import Index
from lcbir._ranking.methods import LinearModel
from lcbir._ranking.methods.auto import AUTO
from lcbir._ranking.query import Query
from lcbir._ranking.scoring import Scorer
from lcbir._ranking.text.direction import build_text_model
from lcbir._ranking.training_set import SpanMark, TrainingSet


def find_moments(index: Index, query: Query) -> Query:
    """Return a query in which each span's mark lies on its moment."""
    spans = {
        number: mark
        for number, mark in query.training_marks.items()
        if isinstance(mark, SpanMark) and len(mark.frames) > 1
    }
    if not spans:
        return query
    training_marks = dict(query.training_marks)
    with single_threaded():
        scorer = Scorer(index, _learn_roughly(index, query))
        for number, mark in spans.items():
            frames = np.array(mark.frames)
            if len(frames := frames[index.has(frames)]):
                training_marks[number] = None
                training_marks[int(frames[scorer.score_raw(frames).argmax()])] = mark
    return replace(query, training_marks=training_marks)


def _learn_roughly(index: Index, query: Query) -> LinearModel:
    """Return the model of the words, and of the bags if they can add anything to them."""
    model = LinearModel(None)
    wanted = [meaning for meaning in query.meanings if not meaning.part.is_excluded]
    for meaning in wanted:
        model = model.add(build_text_model(index, meaning, uses_regions=True), 1 / len(wanted))
    training_set = TrainingSet(index, query.training_marks, model.regions)
    if len(training_set.relevant) > bool(wanted):
        # The whole images that it has learned from are not yet the moments.
        model = model.add(LinearModel(AUTO.fit(training_set, {}).regions), 1)
    return model
