"""IL-SMIL's optimisation (equations 7 to 12), for a function that is linear in its features."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.optimize import nnls

from mil._bags import Array, Stack

Step = Callable[[Array], Array]


@dataclass(frozen=True)
class Problem:
    """Minimise w' penalty w + sum of hinge(1 - best f)^2 + gamma_l * sum of (f + 1)^2.

    Here f = features @ w. The first sum is over the positive bags, and the second over the
    instances of the negative ones.
    """

    positives: Stack
    negatives: Array
    penalty: Array
    gamma_l: float

    def objective(self, w: Array) -> float:
        slack = np.maximum(0, 1 - self.positives.max(self.positives.instances @ w))
        errors = self.negatives @ w + 1
        return float(w @ self.penalty @ w + slack @ slack + self.gamma_l * errors @ errors)


@dataclass(frozen=True)
class Solution:
    """`weights` is the subgradient that the last step used; it sums to one in each bag."""

    w: Array
    weights: Array
    objective: list[float]
    converged: bool


def fast_step(problem: Problem) -> Step:
    """Solve each convex subproblem through its dual, which has one unknown per positive bag.

    With A = penalty + gamma_l N'N, the negatives alone give w0 = -gamma_l A^-1 N'1. For witnesses
    Z the optimum is w0 + A^-1 Z's, where the slacks s >= 0 minimise
    s'(Z A^-1 Z' + I)s / 2 - s'(1 - Z w0): a non-negative least squares.
    """
    negatives = problem.negatives
    curvature = problem.penalty + problem.gamma_l * (negatives.T @ negatives)
    factor = cho_factor(curvature, lower=True, overwrite_a=True, check_finite=False)
    start = cho_solve(factor, -problem.gamma_l * negatives.sum(axis=0), check_finite=False)

    def step(witnesses: Array) -> Array:
        pulls = cho_solve(factor, witnesses.T, check_finite=False)
        root = cholesky(witnesses @ pulls + np.eye(len(witnesses)), check_finite=False)
        target = solve_triangular(root, 1 - witnesses @ start, trans="T", check_finite=False)
        return np.asarray(start + pulls @ nnls(root, target)[0])

    return step


def cccp(problem: Problem, step: Step, weights: Array, max_iter: int) -> Solution:
    """Alternate between solving for fixed witnesses and choosing them anew, until they repeat."""
    positives, history = problem.positives, []
    while True:
        w = step(positives.pool(weights))
        history.append(problem.objective(w))
        chosen = subgradient(positives, positives.instances @ w)
        converged = np.array_equal(chosen, weights)
        if converged or len(history) == max_iter:
            return Solution(w, weights, history, converged)
        weights = chosen


def subgradient(bags: Stack, scores: Array) -> Array:
    """Equation 11: the instances that tie for their bag's top score share its weight.

    >>> subgradient(Stack(np.eye(4), np.array([3, 1])), np.array([2.0, 1, 2, 0])).tolist()
    [0.5, 0.0, 0.5, 1.0]
    """
    # Equal instances can differ in their last bits, by where they sit in a matrix product.
    tolerance = 1e-9 * np.abs(scores).max()
    return bags.shares(1.0 * (scores >= bags.max(scores)[bags.owner] - tolerance))
