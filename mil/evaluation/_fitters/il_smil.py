"""A fast fitter for IL-SMIL, which works in a basis where both regularisers are diagonal.

There any gamma_i merely rescales the features, so a graph is factorised once for all its fits.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy.linalg import eigh, solve_triangular
from sklearn.metrics.pairwise import linear_kernel

from mil._bags import Array, dense
from mil._common.graph import build_laplacian
from mil._common.regularizers import factorize_kernel
from mil._il_smil import ILSMIL
from mil.evaluation._data import BagSplit
from mil.evaluation._fitters.refit import GridFitter, GridPoint
from mil.evaluation._protocols import BagPredictions


class ILSMILFitter(GridFitter):
    """Fits the linear `ILSMIL` at many values of its two regularisers' weights."""

    supported_parameters = frozenset({"gamma_a", "gamma_i"})

    def fit_predict(self, split: BagSplit, points: Sequence[GridPoint]) -> Iterator[BagPredictions]:
        graph_bags = np.union1d(split.train, split.unlabelled)
        features, roughness = self.data.compute_once(
            ("graph", graph_bags.tobytes()), lambda: self._diagonalize(graph_bags)
        )
        train = self.data.locate_bags(split.train)
        test = self.data.locate_bags(split.test)
        train_features = features[train.instances]
        test_features = features[test.instances]

        @cache
        def fold_in_graph(ratio: float) -> tuple[list[Array], Array]:
            """Return the training bags and test instances, rescaled for gamma_i / gamma_a."""
            scale = 1 / np.sqrt(1 + ratio * roughness)
            train_rows = train_features * scale
            test_rows = test_features * scale
            if len(train_rows) < len(scale):  # the optimum lies in the span of the training rows
                products = train_rows @ test_rows.T
                train_rows = factorize_kernel(train_rows @ train_rows.T)
                test_rows = solve_triangular(train_rows, products, lower=True).T
            return train.split(train_rows), test_rows

        for learner in map(self.make_estimator, points):
            # Rounded, so that points with the same ratio share their features.
            ratio = float(f"{learner.gamma_i / learner.gamma_a:.12g}")
            bags, test_rows = fold_in_graph(ratio)
            model = ILSMIL(gamma_a=learner.gamma_a, gamma_i=0).fit(bags, self.data.y[split.train])
            yield BagPredictions.from_scores(test.max(test_rows @ model.coef_) + model.intercept_)

    def _diagonalize(self, graph_bags: Array) -> tuple[Array, Array]:
        """Return all instances in the eigenbasis of these bags' graph term, and its eigenvalues."""
        instances = self.data.stack.instances
        rows = self.data.locate_bags(graph_bags).instances
        learner = self.estimator
        laplacian = build_laplacian(instances[rows], learner.n_neighbors, learner.graph_gamma)
        if instances.shape[1] > instances.shape[0]:  # as in text: fewer features span the same
            features = factorize_kernel(dense(linear_kernel(instances)))
        else:
            features = dense(instances)
        roughness, basis = eigh(features[rows].T @ (laplacian @ features[rows]), driver="evd")
        return features @ basis, roughness.clip(0) / len(rows) ** 2
