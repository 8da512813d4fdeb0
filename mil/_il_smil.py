"""IL-SMIL: manifold regularisation over a graph of instances, solved by CCCP."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

from mil._bags import Array, Bags, Matrix, Stack, dense
from mil._common.base import BagClassifier, find_best_threshold, select_labelled
from mil._common.cccp import CccpProblem, CccpSolution, make_fast_step, run_cccp
from mil._common.columns import MIN_VARIANCE, square
from mil._common.consensus import TEMPERATURE, check_prior, weigh_by_consensus
from mil._common.graph import build_laplacian
from mil._common.regularizers import (
    LAPLACIANS,
    compute_deformation,
    compute_smoothness,
    factorize_kernel,
)

# Up to this many features, a linear fit has one unknown per feature, however few the instances.
ALWAYS_PRIMAL_FEATURES = 500


class ILSMIL(BagClassifier):
    """Instance-level semi-supervised multiple instance learning (Jia and Zhang, AAAI 2008).

    It learns a function f of instances that is high on each positive bag's best instance, low on
    all negative instances, and smooth on a graph of neighbours. Unlabelled bags (None or NaN) join
    that graph. The defaults assume features scaled to [0, 1]; for text the paper uses
    `n_neighbors=30, graph_gamma=0.5`. Equation numbers are the paper's.

    The paper only ranks bags, and its f has no offset. So that `predict` is usable, scores are
    f + `intercept_`.

    Parameters
    ----------
    gamma_a : float, default=1.0
        The weight of the function's norm (equation 6).
    gamma_i : float, default=100.0
        The weight of its roughness on the graph (equation 6).
    n_neighbors : int, default=15
        The number of neighbours of each instance in the graph.
    graph_gamma : float, default=0.05
        An edge has weight exp(-graph_gamma * distance^2).
    gamma_l : float, optional
        The weight of a negative instance; by default positive bags / negative instances.
    kernel : {"linear", "rbf"}, default="linear"
        The kernel of f.
    kernel_gamma : float, optional
        The RBF kernel's gamma; by default 1 / the instances' total variance.
    laplacian : {"plain", "normalized"}, default="plain"
        The graph term is the paper's f'(D - W)f / n^2, or f'(I - D^-1/2 W D^-1/2)f. The second,
        with the RBF kernel, departs from the paper's text but gives its figure on Musk1.
    init : {"mean", "consensus"}, default="mean"
        Start from f = 0, where equation 11 gives each positive bag's mean, or from the instances
        that the positive bags share and the others lack. Consensus expects unit-length rows.
    temperature : float, default=0.05
        Consensus witnesses are a softmax at this temperature; a higher one blends more instances.
    refine : bool, default=True
        Whether to run the concave-convex procedure (CCCP), which chooses witnesses and solves in
        turn. If false, it solves once, for the starting witnesses.
    solver : {"fast", "cvxpy"}, default="fast"
        "cvxpy" solves equation 14 as written, with one unknown per instance, far more slowly.
    max_iter : int, default=100
        The most CCCP steps; reaching it gives a `ConvergenceWarning`.

    Attributes
    ----------
    witnesses_ : ndarray of shape (positive bags,)
        For each positive bag in order, the index of its top instance; the earliest wins ties.
    witness_weights_ : list of ndarray
        For each positive bag, the weight that the last step gave each instance.
    objective_ : ndarray of shape (n_iter_,)
        Equation 7 after each step; it never rises.
    n_iter_ : int
        The number of steps that were run.
    coef_ : ndarray of shape (features,)
        The weights of f, with the linear kernel.
    smoothness_ : ndarray of shape (features, features)
        The graph term, where the fast solver had one unknown per feature; see `fit`.
    instances_, dual_coef_ : ndarray
        The training instances and their weights in f, with the RBF kernel.
    intercept_ : float
        Zero, unless another threshold separates the labelled bags better.

    Examples
    --------
    >>> bags = [[[1, 0], [0, 1]], [[0.1, 1], [1, 0.1]], [[1, 0]], [[0.9, 0]], [[0, 0.9]]]
    >>> model = ILSMIL(gamma_a=0.1, gamma_i=1).fit(bags, [1, 1, 0, None, None])
    >>> model.witnesses_.tolist(), model.predict(bags[3:]).tolist()
    ([1, 0], [0, 1])
    """

    def __init__(
        self,
        gamma_a: float = 1.0,
        gamma_i: float = 100.0,
        n_neighbors: int = 15,
        graph_gamma: float = 0.05,
        *,
        gamma_l: float | None = None,
        kernel: str = "linear",
        kernel_gamma: float | None = None,
        laplacian: str = "plain",
        init: str = "mean",
        temperature: float = TEMPERATURE,
        refine: bool = True,
        solver: str = "fast",
        max_iter: int = 100,
    ) -> None:
        self.gamma_a = gamma_a
        self.gamma_i = gamma_i
        self.n_neighbors = n_neighbors
        self.graph_gamma = graph_gamma
        self.gamma_l = gamma_l
        self.kernel = kernel
        self.kernel_gamma = kernel_gamma
        self.laplacian = laplacian
        self.init = init
        self.temperature = temperature
        self.refine = refine
        self.solver = solver
        self.max_iter = max_iter

    def fit(
        self,
        bags: Bags,
        y: Iterable[Any],
        *,
        smoothness: Array | None = None,
        prior: Iterable[Array] | None = None,
    ) -> Self:
        """Learn from bags and their labels.

        Parameters
        ----------
        bags : list of arrays of shape (instances, features)
            The training bags, dense or sparse.
        y : array-like of shape (bags,)
            Any two labels, of which the greater is the positive one. None or NaN leaves a bag
            unlabelled.
        smoothness : ndarray of shape (features, features), optional
            A ready graph term, to use in place of these bags' graph. It comes from
            `graph_smoothness` or another fit's `smoothness_`, and needs the fast solver and the
            linear kernel.
        prior : list of arrays, optional
            For each positive bag, weights above zero that say how likely each instance is to be
            the witness. They multiply the starting weights.

        Returns
        -------
        self
            The fitted learner.
        """
        stack, signs = self._check_training_data(bags, y)
        self._fit(stack, signs, smoothness, prior)
        return self

    def _fit(
        self,
        stack: Stack,
        signs: Array,
        smoothness: Array | None = None,
        prior: Iterable[Array] | None = None,
    ) -> None:
        self._check_parameters(smoothness)
        start = self._initialize_witnesses(stack, signs, prior)
        labelled, is_positive = select_labelled(stack, signs)
        # With more features than instances, as in text, the kernel form is the smaller problem.
        is_narrow = self.n_features_in_ <= max(stack.n_instances, ALWAYS_PRIMAL_FEATURES)
        if self.solver == "cvxpy":
            solution = self._fit_as_written(stack, signs, start)
        elif self.kernel == "linear" and (smoothness is not None or is_narrow):
            if smoothness is None:
                smoothness = dense(compute_smoothness(stack.instances, self._make_laplacian(stack)))
            solution = self._fit_primal_form(labelled, is_positive, smoothness, start)
        else:
            solution = self._fit_kernel_form(stack, signs, start)

        self.objective_ = np.array(solution.objective)
        self.n_iter_ = len(solution.objective)
        self.intercept_ = 0.0  # scoring the training bags reads it
        scores = self._score(labelled.instances)
        self.intercept_ -= find_best_threshold(labelled.max(scores), is_positive)
        self.witnesses_ = (labelled.argmax(scores) - labelled.starts)[is_positive]
        bag_ends = np.cumsum(labelled.sizes[is_positive])
        self.witness_weights_ = np.split(solution.witness_weights, bag_ends[:-1])

    def _check_parameters(self, smoothness: Array | None) -> None:
        optional = [name for name in ("gamma_l", "kernel_gamma") if getattr(self, name) is not None]
        self._check_positive_numbers("gamma_a", "graph_gamma", "temperature", *optional)
        self._check_positive_numbers("gamma_i", allow_zero=True)
        self._check_positive_integers("n_neighbors", "max_iter")
        self._check_choice("kernel", "linear", "rbf")
        self._check_choice("laplacian", *LAPLACIANS)
        self._check_choice("init", "mean", "consensus")
        self._check_choice("solver", "fast", "cvxpy")
        if smoothness is None:
            return
        shape = (self.n_features_in_, self.n_features_in_)
        if self.solver != "fast" or self.kernel != "linear" or smoothness.shape != shape:
            raise ValueError(
                f"smoothness needs the fast solver, the linear kernel and shape {shape}: leave "
                "it out."
            )

    def _initialize_witnesses(
        self, stack: Stack, signs: Array, prior: Iterable[Array] | None
    ) -> Array:
        """Return the starting weight of each instance of the positive bags."""
        positives = stack.select(signs > 0)
        weights = check_prior(prior, positives)
        if self.init == "consensus":
            weights = weights * weigh_by_consensus(stack, signs, self.temperature)
        return positives.normalize(weights)

    def _make_laplacian(self, stack: Stack) -> Matrix:
        """Return the graph's Laplacian, or zeros where the graph has no weight anyway."""
        if self.gamma_i == 0:
            return sparse.csr_matrix((stack.n_instances, stack.n_instances))
        return build_laplacian(stack.instances, self.n_neighbors, self.graph_gamma, self.laplacian)

    def _fit_primal_form(
        self, labelled: Stack, is_positive: Array, smoothness: Array, start: Array
    ) -> CccpSolution:
        """Fit a linear f through a problem with one unknown per feature."""
        self.smoothness_ = smoothness
        penalty = self.gamma_a * np.eye(self.n_features_in_) + self.gamma_i * smoothness
        solution = self._solve(labelled, is_positive, penalty, start)
        self.coef_ = solution.w
        return solution

    def _fit_as_written(self, stack: Stack, signs: Array, start: Array) -> CccpSolution:
        """Fit equation 14, whose unknowns are the alpha of f = K alpha."""
        gram = self._fit_kernel(stack)
        roughness = compute_smoothness(gram, self._make_laplacian(stack))
        labelled, is_positive = select_labelled(Stack(gram, stack.sizes), signs)
        penalty = self.gamma_a * gram + self.gamma_i * roughness
        solution = self._solve(labelled, is_positive, penalty, start)
        self._store_expansion(stack, solution.w)
        return solution

    def _fit_kernel_form(self, stack: Stack, signs: Array, start: Array) -> CccpSolution:
        """Fit the same alpha through a problem with one unknown per labelled instance."""
        gram = self._fit_kernel(stack)
        labelled_rows = np.flatnonzero(signs[stack.bag_index])
        ratio = self.gamma_i / self.gamma_a
        deformation = compute_deformation(gram, self._make_laplacian(stack), ratio, labelled_rows)
        features = factorize_kernel(gram[labelled_rows] @ deformation)
        labelled = Stack(features, stack.sizes[signs != 0])
        penalty = self.gamma_a * np.eye(len(labelled_rows))
        solution = self._solve(labelled, signs[signs != 0] > 0, penalty, start)
        coefficients = solve_triangular(features, solution.w, lower=True, trans="T")
        self._store_expansion(stack, deformation @ coefficients)
        return solution

    def _solve(
        self, labelled: Stack, is_positive: Array, penalty: Array, start: Array
    ) -> CccpSolution:
        """Run CCCP on the labelled bags, whose instances are given as linear features."""
        labelled = Stack(dense(labelled.instances).astype(float, copy=False), labelled.sizes)
        positives = labelled.select(is_positive)
        negatives = labelled.select(~is_positive).instances
        gamma_l = self.gamma_l or len(positives) / len(negatives)
        problem = CccpProblem(positives, negatives, penalty, gamma_l)
        if self.solver == "cvxpy":
            from mil._common.cvxpy_step import make_cvxpy_step  # only this solver needs cvxpy

            step = make_cvxpy_step(problem)
        else:
            step = make_fast_step(problem)
        solution = run_cccp(problem, step, start, self.max_iter if self.refine else 1)
        if self.refine and not solution.converged:
            message = f"The witnesses still changed after {self.max_iter} steps: raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)
        return solution

    def _fit_kernel(self, stack: Stack) -> Array:
        """Choose the kernel's width, and return the kernel between all training instances."""
        instances = stack.instances.astype(float, copy=False)
        self._gamma = self.kernel_gamma or _choose_kernel_gamma(instances)
        return self._compute_kernel(instances, instances)

    def _store_expansion(self, stack: Stack, alpha: Array) -> None:
        """Set the attributes that `_score` needs for f = K alpha."""
        if self.kernel == "linear":
            self.coef_ = stack.instances.T @ alpha
        else:
            self.instances_ = stack.instances.astype(float, copy=False)
            self.dual_coef_ = alpha

    def _compute_kernel(self, rows: Matrix, columns: Matrix) -> Array:
        if self.kernel == "linear":
            return dense(linear_kernel(rows, columns))
        return dense(rbf_kernel(rows, columns, self._gamma))

    def _score(self, instances: Matrix) -> Array:
        if self.kernel == "linear":
            return np.asarray(instances @ self.coef_ + self.intercept_)
        kernel = self._compute_kernel(instances, self.instances_)
        return np.asarray(kernel @ self.dual_coef_ + self.intercept_)


def _choose_kernel_gamma(instances: Matrix) -> float:
    """Return the default RBF gamma, which is one over the instances' total variance."""
    mean_squared_norm = square(instances).sum() / instances.shape[0]
    variance = float(mean_squared_norm - np.square(instances.mean(axis=0)).sum())
    return 1 / max(variance, MIN_VARIANCE)
