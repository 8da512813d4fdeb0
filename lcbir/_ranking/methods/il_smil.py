"""IL-SMIL: the paper's CCCP and graph term, started from the consensus witnesses."""

import warnings
from typing import Any

import numpy as np

from lcbir._ranking.methods import scene
from lcbir._ranking.methods.base import (
    MIN_NEGATIVES,
    LinearModel,
    Parameter,
    RankingMethod,
    TrainingPlot,
)
from lcbir._ranking.training_set import TrainingSet
from segmentation.vectors import normalize

GRAPH_WEIGHT = Parameter("gamma_i", "Weight of the graph (gamma_i)", 5.0, 0.0, 10_000.0)
TEMPERATURE = Parameter("temperature", "Softness of the witnesses", 0.05, 0.01, 1.0)


def make_norm_weight(default: float) -> Parameter:
    """Return the parameter gamma_a, whose best default depends on the number of steps."""
    return Parameter("gamma_a", "Weight of the norm (gamma_a)", default, 0.01, 10_000.0)


def learn(training_set: TrainingSet, **parameters: Any) -> LinearModel:
    """Fit `mil.ILSMIL`, with the graph term that the index computed for the whole collection."""
    from sklearn.exceptions import ConvergenceWarning

    from mil import ILSMIL

    # Unmarked images dilute real marks, so they stand in only while nothing is marked irrelevant.
    bags, labels = training_set.label_bags(0 if training_set.negatives else MIN_NEGATIVES)
    # Only for this module's calls. A filter that is lifted afterwards would not be safe in threads.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module=__name__)
    learner = ILSMIL(init="consensus", **parameters)
    learner.fit(
        bags,
        labels,
        smoothness=training_set.index.projection.smoothness,
        prior=scene.adjust_prior(training_set),
    )
    steps = range(1, len(learner.objective_) + 1)
    plot = TrainingPlot(
        "IL-SMIL: the CCCP objective",
        "Step",
        "Cost (the paper's equation 7)",
        {"cost": (steps, list(learner.objective_))},
        is_line=True,
    )
    direction = normalize(learner.coef_).astype(np.float32)
    return LinearModel(direction, scene.learn_direction(training_set), plot)


PARAMETERS = make_norm_weight(5.0), GRAPH_WEIGHT, TEMPERATURE

IL_SMIL = RankingMethod("il-smil", "IL-SMIL", learn, PARAMETERS, is_compared=True)
