"""RW-SVM: a random walk finds the witnesses, and a classifier learns them."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from mil._bags import Array, Bags, Stack
from mil._common.consensus import checked_prior, consensus_witnesses
from mil._common.graph import distances, graph_of, neighbours, walk
from mil._common.instance_classifier import InstanceClassifier


class RWSVM(InstanceClassifier):
    """Multiple-instance learning via random walk (Wang, Li and Zhang, ECML 2006).

    Unlabelled bags stay out of the walk. The defaults assume features scaled to [0, 1]; for text
    the paper uses unit rows with `affinity="cosine", sigma=0.5, n_neighbors=40`.

    Parameters
    ----------
    n_neighbors : int
        Neighbours of each instance, drawn from other bags only.
    sigma : float
        Width of the affinity.
    restart : float in (0, 1]
        The walk's restart probability, the paper's alpha.
    classifier : "linear", "poly", "rbf" or a scikit-learn classifier
        A name gives an SVM with that kernel and C=10.
    affinity : "gaussian" or "cosine"
        Equation 8, exp(-distance^2 / sigma^2), or equation 9, exp(-(1 - cosine) / sigma).
    selection : "best" or "threshold"
        Train on each positive bag's best instance, or also on every instance that the walk scores
        above all instances of the negative bags (section 5.2).
    solver : "iterative" or "closed-form"
        Equation 2 or equation 3; they agree.
    init : "uniform" or "consensus"
        The walk restarts from every instance of the positive bags alike, as in the paper, or from
        the consensus witnesses that `ILSMIL` describes.

    Attributes
    ----------
    witnesses_ : array of shape (positive bags,)
        For each positive bag in order, the index of its best instance; the earliest wins ties.
    walk_scores_ : list of arrays
        For each labelled bag in order, the walk's score of each instance, from 0 to 1.
    classifier_ : the fitted classifier.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> RWSVM(n_neighbors=1).fit(bags, [1, 1, 0, 0]).witnesses_.tolist()
    [1, 0]
    """

    def __init__(
        self,
        n_neighbors: int = 15,
        sigma: float = 10.0,
        restart: float = 0.1,
        classifier: Any = "rbf",
        *,
        affinity: str = "gaussian",
        selection: str = "best",
        solver: str = "iterative",
        init: str = "uniform",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.sigma = sigma
        self.restart = restart
        self.classifier = classifier
        self.affinity = affinity
        self.selection = selection
        self.solver = solver
        self.init = init

    def fit(self, bags: Bags, y: Iterable[Any], *, prior: Iterable[Array] | None = None) -> Self:
        """Learn from bags and their labels; None or NaN leaves a bag unlabelled.

        `prior` has an array for each positive bag, of weights above zero that say how likely each
        instance is to be the witness. They share out each bag's part of the walk's restarts.
        """
        self._fit(*self._check_training(bags, y), prior)
        return self

    def _fit(self, stack: Stack, signs: Array, prior: Iterable[Array] | None = None) -> None:
        self._expect_count("n_neighbors")
        self._expect_number("sigma", "restart")
        self._expect("restart", self.restart <= 1, "a probability above 0 and at most 1")
        self._expect_choice("affinity", "gaussian", "cosine")
        self._expect_choice("selection", "best", "threshold")
        self._expect_choice("solver", "iterative", "closed-form")
        self._expect_choice("init", "uniform", "consensus")

        start = np.zeros(len(stack.owner))
        start[(signs > 0)[stack.owner]] = self._restarts(stack, signs, prior)
        start = start[(signs != 0)[stack.owner]]
        stack, signs = stack.select(signs != 0), signs[signs != 0]
        instances = stack.instances
        near = neighbours(
            lambda rows: distances(instances[rows], instances, self.affinity),
            stack.owner,
            self.n_neighbors,
        )
        scores = walk_scores(self, *near, start)
        best = stack.argmax(scores)
        self.walk_scores_ = stack.split(scores)
        self.witnesses_ = (best - stack.starts)[signs > 0]
        chosen = best[signs > 0]
        if self.selection == "threshold":
            threshold = stack.max(scores)[signs < 0].max()
            chosen = np.union1d(chosen, np.flatnonzero(scores > threshold))
        self._train_on_witnesses(stack, signs, instances[chosen])

    def _restarts(self, stack: Stack, signs: Array, prior: Iterable[Array] | None) -> Array:
        positives = stack.select(signs > 0)
        weights = checked_prior(prior, positives)
        if self.init == "consensus":
            return positives.shares(weights * consensus_witnesses(stack, signs))
        return np.asarray(weights / positives.max(weights)[positives.owner])


def walk_scores(learner: RWSVM, nearest: Array, lengths: Array, start: Array) -> Array:
    """Walk with a learner's parameters, among neighbours of which the caller may have more."""
    width = learner.sigma if learner.affinity == "cosine" else learner.sigma**2
    graph = graph_of(nearest[:, : learner.n_neighbors], lengths[:, : learner.n_neighbors], width)
    return walk(graph, start, learner.restart, closed_form=learner.solver == "closed-form")
