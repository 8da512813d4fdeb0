"""EM-DD: the point of highest diverse density, found by choosing witnesses and moving in turn."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from mil._bags import Array, Matrix, Stack, dense
from mil._common.base import BagClassifier, select_labelled
from mil._common.columns import compute_total_variance, find_used_columns, square

# A search ends when a round lowers the cost by less than this share.
MIN_GAIN = 0.01
# It ends after this many rounds in any case.
MAX_ROUNDS = 10


class _DensityPeak(NamedTuple):
    """Where a search ended: `point` is the concept and then its scales, laid end to end."""

    cost: float
    point: Array


class EMDD(BagClassifier):
    """Expectation-maximisation with diverse density (Zhang and Goldman, NIPS 2001).

    An instance is positive with chance exp(-sum(scale^2 * (x - concept)^2)). Of several searches,
    the one with the best diverse density on the training bags wins; the paper's figures chose
    among them with test bags. Scores are 1 + log2 of the chance, so a bag is positive above a
    chance of one half. A threshold that is fitted to the training bags does far worse on text,
    because thousands of scales learn those bags by heart.

    Parameters
    ----------
    n_starts : int, default=10
        The number of searches. Each starts from an instance of another positive bag, while those
        last.
    sharpness : float, default=0.5
        The squared scales start at sharpness / the instances' total variance.
    steps : int, default=5
        The L-BFGS steps in each round. More fit the training bags more closely.
    random_state : int or None, default=0
        Seeds the choice of starting instances.

    Attributes
    ----------
    concept_ : ndarray of shape (features,)
        The point that positive instances lie near.
    scales_ : ndarray of shape (features,)
        How much each feature counts in the distance from it.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> EMDD().fit(bags, [1, 1, 0, 0]).predict(bags).tolist()
    [1, 1, 0, 0]
    """

    def __init__(
        self,
        n_starts: int = 10,
        sharpness: float = 0.5,
        steps: int = 5,
        random_state: int | None = 0,
    ) -> None:
        self.n_starts = n_starts
        self.sharpness = sharpness
        self.steps = steps
        self.random_state = random_state

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._check_positive_integers("n_starts", "steps")
        self._check_positive_numbers("sharpness")
        stack, is_positive = select_labelled(stack, signs)
        columns = find_used_columns(stack.instances)
        unit = np.sqrt(compute_total_variance(stack.instances))
        scaled = Stack(stack.instances[:, columns] / unit, stack.sizes)

        rng = np.random.default_rng(self.random_state)
        start_bags = np.resize(rng.permutation(np.flatnonzero(is_positive)), self.n_starts)
        start_rows = np.unique(scaled.starts[start_bags] + rng.integers(scaled.sizes[start_bags]))
        peaks = [
            self._find_peak(scaled, is_positive, dense(scaled.instances[[row]])[0])
            for row in start_rows
        ]
        concept, scales = np.split(min(peaks, key=lambda peak: peak.cost).point, 2)

        self.concept_ = np.zeros(self.n_features_in_)
        self.concept_[columns] = concept * unit
        self.scales_ = np.zeros(self.n_features_in_)
        self.scales_[columns] = np.abs(scales) / unit

    def _find_peak(self, stack: Stack, is_positive: Array, start: Array) -> _DensityPeak:
        """Return the best point of one search, which starts with the concept at an instance."""
        point = np.append(start, np.full(len(start), np.sqrt(self.sharpness)))
        best = _DensityPeak(np.inf, point)
        for _ in range(MAX_ROUNDS):
            # The E step: each bag is represented by its instance nearest to the concept.
            concept, scales = np.split(point, 2)
            nearest = stack.argmax(-compute_scaled_distances(stack.instances, concept, scales))
            witnesses = dense(stack.instances[nearest])
            cost, _ = compute_negative_log_density(point, witnesses, is_positive)
            has_stalled = cost > (1 - MIN_GAIN) * best.cost
            if cost < best.cost:
                best = _DensityPeak(cost, point)
            if has_stalled or not len(point):  # the point is empty if every feature is zero
                break
            # The M step: move the concept and its scales, with the witnesses fixed.
            point = minimize(
                compute_negative_log_density,
                point,
                args=(witnesses, is_positive),
                method="L-BFGS-B",
                jac=True,
                options={"maxiter": self.steps},
            ).x
        return best

    def _score(self, instances: Matrix) -> Array:
        distances = compute_scaled_distances(instances, self.concept_, self.scales_)
        return np.asarray(1 - distances / np.log(2))


def compute_scaled_distances(rows: Matrix, concept: Array, scales: Array) -> Array:
    """Return sum(scale^2 * (row - concept)^2) for each row, without making sparse rows dense."""
    weights = scales**2
    cross_terms = rows @ (weights * concept)
    return np.asarray(square(rows) @ weights - 2 * cross_terms + weights @ concept**2)


def compute_negative_log_density(
    point: Array, witnesses: Array, is_positive: Array
) -> tuple[float, Array]:
    """Return the cost of a concept and its scales, laid end to end, and the cost's gradient."""
    concept, scales = np.split(point, 2)
    offsets = witnesses - concept
    squared_offsets = offsets**2
    distances = squared_offsets @ scales**2 + 1e-9
    chance_negative = -np.expm1(-distances)
    cost = np.where(is_positive, distances, -np.log(chance_negative)).sum()

    d_distances = np.where(is_positive, 1, 1 - 1 / chance_negative)
    d_concept = -2 * scales**2 * (d_distances @ offsets)
    d_scales = 2 * scales * (d_distances @ squared_offsets)
    return float(cost), np.append(d_concept, d_scales)
