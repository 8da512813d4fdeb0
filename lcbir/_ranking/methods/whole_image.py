"""The baseline that other tools use: one vector for each image, moved by Rocchio feedback."""

import numpy as np

from lcbir._ranking.methods.base import LinearModel, RankingMethod
from lcbir._ranking.training_set import TrainingSet
from segmentation.vectors import normalize

# Rocchio's weight of the irrelevant images, beside 1 for the relevant ones.
IRRELEVANT_WEIGHT = 0.5


def compute_rocchio(training_set: TrainingSet) -> np.ndarray:
    """Return the unit direction towards the relevant whole images, and away from the others."""
    index = training_set.index
    direction = index.get_whole_vectors(training_set.relevant).mean(axis=0)
    if len(training_set.irrelevant):
        direction -= IRRELEVANT_WEIGHT * index.get_whole_vectors(training_set.irrelevant).mean(
            axis=0
        )
    return normalize(direction)


def learn(training_set: TrainingSet) -> LinearModel:
    """Return a model of whole images alone."""
    return LinearModel(None, compute_rocchio(training_set))


WHOLE_IMAGE = RankingMethod("whole-image", "Whole image", learn, uses_regions=False)
