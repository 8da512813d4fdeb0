"""IL-SMIL: the paper's CCCP and graph term, started from the consensus witnesses."""

import warnings
from typing import Any

import numpy as np

from lcbir._ranking.methods import scene
from lcbir._ranking.methods.base import NEGATIVE_BAGS, LinearModel, Parameter, RankingMethod, Trace
from lcbir._ranking.training_set import TrainingSet
from segmentation.vectors import normalize

GRAPH = Parameter("gamma_i", "Weight of the graph (gamma_i)", 5.0, 0.0, 10_000.0)
SOFTNESS = Parameter("temperature", "Softness of the witnesses", 0.05, 0.01, 1.0)


def norm(default: float) -> Parameter:
    return Parameter("gamma_a", "Weight of the norm (gamma_a)", default, 0.01, 10_000.0)


def learn(examples: TrainingSet, **parameters: Any) -> LinearModel:
    from sklearn.exceptions import ConvergenceWarning

    from mil import ILSMIL

    # Stand-ins dilute real marks, so they serve only while nothing is marked irrelevant.
    bags, labels = examples.training(0 if examples.negatives else NEGATIVE_BAGS)
    learner, graph = ILSMIL(init="consensus", **parameters), examples.index.projection.smoothness
    # Only for this module's calls. A filter that is lifted afterwards would not be safe in threads.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module=__name__)
    learner.fit(bags, labels, smoothness=graph, prior=scene.prior(examples))
    descent = {"cost": (range(1, len(learner.objective_) + 1), list(learner.objective_))}
    trace = Trace(
        "IL-SMIL: the CCCP objective", "Step", "Cost (the paper's equation 7)", descent, joined=True
    )
    return LinearModel(
        normalize(learner.coef_).astype(np.float32), scene.direction(examples), trace
    )


IL_SMIL = RankingMethod("il-smil", "IL-SMIL", learn, (norm(5.0), GRAPH, SOFTNESS), compared=True)
