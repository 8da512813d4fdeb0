"""A data set as the protocols see it, and the learners at the papers' settings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from mil import ILSMIL, MISVM, RWSVM, SIL, BagScaler, miSVM
from mil._bags import Array, Bags, Stack, check_bags

METHODS = ("rw-svm-linear", "rw-svm-poly", "rw-svm-rbf", "il-smil", "MI-SVM", "mi-SVM", "SIL")


@dataclass(frozen=True)
class Data:
    stack: Stack
    y: Array

    @classmethod
    def scaled(cls, bags: Bags, y: Array) -> "Data":
        """Scale the whole set once, as the papers do; that uses no label."""
        return cls(check_bags(BagScaler().fit_transform(bags)), np.asarray(y))

    @property
    def is_text(self) -> bool:
        return bool(sparse.issparse(self.stack.instances))

    def bags(self, chosen: Array) -> list[Any]:
        bags = self.stack.split(self.stack.instances)
        return [bags[i] for i in chosen]

    def rows(self, chosen: Array) -> Array:
        """Return the instances' positions, for bags given in ascending order."""
        return np.flatnonzero(np.isin(self.stack.owner, chosen))

    def learner(self, method: str) -> Any:
        """Return a method with fixed parameters: the papers' where they state them."""
        if method.startswith("rw-svm"):
            text = {"affinity": "cosine", "sigma": 0.5, "n_neighbors": 40} if self.is_text else {}
            return RWSVM(classifier=method.removeprefix("rw-svm-")).set_params(**text)
        if method == "il-smil":
            return ILSMIL(n_neighbors=30, graph_gamma=0.5) if self.is_text else ILSMIL()
        kind = {"MI-SVM": MISVM, "mi-SVM": miSVM, "SIL": SIL}[method]
        return kind(SVC(kernel="linear" if self.is_text else "rbf", C=10))
