"""`Experiment`: one set under one protocol, on which methods are run one at a time."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import joblib
import numpy as np

from mil.evaluation._comparison import Fold
from mil.evaluation._data import LabelledBags
from mil.evaluation._fitters.refit import GridPoint
from mil.evaluation._methods import make_method
from mil.evaluation._protocols import AucProtocol, check_repeats, make_protocol
from mil.evaluation._runner.cache import FoldCache
from mil.evaluation._runner.pool import FoldFunction, FoldPool
from mil.evaluation._statistics import Measure
from mil.evaluation._trial import Grid, MethodTrial, TunableMethod

# The numbers of marked bags of each class in Figure 2 of the IL-SMIL paper.
CURVE_MARKS = (5, 10, 20, 30, 40, 50)
# These join them on a set that is too small for two of those, or with fewer marks than the first.
SMALL_CURVE_MARKS = (2, 3)
# The figure's other curve runs from this many unmarked bags...
CURVE_MIN_UNMARKED = 40
# ...to this many, which is all of them. Other sets get the same proportions.
CURVE_MAX_UNMARKED = 340
# The number of points on that curve.
CURVE_UNMARKED_POINTS = 6


@dataclass(frozen=True)
class LearningCurve:
    """How a method's AUC changes with the number of marked or of unmarked bags.

    Attributes
    ----------
    x_title : str
        What is varied.
    x : list of int
        Its values.
    means, spreads : list of float
        The AUC's mean and standard deviation over the draws, at each value, as percentages.
    """

    x_title: str
    x: list[int]
    means: list[float]
    spreads: list[float]


class Experiment:
    """Runs methods on one set, in worker processes, with progress, cancelling and resuming.

    It gives the same folds as `compare`. Its workers are its alone, so cancelling it leaves other
    experiments running. Use it in a `with` block, which stops them.

    Parameters
    ----------
    data : LabelledBags
        The set.
    protocol : {"accuracy", "auc"}, default="accuracy"
        As in `compare`.
    repeats : int, optional
        As in `compare`.
    seed : int, default=0
        As in `compare`.
    marks : int, optional
        As in `compare`.
    cache : FoldCache, optional
        Where each fold is saved as it ends, and looked for before it is run.
    progress : callable, optional
        Called with the name of the stage, the folds that are done and their total, after each fold
        and about twice a second in between. It may raise any exception to cancel the run.
    n_workers : int, optional
        The number of processes; by default one for each core, as far as the free memory allows.

    Attributes
    ----------
    fingerprint : str
        A hash of the set's bags, labels and ids.

    Examples
    --------
    Running this again, after it was stopped at any point, runs only the missing folds::

        data = LabelledBags.from_bags("mine", bags, y)
        with Experiment(data, cache=FoldCache("folds"), progress=print) as experiment:
            folds = experiment.run_folds(experiment.make_method("MILES"))
    """

    def __init__(
        self,
        data: LabelledBags,
        protocol: str = "accuracy",
        *,
        repeats: int | None = None,
        seed: int = 0,
        marks: int | None = None,
        cache: FoldCache | None = None,
        progress: Callable[[str, int, int], None] | None = None,
        n_workers: int | None = None,
    ) -> None:
        self.data = data
        self.repeats = check_repeats(repeats, protocol)
        self._protocol = make_protocol(protocol, data, seed, marks)
        self.fingerprint: str = joblib.hash(
            (data.stack.instances, data.stack.sizes, data.y, data.ids)
        )
        self._cache = cache or FoldCache(None)
        self._progress = progress or _ignore_progress
        self._pool = FoldPool(data, n_workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the worker processes."""
        self._pool.close()

    @property
    def measure(self) -> Measure:
        """What the protocol scores."""
        return self._protocol.measure

    @property
    def marks(self) -> int | None:
        """The number of marked bags of each class, or None under "accuracy"."""
        return self._protocol.marks if isinstance(self._protocol, AucProtocol) else None

    def make_method(
        self, name: str, estimator: Any = None, grid: Grid | None = None, version: str = ""
    ) -> TunableMethod:
        """Return a method that is set up for this set and protocol.

        Parameters
        ----------
        name : str
            The method's name in the results.
        estimator : str, estimator or class, optional
            As a method of `compare`; by default the one of `METHODS` that `name` names.
        grid : dict, list of dicts or InTurn, optional
            As one of the `grids` of `compare`.
        version : str, default=""
            The cache knows a method by its name, its grid and this. Change it when the estimator's
            code or fixed parameters change.

        Returns
        -------
        TunableMethod
        """
        estimator = name if estimator is None else estimator
        method = make_method(name, estimator, grid, self.data, self._protocol)
        return replace(method, version=version)

    def run_folds(self, method: TunableMethod) -> list[Fold]:
        """Return a method's result on every fold, tuned within each fold's training bags.

        Parameters
        ----------
        method : TunableMethod
            From `make_method`.

        Returns
        -------
        list of Fold

        Raises
        ------
        FoldError
            If the estimator raises an error, or its process dies.
        """
        return self._run_trial(MethodTrial(method, self._protocol))

    def find_best_point(self, method: TunableMethod) -> GridPoint:
        """Return the grid point with the best mean score on the *test* bags.

        Some papers report their results at this point. They are optimistic, since choosing it uses
        the test labels.

        Parameters
        ----------
        method : TunableMethod
            From `make_method`, with a plain grid.

        Returns
        -------
        dict
            The parameters, for `TunableMethod.fix_parameters`.
        """
        trial = MethodTrial(method, self._protocol)
        scores = self._run_cached(trial, trial.score_grid_on_test_bags, f"{method.name}'s grid")
        return method.stages[0][int(np.mean(scores, axis=0).argmax())]

    def run_learning_curves(self, method: TunableMethod) -> list[LearningCurve]:
        """Return the two curves of Figure 2 in the IL-SMIL paper. They need the "auc" protocol.

        Parameters
        ----------
        method : TunableMethod
            From `make_method`.

        Returns
        -------
        list of LearningCurve
            The AUC by the number of marked bags, and by the number of unmarked ones. Each passes
            through the mean of `run_folds`.
        """
        protocol = self._protocol
        if not isinstance(protocol, AucProtocol):
            raise ValueError("Learning curves vary the marked bags: use the 'auc' protocol.")
        by_marks = _vary_marks(protocol, self.data)
        by_unmarked = _vary_unmarked(protocol, self.data)
        return [
            self._run_curve(method, "Marked bags of each class", by_marks),
            self._run_curve(method, "Unmarked bags", by_unmarked),
        ]

    def _run_curve(
        self, method: TunableMethod, x_title: str, protocols: Mapping[int, AucProtocol]
    ) -> LearningCurve:
        means = []
        spreads = []
        for protocol in protocols.values():
            scores = [fold.score for fold in self._run_trial(MethodTrial(method, protocol))]
            means.append(float(np.mean(scores)))
            spreads.append(self.measure.compute_spread(scores) or 0.0)
        return LearningCurve(x_title, list(protocols), means, spreads)

    def _run_trial(self, trial: MethodTrial) -> list[Fold]:
        folds = self._run_cached(trial, trial.run_fold, trial.method.name)
        # The same bags may have been cached under another name.
        return [replace(fold, set=self.data.name) for fold in folds]

    def _run_cached(self, trial: MethodTrial, function: FoldFunction, title: str) -> list[Any]:
        """Return `function`'s result for every fold, from the cache or else from the workers.

        The `title` names the stage for `progress`, and tells the functions apart in the cache.
        """
        method = trial.method
        key = [self.fingerprint, title, method.version, repr(method.grid), repr(trial.protocol)]
        return self._cache.run(
            key,
            self.repeats * trial.protocol.n_folds,
            partial(self._pool.run, function),
            partial(self._progress, f"{self.data.name}, {title}"),
        )


def _vary_marks(protocol: AucProtocol, data: LabelledBags) -> dict[int, AucProtocol]:
    """Return the protocol at each number of marks on the curve, up to half of the smaller class."""
    most = data.smaller_class_size // 2
    is_small_set = most < CURVE_MARKS[1]
    fewest = 0 if is_small_set else min(CURVE_MARKS[0], protocol.marks)
    counts = {count for count in (*SMALL_CURVE_MARKS, *CURVE_MARKS) if fewest <= count <= most}
    return {count: replace(protocol, marks=count) for count in sorted({*counts, protocol.marks})}


def _vary_unmarked(protocol: AucProtocol, data: LabelledBags) -> dict[int, AucProtocol]:
    """Return the protocol at each number of unmarked bags on the curve, up to all of them."""
    most = len(data.y) - 2 * protocol.marks
    fewest = max(2, most * CURVE_MIN_UNMARKED / CURVE_MAX_UNMARKED)
    counts = np.unique(np.linspace(fewest, most, CURVE_UNMARKED_POINTS).round().astype(int))
    return {
        count: replace(protocol, n_unmarked=count if count < most else None)
        for count in counts.tolist()
    }


def _ignore_progress(stage: str, done: int, total: int) -> None:
    pass
