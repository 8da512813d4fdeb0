"""One CCCP step as the IL-SMIL paper states it. The fast solver is tested against this."""

import cvxpy
import numpy as np

from mil._bags import Array
from mil._common.cccp import CccpProblem, Step


def make_cvxpy_step(problem: CccpProblem) -> Step:
    """Return a step that minimises equation 14 with cvxpy.

    In the paper's terms `w` is alpha, the features are rows of K, and the problem's `penalty` is
    gamma_a K + gamma_i / n^2 K L K.
    """

    def step(witnesses: Array) -> Array:
        w = cvxpy.Variable(len(problem.penalty))
        slack = cvxpy.Variable(len(witnesses), nonneg=True)
        cost = (
            cvxpy.quad_form(w, (problem.penalty + problem.penalty.T) / 2, assume_PSD=True)
            + cvxpy.sum_squares(slack)
            + problem.gamma_l * cvxpy.sum_squares(problem.negatives @ w + 1)
        )
        cvxpy.Problem(cvxpy.Minimize(cost), [1 - witnesses @ w <= slack]).solve(cvxpy.CLARABEL)
        return np.asarray(w.value)

    return step
