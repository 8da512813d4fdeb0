"""Base class of the learners that label instances and hand them to an ordinary classifier."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.svm import SVC

from mil._bags import Array, Matrix, Stack, dense
from mil._common.base import BagClassifier

KERNELS = ("linear", "poly", "rbf")
# Witnesses are few among the negatives; at scikit-learn's C=1 they are outvoted.
WITNESS_SVM_COST = 10


class InstanceClassifier(BagClassifier):
    """A learner whose `classifier` is a kernel's name or any scikit-learn classifier."""

    classifier: Any

    def _make_svm(self, kernel: str) -> SVC:
        """Return the SVM that a kernel's name stands for."""
        return SVC(kernel=kernel, C=WITNESS_SVM_COST, coef0=1)

    def _train(self, instances: Matrix, is_positive: Array) -> None:
        """Fit `classifier_` to labelled instances."""
        if isinstance(self.classifier, str):
            self._check_choice("classifier", *KERNELS)
            model = self._make_svm(self.classifier)
        else:
            can_fit = hasattr(self.classifier, "fit")
            self._check_parameter("classifier", can_fit, "a classifier or a kernel")
            model = clone(self.classifier)
        self._sparse = sparse.issparse(instances)
        self.classifier_ = model.fit(instances, is_positive.astype(int))

    def _train_on_witnesses(self, stack: Stack, signs: Array, witnesses: Matrix) -> None:
        """Fit `classifier_` to the witnesses against every instance of the negative bags."""
        negatives = stack.select(signs < 0).instances
        vstack = sparse.vstack if sparse.issparse(negatives) else np.vstack
        instances = vstack([witnesses, negatives])
        self._train(instances, np.arange(instances.shape[0]) < witnesses.shape[0])

    def _score(self, instances: Matrix) -> Array:
        return self._apply_classifier(instances)

    def _apply_classifier(self, rows: Matrix) -> Array:
        """Return the finest score that `classifier_` offers, with its boundary at zero."""
        rows = sparse.csr_matrix(rows) if self._sparse else dense(rows)
        if hasattr(self.classifier_, "decision_function"):
            return np.asarray(self.classifier_.decision_function(rows))
        if hasattr(self.classifier_, "predict_proba"):
            return np.asarray(2 * self.classifier_.predict_proba(rows)[:, 1] - 1)
        return np.asarray(2.0 * self.classifier_.predict(rows) - 1)
