"""RW-SVM: the paper's walk, restarting from the consensus witnesses, and a linear SVM."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcbir._ranking.methods import scene
from lcbir._ranking.methods.base import NEGATIVE_BAGS, LinearModel, Parameter, RankingMethod, Trace
from lcbir._ranking.training_set import TrainingSet
from segmentation.vectors import normalize

PARAMETERS = (
    Parameter("n_neighbors", "Neighbours", 15, 1, 100),
    Parameter("restart", "Restart probability", 0.5, 0.01, 1.0),
    Parameter("classifier__C", "The SVM's C", 0.01, 0.01, 10_000.0),
)


def learn(examples: TrainingSet, **parameters: Any) -> LinearModel:
    from sklearn.svm import SVC

    from mil import RWSVM

    # Its own linear kernel takes each product singly, and many times as long.
    classifier = SVC(kernel=lambda rows, columns: rows @ columns.T, class_weight="balanced")
    learner = RWSVM(sigma=0.5, classifier=classifier, affinity="cosine", init="consensus")
    # Without negative bags the walk would be 1 everywhere.
    learner.set_params(**parameters).fit(
        *examples.training(NEGATIVE_BAGS), prior=scene.prior(examples)
    )
    svm, axes = learner.classifier_, np.eye(learner.n_features_in_)
    direction = normalize(svm.decision_function(axes) - svm.intercept_).astype(np.float32)
    return LinearModel(
        direction, scene.direction(examples), _trace(learner.walk_scores_, len(examples.positives))
    )


def _trace(bags: Sequence[np.ndarray], positives: int) -> Trace:
    x, y = np.repeat(1 + np.arange(len(bags)), [len(bag) for bag in bags]), np.concatenate(bags)
    sides = {"relevant": x <= positives, "irrelevant, or assumed so": x > positives}
    series = {name: (x[side].tolist(), y[side].tolist()) for name, side in sides.items()}
    return Trace("RW-SVM: the walk's score of each region", "Image", "Score", series)


RW_SVM = RankingMethod("rw-svm", "RW-SVM", learn, PARAMETERS, compared=True)
