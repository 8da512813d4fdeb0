"""EM-DD: the point of highest diverse density, by choosing witnesses and moving it in turn."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from mil._bags import Array, Matrix, Stack, dense, total_variance, used_columns
from mil._common.base import BagClassifier, best_cut, labelled

# The search ends when a round lowers the cost by less than this share.
GAIN, ROUNDS = 0.01, 10


class EMDD(BagClassifier):
    """Expectation-maximisation with diverse density (Zhang and Goldman, NIPS 2001).

    An instance is positive with chance exp(-sum(scale^2 * (x - concept)^2)). Of the searches, the
    one with the best diverse density on the training bags is kept; the paper's own figures chose
    among them with test bags. Scores are 1 + log2 of the chance, plus `intercept_`, which is zero
    unless another cut separates the training bags better.

    Parameters
    ----------
    n_starts : int
        Searches, each from an instance of another positive bag while they last.
    sharpness : float
        The squared scales start at sharpness / the instances' total variance.
    steps : int
        L-BFGS steps in each round. More fit the training bags more closely.
    random_state : int

    Attributes
    ----------
    concept_, scales_ : arrays of shape (features,)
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
        self._expect_count("n_starts", "steps")
        self._expect_number("sharpness")
        stack, positive = labelled(stack, signs)
        columns, unit = used_columns(stack.instances), np.sqrt(total_variance(stack.instances))
        own = Stack(stack.instances[:, columns] / unit, stack.sizes)
        rng = np.random.default_rng(self.random_state)
        bags = np.resize(rng.permutation(np.flatnonzero(positive)), self.n_starts)
        starts = np.unique(own.starts[bags] + rng.integers(own.sizes[bags]))
        found = [self._search(own, positive, dense(own.instances[[i]])[0]) for i in starts]
        concept, scales = np.split(min(found, key=lambda pair: pair[0])[1], 2)
        self.concept_, self.scales_ = np.zeros((2, self.n_features_in_))
        self.concept_[columns], self.scales_[columns] = concept * unit, np.abs(scales) / unit
        self.intercept_ = 0.0
        self.intercept_ = -best_cut(self._bag_scores(stack), positive)

    def _search(self, stack: Stack, positive: Array, start: Array) -> tuple[float, Array]:
        point = np.append(start, np.full(len(start), np.sqrt(self.sharpness)))
        best = np.inf, point
        for _ in range(ROUNDS):
            nearest = stack.argmax(-scaled_distances(stack.instances, *np.split(point, 2)))
            witnesses = dense(stack.instances[nearest]), positive
            cost, earlier = negative_log_density(point, *witnesses)[0], best[0]
            best = min(best, (cost, point), key=lambda pair: pair[0])
            if cost > (1 - GAIN) * earlier or not len(point):
                break
            options = {"maxiter": self.steps}
            point = minimize(
                negative_log_density, point, witnesses, "L-BFGS-B", True, options=options
            ).x
        return best

    def _score(self, instances: Matrix) -> Array:
        lengths = scaled_distances(instances, self.concept_, self.scales_)
        return np.asarray(1 - lengths / np.log(2) + self.intercept_)


def scaled_distances(rows: Matrix, concept: Array, scales: Array) -> Array:
    squares, weights = rows.multiply(rows) if sparse.issparse(rows) else rows**2, scales**2
    return np.asarray(squares @ weights - 2 * (rows @ (weights * concept)) + weights @ concept**2)


def negative_log_density(point: Array, witnesses: Array, positive: Array) -> tuple[float, Array]:
    """Return the cost of a concept and its scales, laid end to end, and its gradient."""
    concept, scales = np.split(point, 2)
    squares = (offsets := witnesses - concept) ** 2
    lengths = squares @ scales**2 + 1e-9
    missed = -np.expm1(-lengths)
    slopes = np.where(positive, 1, 1 - 1 / missed)
    cost = np.where(positive, lengths, -np.log(missed)).sum()
    return float(cost), np.append(
        -2 * scales**2 * (slopes @ offsets), 2 * scales * (slopes @ squares)
    )
