"""RW-SVM: a random walk finds the witnesses, and a classifier learns them."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from mil._bags import Array, Bags, Stack
from mil._common.consensus import check_prior, weigh_by_consensus
from mil._common.graph import (
    NeighbourLists,
    build_graph,
    compute_distances,
    find_neighbours,
    run_random_walk,
)
from mil._common.instance_classifier import InstanceClassifier


class RWSVM(InstanceClassifier):
    """Multiple-instance learning via random walk (Wang, Li and Zhang, ECML 2006).

    A random walk over a graph of neighbours scores each instance by its closeness to the positive
    bags. A classifier then learns each positive bag's best instance against all negative ones.
    Unlabelled bags stay out of the walk. The defaults assume features scaled to [0, 1]; for text
    the paper uses unit rows with `affinity="cosine", sigma=0.5, n_neighbors=40`. Equation numbers
    are the paper's.

    Parameters
    ----------
    n_neighbors : int, default=15
        The number of neighbours of each instance, drawn from other bags only.
    sigma : float, default=10.0
        The width of the affinity.
    restart : float in (0, 1], default=0.1
        The walk's restart probability, which is the paper's alpha.
    classifier : {"linear", "poly", "rbf"} or scikit-learn classifier, default="rbf"
        The classifier of instances. A name gives an SVM with that kernel and C=10.
    affinity : {"gaussian", "cosine"}, default="gaussian"
        Equation 8, exp(-distance^2 / sigma^2), or equation 9, exp(-(1 - cosine) / sigma).
    selection : {"best", "threshold"}, default="best"
        Train on each positive bag's best instance, or also on every instance that the walk scores
        above all instances of the negative bags (section 5.2).
    solver : {"iterative", "closed-form"}, default="iterative"
        Equation 2 or equation 3; they agree.
    init : {"uniform", "consensus"}, default="uniform"
        The walk restarts from every instance of the positive bags alike, as in the paper, or from
        the instances that the positive bags share and the others lack.

    Attributes
    ----------
    witnesses_ : ndarray of shape (positive bags,)
        For each positive bag in order, the index of its best instance; the earliest wins ties.
    walk_scores_ : list of ndarray
        For each labelled bag in order, the walk's score of each instance, from 0 to 1.
    classifier_ : scikit-learn classifier
        The fitted classifier.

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
        """Learn from bags and their labels.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The training bags, dense or sparse.
        y : array-like of shape (bags,)
            Any two labels, of which the greater is the positive one. None or NaN leaves a bag
            unlabelled.
        prior : list of arrays, optional
            For each positive bag, weights above zero that say how likely each instance is to be
            the witness. They share out the bag's part of the walk's restarts.

        Returns
        -------
        self
            The fitted learner.
        """
        stack, signs = self._check_training_data(bags, y)
        self._fit(stack, signs, prior)
        return self

    def _fit(self, stack: Stack, signs: Array, prior: Iterable[Array] | None = None) -> None:
        self._check_parameters()
        # The consensus start looks at unlabelled bags, so they are dropped only afterwards.
        start = np.zeros(stack.n_instances)
        start[(signs > 0)[stack.bag_index]] = self._weigh_restarts(stack, signs, prior)
        start = start[(signs != 0)[stack.bag_index]]
        stack = stack.select(signs != 0)
        signs = signs[signs != 0]

        instances = stack.instances
        neighbours = find_neighbours(
            lambda rows: compute_distances(instances[rows], instances, self.affinity),
            stack.bag_index,
            self.n_neighbors,
        )
        scores = compute_walk_scores(self, neighbours, start)
        best_rows = stack.argmax(scores)
        self.walk_scores_ = stack.split(scores)
        self.witnesses_ = (best_rows - stack.starts)[signs > 0]

        witness_rows = best_rows[signs > 0]
        if self.selection == "threshold":
            threshold = stack.max(scores)[signs < 0].max()
            witness_rows = np.union1d(witness_rows, np.flatnonzero(scores > threshold))
        self._train_on_witnesses(stack, signs, instances[witness_rows])

    def _check_parameters(self) -> None:
        self._check_positive_integers("n_neighbors")
        self._check_positive_numbers("sigma", "restart")
        self._check_parameter("restart", self.restart <= 1, "a probability above 0 and at most 1")
        self._check_choice("affinity", "gaussian", "cosine")
        self._check_choice("selection", "best", "threshold")
        self._check_choice("solver", "iterative", "closed-form")
        self._check_choice("init", "uniform", "consensus")

    def _weigh_restarts(self, stack: Stack, signs: Array, prior: Iterable[Array] | None) -> Array:
        """Return the walk's starting value for each instance of the positive bags."""
        positives = stack.select(signs > 0)
        weights = check_prior(prior, positives)
        if self.init == "consensus":
            return positives.normalize(weights * weigh_by_consensus(stack, signs))
        return np.asarray(weights / positives.max(weights)[positives.bag_index])


def compute_walk_scores(learner: RWSVM, neighbours: NeighbourLists, start: Array) -> Array:
    """Return each instance's score from a walk with the learner's parameters.

    `neighbours` may list more than the learner uses, so that one search serves a whole grid.
    """
    k = learner.n_neighbors
    nearest = NeighbourLists(neighbours.indices[:, :k], neighbours.distances[:, :k])
    width = learner.sigma if learner.affinity == "cosine" else learner.sigma**2
    graph = build_graph(nearest, width)
    closed_form = learner.solver == "closed-form"
    return run_random_walk(graph, start, learner.restart, closed_form=closed_form)
