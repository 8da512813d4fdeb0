"""Learning a correction to the candidates' priors, by the search's method.

IL-SMIL and RW-SVM take the examples as bags, choose their own witnesses, and give a direction,
which logistic regression then scales. Any other method uses that alone, which measures best.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lcbir._objects.examples import ExampleRows, PhotoExamples
from lcbir._objects.priors import ScoredPhoto
from lcbir._ranking.methods.rw_svm import make_learner, read_direction
from segmentation.vectors import normalize

# The weight of the squared norm, beside the summed logistic loss.
RIDGE = 0.1
# It rises to this with words that the detector knows, as the priors then need less correcting.
KNOWN_WORDS_RIDGE = 0.3
# The bias is penalised as the weight of a feature that always has this value.
BIAS_FEATURE = 3.0
# L-BFGS stops when a step gains less than this share of the loss, or after this many steps.
TOLERANCE = 1e-5
MAX_STEPS = 60
# A bag learner gets at most this many negatives, as its cost grows with their square.
MAX_BAG_NEGATIVES = 600
# These were chosen on simulated searches. The learners' other settings are their defaults.
IL_SMIL_PARAMETERS: Mapping[str, Any] = {"gamma_a": 1.0, "gamma_i": 500.0, "gamma_l": 0.1}
RW_SVM_PARAMETERS: Mapping[str, Any] = {"restart": 0.5, "classifier__C": 0.3}
# A prior weight must be above zero.
MIN_WITNESS_WEIGHT = 1e-3


@dataclass(frozen=True)
class Correction:
    """What is added to a prior to make a logit: `features @ weights + bias`."""

    weights: np.ndarray | None
    bias: float

    def apply(self, photo: ScoredPhoto) -> np.ndarray:
        """Return the logit of each of a photo's candidates."""
        learned = 0 if self.weights is None else photo.candidates.features @ self.weights
        return np.asarray(photo.priors + learned + self.bias)


def learn_correction(
    method: str, examples: Iterable[PhotoExamples], trust: float
) -> Correction | None:
    """Return what a method learns from some photos, or None if none of them has a positive.

    `trust` is that of the `Priors`.
    """
    ridge = RIDGE + trust * (KNOWN_WORDS_RIDGE - RIDGE)
    examples = list(examples)
    bags = [bag for each in examples for bag in each.bags]
    negatives = [instances for each in examples for instances in each.negatives]
    if not bags:
        return None
    _, features, priors, weights = map(np.concatenate, zip(*bags, *negatives, strict=True))
    is_positive = np.arange(len(priors)) < sum(len(bag.priors) for bag in bags)
    centre = float(np.average(priors[is_positive], weights=weights[is_positive]))
    if not negatives:
        return Correction(None, -centre)
    if method not in BAG_LEARNERS:
        direction, bias = fit_logistic(features, is_positive, priors - centre, weights, ridge)
        return Correction(direction, bias - centre)
    direction = normalize(BAG_LEARNERS[method](*_make_bags(bags, negatives))).astype(np.float32)
    scores = (features @ direction)[:, None]
    (scale,), bias = fit_logistic(scores, is_positive, priors - centre, weights, ridge)
    return Correction(scale * direction, bias - centre)


def fit_logistic(
    features: np.ndarray, labels: np.ndarray, offsets: np.ndarray, weights: np.ndarray, ridge: float
) -> tuple[np.ndarray, float]:
    """Return the coefficients and the bias of a ridge logistic regression with fixed offsets.

    scikit-learn's has no offsets.
    """

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = parameters[:-1].astype(np.float32)
        logits = features @ coefficients + BIAS_FEATURE * parameters[-1] + offsets
        loss = weights @ (np.logaddexp(0, logits) - labels * logits)
        errors = (weights * (expit(logits) - labels)).astype(np.float32)
        gradient = np.append(errors @ features, BIAS_FEATURE * errors.sum())
        return float(loss + ridge / 2 * parameters @ parameters), gradient + ridge * parameters

    options = {"maxiter": MAX_STEPS, "ftol": TOLERANCE}
    start = np.zeros(features.shape[1] + 1)
    solution = minimize(compute_loss, start, jac=True, method="L-BFGS-B", options=options).x
    return solution[:-1].astype(np.float32), float(BIAS_FEATURE * solution[-1])


def _make_bags(
    bags: Sequence[ExampleRows], negatives: Sequence[ExampleRows]
) -> tuple[list[np.ndarray], list[int], list[np.ndarray]]:
    """Return the examples as `mil` takes them: bags, labels, and the positive bags' priors."""
    limit = max(1, MAX_BAG_NEGATIVES // len(negatives))  # each photo's hardest come first
    return (
        [bag.features for bag in bags] + [each.features[:limit] for each in negatives],
        [1] * len(bags) + [0] * len(negatives),
        [bag.weights + MIN_WITNESS_WEIGHT for bag in bags],
    )


def _learn_il_smil(
    bags: list[np.ndarray], labels: list[int], prior: list[np.ndarray]
) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning

    from mil import ILSMIL

    # Only for this module's calls. A filter that is lifted afterwards would not be safe in threads.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module=__name__)
    # Its function has no offset, so a constant feature stands in for one.
    padded = [np.pad(bag, [(0, 0), (0, 1)], constant_values=BIAS_FEATURE) for bag in bags]
    learner = ILSMIL(**IL_SMIL_PARAMETERS).fit(padded, labels, prior=prior)
    return np.asarray(learner.coef_[:-1])


def _learn_rw_svm(bags: list[np.ndarray], labels: list[int], prior: list[np.ndarray]) -> np.ndarray:
    return read_direction(
        make_learner("uniform", **RW_SVM_PARAMETERS).fit(bags, labels, prior=prior)
    )


BAG_LEARNERS: Mapping[str, Callable[..., np.ndarray]] = {
    "il-smil": _learn_il_smil,
    "rw-svm": _learn_rw_svm,
}
