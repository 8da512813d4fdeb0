"""What other tools do: one vector for each image, moved by Rocchio feedback."""

import numpy as np

from lcbir._ranking.methods.base import Method, Model
from lcbir._ranking.training_set import Examples
from segmentation.vectors import unit

IRRELEVANT_WEIGHT = 0.5


def query(examples: Examples) -> np.ndarray:
    wanted = examples.index.wholes(examples.relevant).mean(axis=0)
    if len(examples.irrelevant):
        wanted -= IRRELEVANT_WEIGHT * examples.index.wholes(examples.irrelevant).mean(axis=0)
    return unit(wanted)


WHOLE_IMAGE = Method(
    "whole-image", "Whole image", lambda examples: Model(None, query(examples)), local=False
)
