"""IL-SMIL in a basis where both regularisers are diagonal.

There any gamma_i merely rescales the features, so a graph is factorised once for all its fits.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy.linalg import eigh, solve_triangular
from sklearn.metrics.pairwise import linear_kernel

from mil._bags import Array, dense
from mil._common.graph import laplacian
from mil._common.regularizers import kernel_features
from mil._il_smil import ILSMIL
from mil.evaluation._data import Split
from mil.evaluation._fitters.refit import Point, Refit
from mil.evaluation._protocols import Outcome


class CachedILSMIL(Refit):
    handles = frozenset({"gamma_a", "gamma_i"})

    def outcomes(self, split: Split, points: Sequence[Point]) -> Iterator[Outcome]:
        seen = np.union1d(split.train, split.unlabelled)
        features, roughness = self.data.shared(("graph", seen.tobytes()), lambda: self._basis(seen))
        train, test = self.data.rows(split.train), self.data.rows(split.test)
        known, unknown = features[train.instances], features[test.instances]

        @cache
        def problem(ratio: float) -> tuple[list[Array], Array]:
            """Return the training bags with the graph folded in, and the test instances."""
            scale = 1 / np.sqrt(1 + ratio * roughness)
            own, tested = known * scale, unknown * scale
            if len(own) < len(scale):  # the optimum lies in the span of the training instances
                across, own = own @ tested.T, kernel_features(own @ own.T)
                tested = solve_triangular(own, across, lower=True).T
            return train.split(own), tested

        for learner in map(self.at, points):
            bags, tested = problem(float(f"{learner.gamma_i / learner.gamma_a:.12g}"))
            model = ILSMIL(learner.gamma_a, 0).fit(bags, self.data.y[split.train])
            yield Outcome.of(test.max(tested @ model.coef_) + model.intercept_)

    def _basis(self, seen: Array) -> tuple[Array, Array]:
        instances, rows = self.data.stack.instances, self.data.rows(seen).instances
        graph = laplacian(instances[rows], self.estimator.n_neighbors, self.estimator.graph_gamma)
        wide = instances.shape[1] > instances.shape[0]
        features = kernel_features(dense(linear_kernel(instances))) if wide else dense(instances)
        roughness, basis = eigh(features[rows].T @ (graph @ features[rows]), driver="evd")
        return features @ basis, roughness.clip(0) / len(rows) ** 2
