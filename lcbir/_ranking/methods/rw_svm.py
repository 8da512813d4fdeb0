"""RW-SVM: the paper's random walk, restarting from the consensus witnesses, and a linear SVM."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from mil import RWSVM

# Each has its default, which was chosen on simulated searches, and then its range.
PARAMETERS = (
    Parameter("n_neighbors", "Neighbours", 15, 1, 100),
    Parameter("restart", "Restart probability", 0.5, 0.01, 1.0),
    Parameter("classifier__C", "The SVM's C", 0.01, 0.01, 10_000.0),
)


def learn(training_set: TrainingSet, **parameters: Any) -> LinearModel:
    """Fit `mil.RWSVM` to the regions."""
    # Without negative bags the walk would be 1 everywhere.
    bags, labels = training_set.label_bags(MIN_NEGATIVES)
    learner = make_learner("consensus", **parameters)
    learner.fit(bags, labels, prior=scene.adjust_prior(training_set))
    return LinearModel(
        normalize(read_direction(learner)).astype(np.float32),
        scene.learn_direction(training_set),
        _plot_walk(learner.walk_scores_, len(training_set.positives)),
    )


def make_learner(init: str, **parameters: Any) -> "RWSVM":
    """Return `mil.RWSVM` for instances of unit length, with a linear SVM."""
    from sklearn.svm import SVC

    from mil import RWSVM

    # SVC's own linear kernel takes each product singly, and many times as long.
    classifier = SVC(kernel=lambda rows, columns: rows @ columns.T, class_weight="balanced")
    learner = RWSVM(sigma=0.5, classifier=classifier, affinity="cosine", init=init)
    learner.set_params(**parameters)
    return learner


def read_direction(learner: "RWSVM") -> np.ndarray:
    """Return the weights of a fitted learner's SVM."""
    svm = learner.classifier_
    return np.asarray(svm.decision_function(np.eye(learner.n_features_in_)) - svm.intercept_)


def _plot_walk(bag_scores: Sequence[np.ndarray], positives: int) -> TrainingPlot:
    bag = np.repeat(1 + np.arange(len(bag_scores)), [len(scores) for scores in bag_scores])
    score = np.concatenate(bag_scores)
    groups = {"relevant": bag <= positives, "irrelevant, or assumed so": bag > positives}
    series = {name: (bag[rows].tolist(), score[rows].tolist()) for name, rows in groups.items()}
    return TrainingPlot("RW-SVM: the walk's score of each region", "Image", "Score", series)


RW_SVM = RankingMethod("rw-svm", "RW-SVM", learn, PARAMETERS, is_compared=True)
