"""MILES: bags embedded by their likeness to every instance, and a sparse linear SVM."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from mil._bags import Array, Stack, total_variance
from mil._common.base import WholeBagClassifier, balanced, labelled
from mil._common.graph import nearest_in_bags

# The program starts small, and each round takes in this many of the columns that would lower it.
COLUMNS_A_ROUND = 100


class MILES(WholeBagClassifier):
    """Multiple-instance learning via embedded instance selection (Chen, Bi and Wang, PAMI 2006).

    Each training instance is a concept, and a bag's feature for it is the RBF kernel to the bag's
    nearest instance. A 1-norm SVM, solved as a linear program, keeps few of them.

    Parameters
    ----------
    C : float
        Weight of the mean hinge loss, in which both classes count alike, against the 1-norm.
    sharpness : float
        The kernel is exp(-sharpness * distance^2 / the instances' total variance).

    Attributes
    ----------
    concepts_, coef_, intercept_ : the instances that were kept, their weights, and the offset.
    """

    def __init__(self, C: float = 200.0, sharpness: float = 1.0) -> None:  # noqa: N803
        self.C = C
        self.sharpness = sharpness

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._expect_number("C", "sharpness")
        stack, positive = labelled(stack, signs)
        self.gamma_ = self.sharpness / total_variance(stack.instances)
        embedded = np.exp(-self.gamma_ * nearest_in_bags(stack.instances, stack).T)
        weights, self.intercept_ = one_norm_svm(embedded, positive, self.C * balanced(positive))
        kept = np.flatnonzero(weights) if weights.any() else [0]
        self.concepts_, self.coef_ = stack.instances[kept], weights[kept]

    def _bag_scores(self, stack: Stack) -> Array:
        embedded = np.exp(-self.gamma_ * nearest_in_bags(self.concepts_, stack))
        return np.asarray(self.coef_ @ embedded + self.intercept_)


def one_norm_svm(rows: Array, positive: Array, costs: Array) -> tuple[Array, float]:
    """Return the w and b that minimise |w|_1 + costs . hinge, from the dual's multipliers."""
    signs = np.where(positive, 1.0, -1.0)
    signed = (rows * signs[:, None]).T
    limits, taken = np.vstack([signed, -signed]), np.zeros(2 * len(signed), bool)
    duals, bounds = costs, np.column_stack([0 * costs, costs])
    while True:
        excess = np.where(taken, 0, limits @ duals - 1)
        worst = np.argsort(-excess, kind="stable")[:COLUMNS_A_ROUND]
        if taken.any() and excess[worst[0]] < 1e-7:
            break
        taken[worst] = True
        ones = np.ones(taken.sum())
        solved = linprog(
            -np.ones(len(signs)),
            sparse.csr_matrix(limits[taken]),
            ones,
            [signs],
            [0],
            bounds,
            options={"presolve": False},
        )
        duals = solved.x
    parts = np.zeros(len(taken))
    parts[taken] = -solved.ineqlin.marginals
    return np.subtract(*np.split(parts, 2)), float(-solved.eqlin.marginals[0])
