"""Statistics over folds: spreads, paired tests and the mean ROC curve."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.metrics import roc_curve

from mil._bags import Array

Scores = Sequence[float] | Array

# A mean difference or a standard error below this is rounding noise, and counts as zero.
NEGLIGIBLE = 1e-12
# ROC curves are averaged at this many evenly spaced false positive rates.
ROC_POINTS = 51


@dataclass(frozen=True)
class Measure:
    """What a protocol scores, and how the scores' uncertainty is computed and worded.

    Attributes
    ----------
    title : str
        The name of the score, such as "Accuracy, %".
    over : str
        What one score comes from, in the plural: "folds", "draws" or "searches".
    overlap : float
        In cross-validation, the number of test bags over the number of training bags; otherwise 0.
        Folds share training bags, so their scores vary less than new sets' would. Nadeau and Bengio
        (2003) correct the mean's variance from s^2 / n to s^2 (1 / n + overlap).
    """

    title: str
    over: str
    overlap: float = 0.0

    @property
    def spread_title(self) -> str:
        """The name of what `compute_spread` returns."""
        return "corrected 95% interval" if self.overlap else "standard deviation"

    @property
    def spread_note(self) -> str:
        """A sentence that explains the ± in a table."""
        if self.overlap:
            return "± is half of Nadeau and Bengio's corrected 95% interval over the folds."
        return f"± is the standard deviation over the {self.over}."

    @property
    def test_note(self) -> str:
        """The name of the test behind `compute_p_value`."""
        if self.overlap:
            return "Nadeau and Bengio's corrected paired t-test"
        return f"a paired t-test over the {self.over}, which speaks for this set alone"

    def compute_spread(self, scores: Scores) -> float | None:
        """Return the ± to show beside the scores' mean, or None for a single score."""
        if len(scores) < 2:
            return None
        return self.compute_margin(scores) if self.overlap else float(np.std(scores, ddof=1))

    def compute_margin(self, scores: Scores) -> float:
        """Return half of the mean's 95% interval."""
        return float(stats.t.ppf(0.975, len(scores) - 1) * self._compute_standard_error(scores))

    def compute_p_value(self, differences: Scores) -> float:
        """Return the two-sided p-value of a t-test that paired differences have a mean of zero."""
        mean = abs(np.mean(differences))
        error = self._compute_standard_error(differences)
        if error < NEGLIGIBLE:
            return 1.0 if mean < NEGLIGIBLE else 0.0
        return float(2 * stats.t.sf(mean / error, len(differences) - 1))

    def _compute_standard_error(self, scores: Scores) -> float:
        return float(np.sqrt(np.var(scores, ddof=1) * (1 / len(scores) + self.overlap)))


def apply_holm_correction(p_values: Sequence[float]) -> Array:
    """Return the p-values adjusted, by Holm's method, for having made all of these tests.

    >>> apply_holm_correction([0.04, 0.01, 0.03]).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def average_roc_curves(
    folds: Iterable[tuple[Sequence[int], Sequence[float]]],
) -> tuple[list[float], list[float]]:
    """Return the mean of several folds' ROC curves.

    The curves are averaged vertically, since different folds' scores are on different scales.

    Parameters
    ----------
    folds : iterable of (labels, scores)
        For each fold, its test bags' labels and scores, as in `Fold.y` and `Fold.scores`.

    Returns
    -------
    false_positive_rates, true_positive_rates : list of float
        The curve's points, starting at the origin.
    """
    false_positive_rates = np.linspace(0, 1, ROC_POINTS)
    curves = [np.interp(false_positive_rates, *roc_curve(y, scores)[:2]) for y, scores in folds]
    return [0, *false_positive_rates.tolist()], [0, *np.mean(curves, axis=0).tolist()]
