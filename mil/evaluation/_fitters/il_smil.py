"""A fast fitter for IL-SMIL, which works in a basis where both regularisers are diagonal.

There any gamma_i merely rescales the features, so a graph is factorised once for all its fits.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy.linalg import eigh, solve_triangular
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

from mil._bags import Array, dense
from mil._common.graph import build_laplacian
from mil._common.regularizers import factorize_kernel
from mil._il_smil import ILSMIL
from mil.evaluation._data import BagSplit
from mil.evaluation._fitters.refit import GridFitter, GridPoint
from mil.evaluation._protocols import BagPredictions


class ILSMILFitter(GridFitter):
    """Fits an `ILSMIL` at many values of its two regularisers' weights."""

    supported_parameters = frozenset({"gamma_a", "gamma_i"})

    def fit_predict(self, split: BagSplit, points: Sequence[GridPoint]) -> Iterator[BagPredictions]:
        learner = self.estimator
        graph_bags = np.union1d(split.train, split.unlabelled)
        graph = learner.n_neighbors, learner.graph_gamma, learner.laplacian
        key = learner.kernel, learner.kernel_gamma, *graph, graph_bags.tobytes()
        features, roughness = self.data.compute_once(key, lambda: self._diagonalize(graph_bags))
        train = self.data.locate_bags(split.train)
        test = self.data.locate_bags(split.test)
        train_features = features[train.instances]
        test_features = features[test.instances]
        is_wide = len(train_features) < len(roughness)

        @lru_cache(1)
        def fold_in_graph(ratio: float) -> tuple[Array, Array]:
            """Return each feature's scale for gamma_i / gamma_a, and the rows to train on."""
            scale = 1 / np.sqrt(1 + ratio * roughness)
            rows = train_features * scale
            # The optimum lies in the span of the training rows.
            return scale, factorize_kernel(rows @ rows.T) if is_wide else rows

        def predict(gamma_a: float, ratio: float) -> BagPredictions:
            scale, rows = fold_in_graph(ratio)
            model = ILSMIL(gamma_a, gamma_i=0).fit(train.split(rows), self.data.y[split.train])
            weights = model.coef_
            if is_wide:
                weights = scale * (
                    solve_triangular(rows, weights, lower=True, trans="T") @ train_features
                )
            scores = test.max(test_features @ (scale * weights)) + model.intercept_
            return BagPredictions.from_scores(scores)

        # The ratios are rounded, and fitted in order, so that points with one share its features.
        learners = map(self.make_estimator, points)
        pairs = [(float(f"{each.gamma_i / each.gamma_a:.12g}"), each.gamma_a) for each in learners]
        predictions = {
            (ratio, gamma_a): predict(gamma_a, ratio) for ratio, gamma_a in sorted(pairs)
        }
        return (predictions[pair] for pair in pairs)

    def _diagonalize(self, graph_bags: Array) -> tuple[Array, Array]:
        """Return all instances in the eigenbasis of these bags' graph term, and its eigenvalues."""
        instances, learner = self.data.stack.instances, self.estimator
        rows = self.data.locate_bags(graph_bags).instances
        laplacian = build_laplacian(
            instances[rows], learner.n_neighbors, learner.graph_gamma, learner.laplacian
        )
        if learner.kernel == "rbf":
            features = self._make_rbf_features(rows)
        elif instances.shape[1] > instances.shape[0]:  # as in text: fewer features span the same
            features = factorize_kernel(dense(linear_kernel(instances)))
        else:
            features = dense(instances)
        roughness, basis = eigh(features[rows].T @ (laplacian @ features[rows]), driver="evd")
        return features @ basis, roughness.clip(0)

    def _make_rbf_features(self, rows: Array) -> Array:
        """Return features of all instances whose products with some `rows` are the RBF kernel."""
        instances, gamma = self.data.stack.instances, self.estimator.kernel_gamma
        features = np.empty((instances.shape[0], len(rows)))
        features[rows] = factor = factorize_kernel(rbf_kernel(instances[rows], gamma=gamma))
        if len(others := np.setdiff1d(np.arange(len(features)), rows)):
            kernel = rbf_kernel(instances[rows], instances[others], gamma)
            features[others] = solve_triangular(factor, kernel, lower=True).T
        return features
