"""What other tools do: one vector for each image, moved by Rocchio feedback."""

import numpy as np

from lcbir._ranking.methods.base import LinearModel, RankingMethod
from lcbir._ranking.training_set import TrainingSet
from segmentation.vectors import normalize

IRRELEVANT_WEIGHT = 0.5


def query(examples: TrainingSet) -> np.ndarray:
    wanted = examples.index.wholes(examples.relevant).mean(axis=0)
    if len(examples.irrelevant):
        wanted -= IRRELEVANT_WEIGHT * examples.index.wholes(examples.irrelevant).mean(axis=0)
    return normalize(wanted)


WHOLE_IMAGE = RankingMethod(
    "whole-image", "Whole image", lambda examples: LinearModel(None, query(examples)), local=False
)
