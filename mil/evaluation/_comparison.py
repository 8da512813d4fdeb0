"""The result of a comparison: every fold's score, and the tables and tests made from them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import metadata
from itertools import combinations
from platform import python_version
from typing import Any

import numpy as np
from scipy.stats import rankdata

from mil.evaluation._plot import ErrorBar, plot_differences
from mil.evaluation._spreadsheet import format_csv
from mil.evaluation._statistics import Measure, apply_holm_correction
from mil.evaluation._tables import ScoreCell, ScoreTable

# A method is marked as worse than the best if its corrected p-value is below this.
SIGNIFICANCE_LEVEL = 0.05
# Means are ranked to this many decimals, so that rounding noise does not break a tie.
RANK_DECIMALS = 9
# The installed distributions whose versions are recorded with the results.
RECORDED_PACKAGES = ("lcbir", "numpy", "scipy", "scikit-learn")


@dataclass(frozen=True)
class Fold:
    """One method's result on one fold of a cross-validation, or on one draw of marks.

    Attributes
    ----------
    set, method : str
        The names of the set and the method.
    repeat : int
        The repeat or the draw, from 0.
    fold : int
        The fold within the repeat, from 0. A draw has only one.
    score : float
        The accuracy or the AUC, as a percentage.
    parameters : dict
        The parameters that tuning chose.
    train, test : list of str
        The ids of the training and the test bags.
    y, scores, predicted : list
        Each test bag's true label, score and predicted label.
    seconds : float
        How long tuning, fitting and scoring took. Equality ignores it.
    """

    set: str
    method: str
    repeat: int
    fold: int
    score: float
    parameters: Mapping[str, Any] = field(default_factory=dict)
    train: Sequence[str] = field(default=(), repr=False)
    test: Sequence[str] = field(default=(), repr=False)
    y: Sequence[int] = field(default=(), repr=False)
    scores: Sequence[float] = field(default=(), repr=False)
    predicted: Sequence[int] = field(default=(), repr=False)
    seconds: float = field(default=0.0, compare=False)


@dataclass(frozen=True)
class Difference:
    """A paired test of two methods on one set.

    Attributes
    ----------
    set, method, other : str
        The names of the set and of the two methods.
    difference : float
        The mean score of `method` less that of `other`, in percentage points.
    low, high : float
        The ends of the difference's 95% interval.
    p : float
        The two-sided p-value.
    p_holm : float
        `p` with Holm's correction for all the pairs on this set.
    """

    set: str
    method: str
    other: str
    difference: float
    low: float
    high: float
    p: float
    p_holm: float


@dataclass(frozen=True, repr=False)
class Comparison:
    """The results of several methods on several sets, as `compare` returns them.

    It prints as its Markdown table.

    Attributes
    ----------
    folds : list of Fold
        The result of every method on every fold of every set.
    seed : int
        The seed of the folds.
    versions : dict of str to str
        The versions of Python and of the libraries that gave these results.
    """

    folds: Sequence[Fold]
    seed: int
    versions: Mapping[str, str]
    _measure: Measure

    def __repr__(self) -> str:
        return self.to_markdown()

    def scores(self) -> dict[tuple[str, str], tuple[float, float | None]]:
        """Return each method's mean score on each set, with its spread.

        Returns
        -------
        dict of (set, method) to (mean, spread)
            The spread is half of the corrected 95% interval for "accuracy", and the standard
            deviation over the draws for "auc". It is None for a single draw.
        """
        return {
            key: (float(np.mean(scores)), self._measure.compute_spread(scores))
            for key, scores in self._fold_scores.items()
        }

    def mean_ranks(self) -> dict[str, float]:
        """Return each method's mean rank over the sets on which every method ran.

        Returns
        -------
        dict of str to float
            Rank 1 is the best, and tied methods share their ranks. It is empty if there is no such
            set.
        """
        means = self._compute_means()
        ranks = [
            rankdata([-round(means[name, method], RANK_DECIMALS) for method in self._methods])
            for name in self._sets
            if all((name, method) in means for method in self._methods)
        ]
        if not ranks:
            return {}
        return dict(zip(self._methods, np.mean(ranks, axis=0).tolist(), strict=True))

    def tests(self) -> list[Difference]:
        """Return a paired t-test, fold against fold, of every pair of methods on each set.

        Returns
        -------
        list of Difference
            A method that has only one score on a set is left out there.
        """
        return [difference for name in self._sets for difference in self._test_set(name)]

    def to_csv(self) -> str:
        """Return the table of sets by methods as CSV, with a column for each mean and spread."""
        return self._make_table().to_csv()

    def to_markdown(self) -> str:
        """Return the table of sets by methods as Markdown, followed by its caption."""
        return self._make_table().to_markdown()

    def to_latex(self) -> str:
        """Return the table of sets by methods as a LaTeX `table` that needs no package."""
        return self._make_table().to_latex()

    def folds_to_csv(self) -> str:
        """Return CSV with a row for each fold, in which lists and parameters are JSON."""
        run = {"seed": self.seed, "versions": self.versions}
        records = [asdict(fold) | run for fold in self.folds]
        rows = [[_encode_cell(value) for value in record.values()] for record in records]
        return format_csv([list(records[0]), *rows])

    def plot_differences(self, baseline: str | None = None) -> Any:
        """Return a plot of each method's difference from a baseline, with 95% intervals.

        Parameters
        ----------
        baseline : str, optional
            The method to subtract; by default the one with the best mean rank.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        ranks = self.mean_ranks()
        baseline = baseline or min(self._methods, key=lambda method: ranks.get(method, 0))
        if baseline not in self._methods:
            raise ValueError(f"There is no method {baseline!r}: choose one of {self._methods}.")
        bars: dict[str, dict[str, ErrorBar]] = {}
        for test in self.tests():
            margin = test.high - test.difference
            if test.other == baseline:
                bars.setdefault(test.method, {})[test.set] = ErrorBar(test.difference, margin)
            elif test.method == baseline:
                bars.setdefault(test.other, {})[test.set] = ErrorBar(-test.difference, margin)
        return plot_differences(bars, baseline, self._measure)

    def _test_set(self, name: str) -> list[Difference]:
        """Return the paired tests on one set, corrected for their number."""
        scores = self._fold_scores
        methods = [method for method in self._methods if len(scores.get((name, method), ())) > 1]
        gaps = {
            (method, other): np.subtract(scores[name, method], scores[name, other])
            for method, other in combinations(methods, 2)
        }
        p_values = [self._measure.compute_p_value(gap) for gap in gaps.values()]
        corrected = apply_holm_correction(p_values).tolist()
        differences = []
        for (pair, gap), p, p_holm in zip(gaps.items(), p_values, corrected, strict=True):
            mean = float(gap.mean())
            margin = self._measure.compute_margin(gap)
            differences.append(
                Difference(name, *pair, mean, mean - margin, mean + margin, p, p_holm)
            )
        return differences

    def _make_table(self) -> ScoreTable:
        means = self._compute_means()
        significant = {
            (test.set, frozenset([test.method, test.other]))
            for test in self.tests()
            if test.p_holm < SIGNIFICANCE_LEVEL
        }
        cells = {}
        for (name, method), (mean, spread) in self.scores().items():
            best_mean, best_method = max(
                (means[name, other], other) for other in self._methods if (name, other) in means
            )
            cells[name, method] = ScoreCell(
                mean,
                spread,
                is_best=bool(np.isclose(mean, best_mean)),
                is_worse=(name, frozenset([method, best_method])) in significant,
            )
        return ScoreTable(
            self._sets, self._methods, cells, self.mean_ranks(), self._measure, self._summarize()
        )

    def _summarize(self) -> str:
        """Return the part of a table's caption that says what was run."""
        unit = self._measure.over
        counts = _format_range(map(len, self._fold_scores.values()))
        summary = f"the mean over {unit} ({counts}), from seed {self.seed}."
        if unit == "draws":
            marks = _format_range(len(fold.train) // 2 for fold in self.folds)
            summary += f" Each marks {marks} bags of each class."
        tuned = {fold.method for fold in self.folds if fold.parameters}
        untuned = [method for method in self._methods if method not in tuned]
        if untuned and unit != "searches":
            summary += f" Not tuned: {', '.join(untuned)}."
        return summary

    def _compute_means(self) -> dict[tuple[str, str], float]:
        return {key: float(np.mean(scores)) for key, scores in self._fold_scores.items()}

    @cached_property
    def _fold_scores(self) -> dict[tuple[str, str], list[float]]:
        """The folds' scores, by set and method."""
        scores: dict[tuple[str, str], list[float]] = {}
        for fold in self.folds:
            scores.setdefault((fold.set, fold.method), []).append(fold.score)
        return scores

    @property
    def _sets(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self._fold_scores))

    @property
    def _methods(self) -> list[str]:
        return list(dict.fromkeys(method for _, method in self._fold_scores))


def get_versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that results depend on.

    Returns
    -------
    dict of str to str
        What a `Comparison` records as its `versions`.
    """
    packages = {name: metadata.version(name) for name in RECORDED_PACKAGES}
    return {"python": python_version()} | packages


def _format_range(numbers: Iterable[int]) -> str:
    """Return "3 to 5", or "3" if all the numbers are 3."""
    lowest, *others = sorted(set(numbers))
    return f"{lowest} to {others[-1]}" if others else str(lowest)


def _encode_cell(value: object) -> object:
    return value if isinstance(value, str | int | float) else json.dumps(value, ensure_ascii=False)
