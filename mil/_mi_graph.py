"""miGraph: a kernel between bags, in which instances that are alike count as one."""

import numpy as np
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from mil._bags import Array, Matrix, Stack, total_variance
from mil._common.base import WholeBagClassifier, balanced, labelled
from mil._common.graph import distances, kernel_sums


class miGraph(WholeBagClassifier):  # noqa: N801 - the paper's MIGraph is another method
    """The clique kernel of Zhou, Sun and Li (ICML 2009), with an SVM.

    Within a bag, instances that are nearer than the bag's mean distance are joined, and each weighs
    one over its number of edges. The kernel is the weighted mean of the RBF kernel between two
    bags' instances, here normalised so that each bag's kernel with itself is one. A rare
    class's unseen bags score lower than its own, so `intercept_` centres the two classes' held-out
    scores on zero.

    Parameters
    ----------
    C : float
        The SVM's cost; both classes count alike.
    sharpness : float
        The RBF kernel is exp(-sharpness * distance^2 / the instances' total variance).
    """

    def __init__(self, C: float = 3.0, sharpness: float = 1.0) -> None:  # noqa: N803
        self.C = C
        self.sharpness = sharpness

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._expect_number("C", "sharpness")
        stack, positive = labelled(stack, signs)
        self.gamma_ = self.sharpness / total_variance(stack.instances)
        self._instances, self._summing = stack.instances, self._weighing(stack)
        svm = SVC(kernel="precomputed", C=self.C, class_weight="balanced", tol=1e-6)
        self.classifier_, self.intercept_ = svm.fit(kernel := self._kernel(stack), positive), 0.0
        if (folds := min(5, positive.sum(), (~positive).sum())) > 1:
            held = cross_val_predict(svm, kernel, positive, cv=folds, method="decision_function")
            self.intercept_ = -float(balanced(positive) @ held)

    def _bag_scores(self, stack: Stack) -> Array:
        return np.asarray(self.classifier_.decision_function(self._kernel(stack)) + self.intercept_)

    def _kernel(self, stack: Stack) -> Array:
        sums = kernel_sums(stack.instances, self._instances, self.gamma_, self._summing)
        return np.asarray(self._weighing(stack) @ sums)

    def _weighing(self, stack: Stack) -> Matrix:
        return stack.summing(np.concatenate([*map(self._weights, stack.split(stack.instances))]))

    def _weights(self, bag: Matrix) -> Array:
        if bag.shape[0] == 1:
            return np.ones(1)
        kernel = np.exp(-self.gamma_ * distances(bag, bag))
        weights = 1 / (kernel >= kernel.mean() - 1e-12).sum(axis=1)
        return np.asarray(weights / np.sqrt(weights @ kernel @ weights))
