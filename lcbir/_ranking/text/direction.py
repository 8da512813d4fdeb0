"""One part of the words as a linear model, and what irrelevant marks take from that."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from lcbir._index.index import Index
from lcbir._ranking.methods import LinearModel
from lcbir._ranking.text.meaning import Form, Meaning
from segmentation.vectors import normalize

# The whole image's similarity to the text, beside its best region's, each in standard deviations.
SCENE_WEIGHTS = {
    Form.NAME: 0.25,
    Form.COLOURED_NAME: 0.5,
    Form.UNKNOWN: 1.2,
    Form.PHRASE: 1.3,
    Form.SENTENCE: 4.0,
}
# About the spread of a learned direction's scores over whole images.
WHOLE_SPREAD = 0.1
# The larger this is, the less the text gives way to one irrelevant photo; to a few alike it does.
REGULARIZATION = 6.0
# It is smaller for whole images, as a photo pulls with several regions but only one whole.
WHOLE_REGULARIZATION = 0.25
# Only so many of the worst negatives pull, which bounds the size of the problem.
MAX_NEGATIVES = 200


def build_text_model(index: Index, meaning: Meaning, *, uses_regions: bool) -> LinearModel:
    """Return the model of the words alone."""
    fusion, ordinary = index.projection.fusion, list(index.background)
    assert fusion
    if uses_regions and meaning.form is not Form.NAME:
        whole = fusion.make_uncentred_direction(meaning.embedding.scene_vector)
    else:
        whole = fusion.make_whole_direction(meaning.embedding.vector)
    whole /= max(index.score_whole_images(whole, ordinary).std(), 1e-3)
    if not uses_regions:
        return LinearModel(None, WHOLE_SPREAD * whole)
    regions = normalize(fusion.text_to_regions @ meaning.region_vector)
    weight = SCENE_WEIGHTS[meaning.form]
    model = LinearModel(regions, weight * index.score_best_regions(regions, ordinary).std() * whole)
    # What is learned from marks must count as much beside a description as beside a name.
    return LinearModel(None).add(model, (1 + SCENE_WEIGHTS[Form.NAME]) / (1 + weight))


def apply_irrelevant_marks(
    index: Index, model: LinearModel, form: Form, irrelevant: np.ndarray
) -> LinearModel:
    """Return a model by which some images score little higher than ordinary ones."""
    ordinary, is_scene_led = list(index.background), SCENE_WEIGHTS[form] > 1
    if model.regions is not None:
        baseline = np.median(index.score_best_regions(model.regions, ordinary))
        rows = np.vstack(index.get_bags(irrelevant))
        regions = apply_negative_feedback(model.regions, rows, baseline, REGULARIZATION)
        model = replace(model, regions=regions)
        if not is_scene_led:
            return model
    assert model.whole is not None
    baseline = np.median(index.score_whole_images(model.whole, ordinary))
    rows = index.get_whole_vectors(irrelevant)
    whole = apply_negative_feedback(model.whole, rows, baseline, WHOLE_REGULARIZATION)
    return replace(model, whole=whole)


def apply_negative_feedback(
    query: np.ndarray, negatives: np.ndarray, baseline: float, regularization: float
) -> np.ndarray:
    """Move a query as little as will bring the negatives' scores down towards `baseline`.

    It minimises regularization * |move|^2 + the sum of the squared excesses, through its dual.
    """
    excess = negatives @ query - baseline
    worst = np.argsort(-excess)[: min(np.sum(excess > 0), MAX_NEGATIVES)]
    if not len(worst):
        return query
    root = np.linalg.cholesky(
        negatives[worst] @ negatives[worst].T + regularization * np.eye(len(worst))
    )
    pulls = nnls(root.T, solve_triangular(root, excess[worst], lower=True))[0]
    return np.asarray(query - pulls @ negatives[worst], np.float32)
