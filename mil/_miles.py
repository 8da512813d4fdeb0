"""MILES: bags embedded by their similarity to every instance, and a sparse linear SVM."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from mil._bags import Array, Stack
from mil._common.base import WholeBagClassifier, compute_balanced_weights, select_labelled
from mil._common.columns import compute_total_variance
from mil._common.graph import compute_bag_distances

# The linear program starts small, and each round adds this many of the most violated constraints.
CONSTRAINTS_PER_ROUND = 100
# It is solved when no constraint that is left out is violated by this much.
VIOLATION_TOLERANCE = 1e-7


class MILES(WholeBagClassifier):
    """Multiple-instance learning via embedded instance selection (Chen, Bi and Wang, PAMI 2006).

    Each training instance is a concept, and a bag's feature for it is the RBF kernel to the bag's
    nearest instance. A 1-norm SVM, solved as a linear program, selects a few of the concepts.

    Parameters
    ----------
    C : float, default=200.0
        The weight of the mean hinge loss, in which both classes count alike, against the 1-norm.
    sharpness : float, default=1.0
        The kernel is exp(-sharpness * distance^2 / the instances' total variance).

    Attributes
    ----------
    concepts_ : array of shape (concepts, features)
        The instances that were selected.
    coef_ : ndarray of shape (concepts,)
        Their weights.
    intercept_ : float
        The SVM's offset.
    gamma_ : float
        The RBF kernel's gamma.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> MILES().fit(bags, [1, 1, 0, 0]).predict(bags).tolist()
    [1, 1, 0, 0]
    """

    def __init__(self, C: float = 200.0, sharpness: float = 1.0) -> None:  # noqa: N803
        self.C = C
        self.sharpness = sharpness

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._check_positive_numbers("C", "sharpness")
        stack, is_positive = select_labelled(stack, signs)
        self.gamma_ = self.sharpness / compute_total_variance(stack.instances)
        embedding = np.exp(-self.gamma_ * compute_bag_distances(stack.instances, stack).T)
        costs = self.C * compute_balanced_weights(is_positive)
        weights, self.intercept_ = solve_one_norm_svm(embedding, is_positive, costs)
        # Scoring needs at least one concept, even if its weight is zero.
        selected = np.flatnonzero(weights) if weights.any() else [0]
        self.concepts_ = stack.instances[selected]
        self.coef_ = weights[selected]

    def _score_bags(self, stack: Stack) -> Array:
        embedding = np.exp(-self.gamma_ * compute_bag_distances(self.concepts_, stack))
        return np.asarray(self.coef_ @ embedding + self.intercept_)


def solve_one_norm_svm(rows: Array, is_positive: Array, costs: Array) -> tuple[Array, float]:
    """Return the w and b that minimise |w|_1 + costs . hinge.

    It solves the dual, which has two constraints for each feature. They are added as they are
    violated, and their multipliers are the positive and the negative part of w.
    """
    signs = np.where(is_positive, 1.0, -1.0)
    signed_features = (rows * signs[:, None]).T
    constraints = np.vstack([signed_features, -signed_features])
    is_active = np.zeros(len(constraints), bool)
    bounds = np.column_stack([np.zeros_like(costs), costs])
    duals = costs
    while True:
        violations = np.where(is_active, 0, constraints @ duals - 1)
        worst = np.argsort(-violations, kind="stable")[:CONSTRAINTS_PER_ROUND]
        if is_active.any() and violations[worst[0]] < VIOLATION_TOLERANCE:
            break
        is_active[worst] = True
        solution = linprog(
            c=-np.ones(len(signs)),
            A_ub=sparse.csr_matrix(constraints[is_active]),
            b_ub=np.ones(is_active.sum()),
            A_eq=[signs],
            b_eq=[0],
            bounds=bounds,
            options={"presolve": False},
        )
        duals = solution.x
    multipliers = np.zeros(len(constraints))
    multipliers[is_active] = -solution.ineqlin.marginals
    positive_part, negative_part = np.split(multipliers, 2)
    return positive_part - negative_part, float(-solution.eqlin.marginals[0])
