"""The second stage of a ranking: learning a linear model from the query."""

from dataclasses import dataclass

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._index.index import Index
from lcbir._ranking.highlights import Highlights
from lcbir._ranking.methods import LinearModel
from lcbir._ranking.query import Query
from lcbir._ranking.scoring import NO_IMAGES, TextCalibration
from lcbir._ranking.text_query import TextQueryFit
from lcbir._ranking.training_set import TrainingSet


@dataclass(frozen=True)
class Fit:
    """What was learned from a query.

    Attributes
    ----------
    model : LinearModel
        The weights that score an image.
    training_set : TrainingSet
        The marked images that it was learned from.
    highlights : Highlights
        Which of an image's regions give it its score.
    calibration : TextCalibration or None
        What the words say of the scores' scale. Without it, the marks set the scale.
    doubts_text : bool
        Whether the photos marked relevant hardly show the words, which then count for less.
    """

    model: LinearModel
    training_set: TrainingSet
    highlights: Highlights
    calibration: TextCalibration | None = None
    doubts_text: bool = False


def fit_query(index: Index, query: Query, unmarked: np.ndarray) -> Fit:
    """Learn from the marks and any words, which may feed back their best `unmarked` images."""
    if query.text is None:
        return _fit_marks(index, query)
    text_fit = TextQueryFit(
        index, query.text.vector, query.training_marks, query.method, query.parameters, unmarked
    )
    anchors = text_fit.calibration.anchors if text_fit.calibration else NO_IMAGES
    return Fit(
        text_fit.model,
        text_fit.training_set,
        Highlights(text_fit.model, text_fit.training_set, anchors),
        text_fit.calibration,
        # Whole images say little about whether a photo shows the words.
        doubts_text=text_fit.doubted and query.method.uses_regions,
    )


def _fit_marks(index: Index, query: Query) -> Fit:
    training_set = TrainingSet(index, query.training_marks)
    if not len(training_set.relevant):
        raise LcbirError("No relevant image is indexed yet: wait for the indexing to finish.")
    model = query.method.fit(training_set, query.parameters)
    return Fit(model, training_set, Highlights(model, training_set))
