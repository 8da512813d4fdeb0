"""MISSL: labels spread over a graph of bags, whose edges run between likely positive instances."""

import numpy as np

from mil._bags import Array, Matrix, Stack
from mil._common.base import (
    WholeBagClassifier,
    compute_balanced_weights,
    find_best_threshold,
    select_labelled,
)
from mil._common.columns import compute_total_variance
from mil._common.graph import compute_bag_distances, compute_kernel_sums

# In units of the kernel's width: an instance that is this near is the instance itself.
SAME_INSTANCE_DISTANCE = 1e-6
# Energies use a kernel this many times as wide as the edges'. With a narrow one, negative bags
# count against only what they nearly repeat, and a background in every bag gets the most energy.
ENERGY_KERNEL_WIDENING = 4


class MISSL(WholeBagClassifier):
    """Multiple-instance semi-supervised learning (Rahmani and Goldman, ICML 2006).

    This follows the account in IL-SMIL's paper, and the formulas are ours. An instance's energy is
    its diverse density over the labelled bags that it is not in, as a geometric mean. An edge
    sums the heat kernel between two bags' instances, times both energies. Labels then spread as in
    Zhou and others (2004). Unlabelled bags join the graph, and a new bag is one more node.

    Parameters
    ----------
    sharpness : float, default=2.0
        The heat kernel is exp(-sharpness * distance^2 / the instances' total variance).
    power : float, default=4.0
        The energies' exponent, which is the paper's gamma.
    spread : float in (0, 1), default=0.5
        The share of a bag's score that comes from its neighbours.

    Attributes
    ----------
    gamma_ : float
        The heat kernel's gamma.
    intercept_ : float
        The shift that best separates the labelled bags, each scored without its label.

    Examples
    --------
    >>> bags = [[[0, 0], [1, 1]], [[1, 0.9], [0.1, 0]], [[0, 0.1]], [[0.1, 0.1]]]
    >>> MISSL().fit(bags, [1, 1, 0, 0]).predict(bags).tolist()
    [1, 1, 0, 0]
    """

    def __init__(self, sharpness: float = 2.0, power: float = 4.0, spread: float = 0.5) -> None:
        self.sharpness = sharpness
        self.power = power
        self.spread = spread

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._check_positive_numbers("sharpness", "power", "spread")
        self._check_parameter("spread", self.spread < 1, "a share above 0 and below 1")
        self.gamma_ = self.sharpness / compute_total_variance(stack.instances)
        self._labelled, self._positive = select_labelled(stack, signs)
        log_energies = self._compute_log_energies(stack.instances)
        self._top = log_energies.max()  # energies are relative to the highest
        self._instances = stack.instances
        self._summing = stack.make_pooling_matrix(np.exp(log_energies - self._top))

        edges = self._compute_edges(stack)
        root_degrees = _compute_root_degrees(edges)
        transitions = self.spread * edges / np.outer(root_degrees, root_degrees)
        labels = np.zeros(len(stack))
        labels[signs != 0] = signs[signs != 0] * compute_balanced_weights(self._positive)
        # Column j is what bag j's label gives to every bag.
        influence = np.linalg.solve(np.eye(len(stack)) - transitions, np.diag(labels))
        scores = influence.sum(axis=1)
        self._votes = scores / root_degrees

        self_influence = np.einsum("ij,ji->i", transitions, influence)
        held_out_scores = (transitions @ scores - self_influence) / self.spread
        self.intercept_ = -find_best_threshold(held_out_scores[signs != 0], self._positive)

    def _score_bags(self, stack: Stack) -> Array:
        edges = self._compute_edges(stack)
        return np.asarray(edges @ self._votes / _compute_root_degrees(edges) + self.intercept_)

    def _compute_edges(self, stack: Stack) -> Array:
        """Return the weight of the edge from each of these bags to each training bag."""
        energies = np.exp(self._compute_log_energies(stack.instances) - self._top)
        sums = compute_kernel_sums(stack.instances, self._instances, self.gamma_, self._summing)
        return np.asarray(stack.make_pooling_matrix(energies) @ sums)

    def _compute_log_energies(self, instances: Matrix) -> Array:
        """Return the logarithm of each instance's energy."""
        gamma = self.gamma_ / ENERGY_KERNEL_WIDENING
        distances = gamma * compute_bag_distances(instances, self._labelled)
        log_chance_absent = np.log(-np.expm1(-distances.clip(SAME_INSTANCE_DISTANCE)))
        log_likelihoods = np.where(self._positive, -distances, log_chance_absent)
        is_other_bag = distances > SAME_INSTANCE_DISTANCE
        # The tiny term keeps the weights' sum above zero for an instance that is in every bag.
        weights = compute_balanced_weights(self._positive) * is_other_bag + 1e-300
        return np.asarray(self.power * np.average(log_likelihoods, axis=1, weights=weights))


def _compute_root_degrees(edges: Array) -> Array:
    """Return the square root of each bag's degree, above zero so that it can be divided by."""
    return np.asarray(np.sqrt(edges.sum(axis=1)).clip(1e-150))
