"""Base of the learners that choose instance labels and hand them to an ordinary classifier."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.svm import SVC

from mil._bags import Array, Matrix, Stack, dense
from mil._common.base import BagClassifier

KERNELS = ("linear", "poly", "rbf")


class InstanceClassifier(BagClassifier):
    """A learner whose `classifier` is a kernel's name or any scikit-learn classifier."""

    classifier: Any

    def _ready_svm(self, kernel: str) -> SVC:
        # Witnesses are few among the negatives; at scikit-learn's C=1 they are outvoted.
        return SVC(kernel=kernel, C=10, coef0=1)

    def _train(self, instances: Matrix, positive: Array) -> None:
        if isinstance(self.classifier, str):
            self._expect_choice("classifier", *KERNELS)
            model = self._ready_svm(self.classifier)
        else:
            self._expect("classifier", hasattr(self.classifier, "fit"), "a classifier or a kernel")
            model = clone(self.classifier)
        self._sparse = sparse.issparse(instances)
        self.classifier_ = model.fit(instances, positive.astype(int))

    def _train_on_witnesses(self, stack: Stack, signs: Array, witnesses: Matrix) -> None:
        """Train with `witnesses` against every instance of the negative bags."""
        negatives = stack.select(signs < 0).instances
        join = sparse.vstack if sparse.issparse(negatives) else np.vstack
        instances = join([witnesses, negatives])
        self._train(instances, np.arange(instances.shape[0]) < witnesses.shape[0])

    def _score(self, instances: Matrix) -> Array:
        instances = sparse.csr_matrix(instances) if self._sparse else dense(instances)
        if hasattr(self.classifier_, "decision_function"):
            return np.asarray(self.classifier_.decision_function(instances))
        if hasattr(self.classifier_, "predict_proba"):
            return np.asarray(2 * self.classifier_.predict_proba(instances)[:, 1] - 1)
        return np.asarray(2.0 * self.classifier_.predict(instances) - 1)
