"""IL-SMIL's protocol: mark a few bags, and rank the rest, which take part without their labels."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy.linalg import eigh, solve_triangular
from sklearn.metrics.pairwise import linear_kernel

from mil import ILSMIL
from mil._bags import Array, Stack, dense
from mil._graph import laplacian
from mil._spaces import kernel_features
from mil.evaluation.data import Data

Point = tuple[float, float]  # gamma_a, gamma_i

POWERS = [10.0**power for power in range(-3, 5)]
# Points of one ratio share their features, so they stand together.
GRID: list[Point] = sorted(product(POWERS, POWERS), key=lambda p: round(np.log10(p[1] / p[0])))
INNER_FOLDS = 5


def draw(
    y: Array, marks: int, seed: int, index: int, others: int | None = None
) -> tuple[Array, Array]:
    """Return `marks` bags of each class, and all the rest or `others` of them, both ascending."""
    rng = np.random.default_rng([seed, index])
    classes = [rng.permutation(np.flatnonzero(y == label)) for label in (1, 0)]
    share = 1.0 if others is None else others / (len(y) - 2 * marks)
    rest = [bags[marks:][: max(1, round(share * (len(bags) - marks)))] for bags in classes]
    return np.sort(np.concatenate([bags[:marks] for bags in classes])), np.sort(
        np.concatenate(rest)
    )


def area_under_roc(y: Array, scores: Array) -> float:
    """Return the share of positive-negative pairs in the right order; a tie counts half.

    >>> area_under_roc(np.array([1, 1, 0]), np.array([2.0, 1.0, 1.0]))
    0.75
    """
    return float(np.mean(np.sign(scores[y == 1, None] - scores[y == 0])) + 1) / 2


def fixed_draw(
    data: Data, learner: Any, marks: int, others: int | None, seed: int, index: int
) -> dict[str, Any]:
    marked, rest = draw(data.y, marks, seed, index, others)
    learner.fit(data.bags(np.append(marked, rest)), [*data.y[marked], *[None] * len(rest)])
    return {
        "y": data.y[rest].tolist(),
        "scores": learner.decision_function(data.bags(rest)).tolist(),
    }


def grid_draw(model: "CachedILSMIL", marks: int, seed: int, index: int) -> dict[str, Any]:
    """Return each grid point's AUC on the unmarked bags, and the point that the marks choose."""
    y = model.data.y
    marked, rest = draw(y, marks, seed, index)
    areas = [
        area_under_roc(y[rest], scores[rest]) for scores in model.scores(marked, y[marked], GRID)
    ]
    return {"areas": areas, "tuned": model.tune(marked, y[marked])}


def point_draw(
    model: "CachedILSMIL", points: Sequence[Point], marks: int, seed: int, index: int
) -> dict[str, Any]:
    """Rank the unmarked bags of draw `index` with `points[index]`."""
    y = model.data.y
    marked, rest = draw(y, marks, seed, index)
    (scores,) = model.scores(marked, y[marked], [points[index]])
    return {"y": y[rest].tolist(), "scores": scores[rest].tolist()}


class CachedILSMIL:
    """IL-SMIL on one set, in a basis where both regularisers are diagonal.

    There any gamma_i merely rescales the features, so the graph is factorised once for all draws.
    """

    def __init__(self, data: Data) -> None:
        self.data, instances = data, data.stack.instances
        learner = data.learner("il-smil")
        graph = laplacian(instances, learner.n_neighbors, learner.graph_gamma)
        wide = instances.shape[1] > instances.shape[0]
        features = kernel_features(dense(linear_kernel(instances))) if wide else dense(instances)
        roughness, basis = eigh(features.T @ (graph @ features), driver="evd")
        self.features, self.roughness = features @ basis, roughness.clip(0) / len(features) ** 2

    def scores(self, marked: Array, labels: Array, grid: Sequence[Point]) -> Iterator[Array]:
        """Yield the scores of all bags at each point."""
        for gamma_a, bags, back in self._problems(marked, grid):
            coefficients = ILSMIL(gamma_a, 0).fit(bags, labels).coef_
            yield self.data.stack.max(self.features @ (back @ coefficients))

    def tune(self, marked: Array, labels: Array) -> Point:
        """Return the point with the best cross-validated AUC among the marked bags alone."""
        folds = np.empty(len(marked), dtype=int)
        count = min(INNER_FOLDS, int(labels.sum()))
        folds[np.argsort(labels, kind="stable")] = np.arange(len(marked)) % count
        areas = np.zeros(len(GRID))
        for i, (gamma_a, bags, _) in enumerate(self._problems(marked, GRID)):
            for held in (folds == fold for fold in range(count)):
                hidden = np.where(held, np.nan, labels)
                model = ILSMIL(gamma_a, 0).fit(bags, hidden)
                areas[i] += area_under_roc(labels[held], model.decision_function(bags)[held])
        return GRID[int(areas.argmax())]

    def _problems(
        self, marked: Array, grid: Sequence[Point]
    ) -> Iterator[tuple[float, list[Array], Array]]:
        """Yield gamma_a, the marked bags with the graph folded in, and the map back."""
        rows, last = self.features[self.data.rows(marked)], np.nan
        for gamma_a, gamma_i in grid:
            if not np.isclose(gamma_i / gamma_a, last, atol=0):
                last = gamma_i / gamma_a
                scale = 1 / np.sqrt(1 + last * self.roughness)
                scaled = rows * scale
                if len(rows) < len(scale):  # the optimum lies in the span of the marked instances
                    features = kernel_features(scaled @ scaled.T)
                    back = scale[:, None] * solve_triangular(features, scaled, lower=True).T
                else:
                    features, back = scaled, np.diag(scale)
                bags = Stack(features, self.data.stack.sizes[marked]).split(features)
            yield gamma_a, bags, back
