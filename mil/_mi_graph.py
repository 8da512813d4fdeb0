"""miGraph: a kernel between bags, in which instances that are alike count as one."""

import numpy as np
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from mil._bags import Array, Matrix, Stack
from mil._common.base import WholeBagClassifier, compute_balanced_weights, select_labelled
from mil._common.columns import compute_total_variance
from mil._common.graph import compute_distances, compute_kernel_sums

# The most folds of the cross-validation that sets `intercept_`.
INTERCEPT_FOLDS = 5


class miGraph(WholeBagClassifier):  # noqa: N801 - the paper's MIGraph is another method
    """An SVM with the clique kernel of Zhou, Sun and Li (ICML 2009).

    Within a bag, instances that are nearer than the bag's mean distance are joined, and each weighs
    one over its number of edges. The kernel is the weighted mean of the RBF kernel between two
    bags' instances, here normalised so that each bag's kernel with itself is one.

    Parameters
    ----------
    C : float, default=3.0
        The SVM's cost; both classes count alike.
    sharpness : float, default=1.0
        The RBF kernel is exp(-sharpness * distance^2 / the instances' total variance).

    Attributes
    ----------
    gamma_ : float
        The RBF kernel's gamma.
    classifier_ : sklearn.svm.SVC
        The fitted SVM.
    intercept_ : float
        The shift that centres the two classes' held-out scores on zero. Without it, a rare class's
        new bags would score lower than its training bags.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> miGraph().fit(bags, [1, 1, 0, 0]).predict(bags).tolist()
    [1, 1, 0, 0]
    """

    def __init__(self, C: float = 3.0, sharpness: float = 1.0) -> None:  # noqa: N803
        self.C = C
        self.sharpness = sharpness

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._check_positive_numbers("C", "sharpness")
        stack, is_positive = select_labelled(stack, signs)
        self.gamma_ = self.sharpness / compute_total_variance(stack.instances)
        self._instances = stack.instances
        self._summing = self._make_pooling_matrix(stack)
        kernel = self._compute_kernel(stack)
        svm = SVC(kernel="precomputed", C=self.C, class_weight="balanced", tol=1e-6)
        self.classifier_ = svm.fit(kernel, is_positive)

        self.intercept_ = 0.0
        n_folds = min(INTERCEPT_FOLDS, is_positive.sum(), (~is_positive).sum())
        if n_folds > 1:
            held_out_scores = cross_val_predict(
                svm, kernel, is_positive, cv=n_folds, method="decision_function"
            )
            self.intercept_ = -float(compute_balanced_weights(is_positive) @ held_out_scores)

    def _score_bags(self, stack: Stack) -> Array:
        kernel = self._compute_kernel(stack)
        return np.asarray(self.classifier_.decision_function(kernel) + self.intercept_)

    def _compute_kernel(self, stack: Stack) -> Array:
        """Return the kernel from each of these bags to each training bag."""
        sums = compute_kernel_sums(stack.instances, self._instances, self.gamma_, self._summing)
        return np.asarray(self._make_pooling_matrix(stack) @ sums)

    def _make_pooling_matrix(self, stack: Stack) -> Matrix:
        weights = [self._weigh_instances(bag) for bag in stack.split(stack.instances)]
        return stack.make_pooling_matrix(np.concatenate(weights))

    def _weigh_instances(self, bag: Matrix) -> Array:
        """Return one over each instance's number of edges, scaled to give the bag unit norm."""
        if bag.shape[0] == 1:
            return np.ones(1)
        kernel = np.exp(-self.gamma_ * compute_distances(bag, bag))
        is_edge = kernel >= kernel.mean() - 1e-12
        weights = 1 / is_edge.sum(axis=1)
        return np.asarray(weights / np.sqrt(weights @ kernel @ weights))
