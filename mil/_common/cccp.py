"""IL-SMIL's optimisation by the concave-convex procedure, CCCP (the paper's equations 7 to 12).

The function to be learned is linear in its features. Kernels are turned into features first.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.optimize import nnls

from mil._bags import Array, Stack

# Solves the convex subproblem: maps the witnesses, one row for each positive bag, to the best w.
Step = Callable[[Array], Array]

# Scores this close, relative to the largest, are tied. Equal instances can differ in their last
# bits, depending on where they sit in a matrix product.
TIE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class CccpProblem:
    """The problem of minimising w' penalty w + sum hinge(1 - best f)^2 + gamma_l sum (f + 1)^2.

    Here f = features @ w. The first sum is over the positive bags, and the second over the
    instances of the negative ones.
    """

    positives: Stack
    negatives: Array
    penalty: Array
    gamma_l: float

    def compute_objective(self, w: Array) -> float:
        """Return the value to be minimised, which is equation 7."""
        slack = np.maximum(0, 1 - self.positives.max(self.positives.instances @ w))
        errors = self.negatives @ w + 1
        return float(w @ self.penalty @ w + slack @ slack + self.gamma_l * errors @ errors)


@dataclass(frozen=True)
class CccpSolution:
    """The result of `run_cccp`.

    `witness_weights` is the subgradient that the last step used; it sums to one in each bag.
    `objective` has a value for each step.
    """

    w: Array
    witness_weights: Array
    objective: list[float]
    converged: bool


def make_fast_step(problem: CccpProblem) -> Step:
    """Return a step that solves the subproblem's dual, which has one unknown per positive bag.

    With A = penalty + gamma_l N'N, the negatives N alone give w0 = -gamma_l A^-1 N'1. For witnesses
    Z the optimum is w0 + A^-1 Z's, where the slacks s >= 0 minimise
    s'(Z A^-1 Z' + I)s / 2 - s'(1 - Z w0): a non-negative least squares.
    """
    negatives = problem.negatives
    curvature = problem.penalty + problem.gamma_l * (negatives.T @ negatives)
    factor = cho_factor(curvature, lower=True, overwrite_a=True, check_finite=False)
    w0 = cho_solve(factor, -problem.gamma_l * negatives.sum(axis=0), check_finite=False)

    def step(witnesses: Array) -> Array:
        directions = cho_solve(factor, witnesses.T, check_finite=False)
        root = cholesky(witnesses @ directions + np.eye(len(witnesses)), check_finite=False)
        target = solve_triangular(root, 1 - witnesses @ w0, trans="T", check_finite=False)
        slacks, _ = nnls(root, target)
        return np.asarray(w0 + directions @ slacks)

    return step


def run_cccp(
    problem: CccpProblem, step: Step, witness_weights: Array, max_iter: int
) -> CccpSolution:
    """Alternate between solving for fixed witnesses and choosing them anew, until they repeat."""
    positives = problem.positives
    objective = []
    while True:
        w = step(positives.pool(witness_weights))
        objective.append(problem.compute_objective(w))
        next_weights = compute_subgradient(positives, positives.instances @ w)
        converged = np.array_equal(next_weights, witness_weights)
        if converged or len(objective) == max_iter:
            return CccpSolution(w, witness_weights, objective, converged)
        witness_weights = next_weights


def compute_subgradient(bags: Stack, scores: Array) -> Array:
    """Return equation 11's weights: the instances that tie for their bag's top score share it.

    >>> bags = Stack(np.eye(4), np.array([3, 1]))
    >>> compute_subgradient(bags, np.array([2.0, 1, 2, 0])).tolist()
    [0.5, 0.0, 0.5, 1.0]
    """
    tolerance = TIE_TOLERANCE * np.abs(scores).max()
    is_top = scores >= bags.max(scores)[bags.bag_index] - tolerance
    return bags.normalize(is_top.astype(float))
