"""The ranking methods. Each is linear, so that scoring a collection is one scan."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from lcbir._retrieval.space import Space
from mil import ILSMIL, RWSVM
from mil._embedding import unit

# Other images stand in for irrelevant ones until there are this many. The walk needs them, or it
# is 1 everywhere; IL-SMIL takes them only if nothing is marked irrelevant, as they dilute marks.
NEGATIVE_BAGS = 16
ROCCHIO_IRRELEVANT = 0.5
# The scene often gives a thing away, but its mere colours do not.
SCENE_WEIGHT = {"content": 0.25, "appearance": 0.0}
# A box says that the thing is meant and not its scene, whose weight falls by this share.
BOX_DISCOUNT = 0.6

LEARNERS = {
    "auto": ILSMIL(gamma_a=8.0, gamma_i=5.0, init="consensus", refine=False),
    "il-smil": ILSMIL(gamma_a=5.0, gamma_i=5.0, init="consensus"),
    "rw-svm": RWSVM(
        sigma=0.5,
        restart=0.5,
        classifier=SVC(kernel="linear", C=0.01, class_weight="balanced"),
        affinity="cosine",
        init="consensus",
    ),
}


@dataclass(frozen=True)
class Examples:
    """Bags and whole-image vectors of the marked images; a boxed image is a bag of one."""

    relevant: list[np.ndarray]
    irrelevant: list[np.ndarray]
    background: list[np.ndarray]
    relevant_wholes: np.ndarray
    irrelevant_wholes: np.ndarray
    centrality: list[np.ndarray]
    space: Space

    def training(self, negatives: int) -> tuple[list[np.ndarray], list[int | None]]:
        """Return all bags and their labels, with background images as stand-in negatives."""
        bags = [*self.relevant, *self.irrelevant, *self.background]
        labels: list[int | None] = [1] * len(self.relevant)
        labels += [0] * max(len(self.irrelevant), negatives)
        if len(bags) == len(self.relevant):  # nothing else is known, but the mean is the origin
            bags.append(np.zeros_like(bags[0][:1]))
        return bags, (labels + [None] * len(bags))[: len(bags)]


@dataclass(frozen=True)
class Model:
    """An image scores max(region @ `regions`) + whole @ `whole`; either part may be absent."""

    regions: np.ndarray | None
    whole: np.ndarray | None
    learner: Any = None


def learn(method: str, examples: Examples, parameters: Mapping[str, Any]) -> Model:
    """Fit a method; `parameters` override its learner's."""
    if method == "whole-image":
        return Model(None, _rocchio(examples))
    learner = clone(LEARNERS[method]).set_params(**parameters)
    if isinstance(learner, RWSVM):
        direction = learner.fit(*examples.training(NEGATIVE_BAGS)).classifier_.coef_[0]
    else:
        bags, labels = examples.training(0 if examples.irrelevant else NEGATIVE_BAGS)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learner.fit(
                bags, labels, smoothness=examples.space.smoothness, prior=examples.centrality
            )
        direction = learner.coef_
    scene = SCENE_WEIGHT[examples.space.match] if method == "auto" else 0
    scene *= 1 - BOX_DISCOUNT * float(np.mean([len(bag) == 1 for bag in examples.relevant]))
    whole = scene * _rocchio(examples) if scene else None
    return Model(unit(direction).astype(np.float32), whole, learner)


def _rocchio(examples: Examples) -> np.ndarray:
    """What other tools do: one vector for each image, moved by the feedback."""
    query = examples.relevant_wholes.mean(axis=0)
    if len(examples.irrelevant_wholes):
        query = query - ROCCHIO_IRRELEVANT * examples.irrelevant_wholes.mean(axis=0)
    return unit(query)
