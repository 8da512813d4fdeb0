"""IL-SMIL: manifold regularisation over an instance graph, solved by CCCP."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

from mil._bags import Array, Bags, Matrix, Stack, dense
from mil._common.base import BagClassifier, best_cut
from mil._common.cccp import Problem, Solution, cccp, fast_step
from mil._common.consensus import TEMPERATURE, checked_prior, consensus_witnesses
from mil._common.graph import laplacian
from mil._common.regularizers import deformation, kernel_features, smoothness_matrix


class ILSMIL(BagClassifier):
    """Instance-level semi-supervised multiple instance learning (Jia and Zhang, AAAI 2008).

    Unlabelled bags (None or NaN) join the graph. The defaults assume features scaled to [0, 1];
    for text the paper uses `n_neighbors=30, graph_gamma=0.5`.

    The paper only ranks bags, and its f has no offset. So that `predict` is usable, scores are
    f + `intercept_`, which is zero unless another cut separates the labelled bags better.

    Parameters
    ----------
    gamma_a, gamma_i : float
        Weights of the function's norm and of its roughness on the graph (equation 6).
    n_neighbors, graph_gamma : int, float
        The graph joins nearest neighbours with weight exp(-graph_gamma * distance^2).
    gamma_l : float, optional
        Weight of a negative instance; by default positive bags / negative instances.
    kernel : "linear" or "rbf"
    kernel_gamma : float, optional
        The RBF kernel's gamma; by default 1 / the instances' total variance.
    init : "mean" or "consensus"
        Start from f = 0, where equation 11 gives each positive bag's mean, or from the instances
        that the positive bags share and the others lack. Consensus expects unit-length rows.
    temperature : float
        Consensus witnesses are a softmax at this temperature; a higher one blends more instances.
    refine : bool
        Run CCCP. If false, solve once for the starting witnesses.
    solver : "fast" or "cvxpy"
        "cvxpy" solves equation 14 as written, with one unknown per instance, far more slowly.
    max_iter : int
        Most CCCP steps; reaching it gives a `ConvergenceWarning`.

    Attributes
    ----------
    witnesses_ : array of shape (positive bags,)
        For each positive bag in order, the index of its top instance; the earliest wins ties.
    witness_weights_ : list of arrays
        For each positive bag, the weight that the last step gave each instance.
    objective_ : array of shape (n_iter_,)
        Equation 7 after each step; it never rises.
    coef_ : array of shape (features,), for the linear kernel.
    intercept_ : float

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
        """Learn from bags and their labels; None or NaN leaves a bag unlabelled.

        `smoothness` replaces the graph by a ready (features, features) matrix X'LX / n^2, such as
        another fit's `smoothness_`. It needs the fast solver and the linear kernel.

        `prior` has an array for each positive bag, of weights above zero that say how likely each
        instance is to be the witness. They multiply the starting weights.
        """
        self._fit(*self._check_training(bags, y), smoothness, prior)
        return self

    def _fit(
        self,
        stack: Stack,
        signs: Array,
        smoothness: Array | None = None,
        prior: Iterable[Array] | None = None,
    ) -> None:
        self._check_parameters(smoothness)
        start = self._starting_witnesses(stack, signs, prior)
        labelled, known = stack.select(signs != 0), signs[signs != 0]
        count, width = stack.instances.shape
        if self.solver == "cvxpy":
            solution = self._fit_as_written(stack, signs, start)
        # With more features than instances, as in text, the kernel form is the smaller problem.
        elif self.kernel == "linear" and (smoothness is not None or width <= max(count, 500)):
            self.smoothness_ = self._smoothness(stack) if smoothness is None else smoothness
            penalty = self.gamma_a * np.eye(width) + self.gamma_i * self.smoothness_
            solution = self._solve(labelled, known, penalty, start)
            self.coef_ = solution.w
        else:
            solution = self._fit_expansion(stack, signs, start)

        self.objective_, self.n_iter_ = np.array(solution.objective), len(solution.objective)
        self.intercept_ = 0.0
        scores = self._score(labelled.instances)
        self.intercept_ -= best_cut(labelled.max(scores), known > 0)
        self.witnesses_ = (labelled.argmax(scores) - labelled.starts)[known > 0]
        self.witness_weights_ = np.split(solution.weights, np.cumsum(stack.sizes[signs > 0])[:-1])

    def _check_parameters(self, smoothness: Array | None) -> None:
        optional = [name for name in ("gamma_l", "kernel_gamma") if getattr(self, name) is not None]
        self._expect_number("gamma_a", "graph_gamma", "temperature", *optional)
        self._expect_number("gamma_i", zero=True)
        self._expect_count("n_neighbors", "max_iter")
        self._expect_choice("kernel", "linear", "rbf")
        self._expect_choice("init", "mean", "consensus")
        self._expect_choice("solver", "fast", "cvxpy")
        square, fast_linear = (
            (self.n_features_in_,) * 2,
            (self.solver, self.kernel) == ("fast", "linear"),
        )
        if smoothness is not None and not (fast_linear and smoothness.shape == square):
            raise ValueError(
                f"smoothness needs the fast solver, the linear kernel and shape {square}: leave "
                "it out."
            )

    def _starting_witnesses(
        self, stack: Stack, signs: Array, prior: Iterable[Array] | None
    ) -> Array:
        positives = stack.select(signs > 0)
        weights = checked_prior(prior, positives)
        if self.init == "consensus":
            weights = weights * consensus_witnesses(stack, signs, self.temperature)
        return positives.shares(weights)

    def _laplacian(self, stack: Stack) -> Matrix:
        if self.gamma_i == 0:
            return sparse.csr_matrix((len(stack.owner),) * 2)
        return laplacian(stack.instances, self.n_neighbors, self.graph_gamma)

    def _smoothness(self, stack: Stack) -> Array:
        return dense(smoothness_matrix(stack.instances, self._laplacian(stack)))

    def _solve(self, labelled: Stack, signs: Array, penalty: Array, start: Array) -> Solution:
        labelled = Stack(dense(labelled.instances).astype(float, copy=False), labelled.sizes)
        positives, negatives = labelled.select(signs > 0), labelled.select(signs < 0).instances
        gamma_l = self.gamma_l or len(positives) / len(negatives)
        problem = Problem(positives, negatives, penalty, gamma_l)
        if self.solver == "cvxpy":
            from mil._common.cvxpy_step import cvxpy_step

            step = cvxpy_step(problem)
        else:
            step = fast_step(problem)
        solution = cccp(problem, step, start, self.max_iter if self.refine else 1)
        if self.refine and not solution.converged:
            message = f"The witnesses still changed after {self.max_iter} steps: raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return solution

    def _fit_as_written(self, stack: Stack, signs: Array, start: Array) -> Solution:
        """Fit equation 14, whose unknowns are the alpha of f = K alpha."""
        gram = self._gram(stack)
        roughness = smoothness_matrix(gram, self._laplacian(stack))
        labelled = Stack(gram, stack.sizes).select(signs != 0)
        penalty = self.gamma_a * gram + self.gamma_i * roughness
        solution = self._solve(labelled, signs[signs != 0], penalty, start)
        self._keep_expansion(stack, solution.w)
        return solution

    def _fit_expansion(self, stack: Stack, signs: Array, start: Array) -> Solution:
        """Fit the same alpha through a problem with one unknown per labelled instance."""
        gram, rows = self._gram(stack), np.flatnonzero(signs[stack.owner])
        ratio = self.gamma_i / (self.gamma_a * len(gram) ** 2)
        expansion = deformation(gram, self._laplacian(stack), ratio, rows)
        features = kernel_features(gram[rows] @ expansion)
        labelled = Stack(features, stack.sizes[signs != 0])
        solution = self._solve(labelled, signs[signs != 0], self.gamma_a * np.eye(len(rows)), start)
        pulls = solve_triangular(features, solution.w, lower=True, trans="T")
        self._keep_expansion(stack, expansion @ pulls)
        return solution

    def _gram(self, stack: Stack) -> Array:
        instances = stack.instances.astype(float, copy=False)
        self._gamma = self.kernel_gamma or 1 / max(_total_variance(instances), 1e-12)
        return self._kernel(instances, instances)

    def _keep_expansion(self, stack: Stack, alpha: Array) -> None:
        if self.kernel == "linear":
            self.coef_ = stack.instances.T @ alpha
        else:
            self.instances_, self.dual_coef_ = stack.instances.astype(float, copy=False), alpha

    def _kernel(self, rows: Matrix, columns: Matrix) -> Array:
        if self.kernel == "linear":
            return dense(linear_kernel(rows, columns))
        return dense(rbf_kernel(rows, columns, self._gamma))

    def _score(self, instances: Matrix) -> Array:
        if self.kernel == "linear":
            return np.asarray(instances @ self.coef_ + self.intercept_)
        kernel = self._kernel(instances, self.instances_)
        return np.asarray(kernel @ self.dual_coef_ + self.intercept_)


def _total_variance(instances: Matrix) -> float:
    squares = instances.multiply(instances) if sparse.issparse(instances) else instances**2
    return float(squares.sum() / instances.shape[0] - np.square(instances.mean(axis=0)).sum())
