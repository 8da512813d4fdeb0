"""MISSL: labels spread over a graph of bags, whose edges run between likely positive instances."""

import numpy as np

from mil._bags import Array, Matrix, Stack, total_variance
from mil._common.base import WholeBagClassifier, balanced, best_cut, labelled
from mil._common.graph import kernel_sums, nearest_in_bags

# In units of the kernel's width: an instance that is this near is the instance itself.
SAME = 1e-6
# Energies use a wider kernel than edges do. With a narrow one, negative bags count against only
# what they nearly repeat, and a background that every bag has gets the most energy.
WIDER = 4


class MISSL(WholeBagClassifier):
    """Multiple-instance semi-supervised learning (Rahmani and Goldman, ICML 2006).

    This follows the account in IL-SMIL's paper, and the formulas are ours. An instance's energy is
    its diverse density over the labelled bags other than its own, as a geometric mean. An edge
    sums the heat kernel between two bags' instances, times both energies. Labels then spread as in
    Zhou and others (2004). Unlabelled bags join the graph, and a new bag is one more node.

    Parameters
    ----------
    sharpness : float
        The heat kernel is exp(-sharpness * distance^2 / the instances' total variance).
    power : float
        The energies' exponent, the paper's gamma.
    spread : float in (0, 1)
        The share of a bag's score that comes from its neighbours.
    """

    def __init__(self, sharpness: float = 2.0, power: float = 4.0, spread: float = 0.5) -> None:
        self.sharpness = sharpness
        self.power = power
        self.spread = spread

    def _fit(self, stack: Stack, signs: Array) -> None:
        self._expect_number("sharpness", "power", "spread")
        self._expect("spread", self.spread < 1, "a share above 0 and below 1")
        self.gamma_ = self.sharpness / total_variance(stack.instances)
        self._labelled, self._positive = labelled(stack, signs)
        self._top = (logs := self._log_energies(stack.instances)).max()
        self._instances, self._summing = stack.instances, stack.summing(np.exp(logs - self._top))
        edges = self._edges(stack)
        roots, seeds = _roots(edges), np.zeros(len(stack))
        seeds[signs != 0] = signs[signs != 0] * balanced(self._positive)
        moves = self.spread * edges / np.outer(roots, roots)
        # Column j is what bag j's label gives to every bag.
        reach = np.linalg.solve(np.eye(len(stack)) - moves, np.diag(seeds))
        self._votes = reach.sum(axis=1) / roots
        unaided = (moves @ reach.sum(axis=1) - np.einsum("ij,ji->i", moves, reach)) / self.spread
        self.intercept_ = -best_cut(unaided[signs != 0], self._positive)

    def _bag_scores(self, stack: Stack) -> Array:
        edges = self._edges(stack)
        return np.asarray(edges @ self._votes / _roots(edges) + self.intercept_)

    def _edges(self, stack: Stack) -> Array:
        energies = np.exp(self._log_energies(stack.instances) - self._top)
        sums = kernel_sums(stack.instances, self._instances, self.gamma_, self._summing)
        return np.asarray(stack.summing(energies) @ sums)

    def _log_energies(self, instances: Matrix) -> Array:
        lengths = self.gamma_ / WIDER * nearest_in_bags(instances, self._labelled)
        logs = np.where(self._positive, -lengths, np.log(-np.expm1(-lengths.clip(SAME))))
        weights = balanced(self._positive) * (lengths > SAME) + 1e-300
        return np.asarray(self.power * np.average(logs, axis=1, weights=weights))


def _roots(edges: Array) -> Array:
    return np.asarray(np.sqrt(edges.sum(axis=1)).clip(1e-150))
