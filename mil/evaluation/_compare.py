"""`compare`, the one call that runs estimators on sets of bags."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from sklearn.pipeline import Pipeline

from mil.datasets import BENCHMARKS, fetch_benchmark_file, read_set
from mil.evaluation._comparison import Comparison, Fold, get_versions
from mil.evaluation._data import LabelledBags
from mil.evaluation._methods import make_method
from mil.evaluation._protocols import check_repeats, make_protocol
from mil.evaluation._trial import Grid, MethodTrial

PathLike = str | os.PathLike[str]


def compare(
    methods: Mapping[str, Any] | Sequence[Any],
    sets: Mapping[str, Any] | Sequence[PathLike],
    *,
    protocol: str = "accuracy",
    grids: Mapping[str, Grid] | None = None,
    repeats: int | None = None,
    seed: int = 0,
    marks: int | None = None,
    scale: bool = True,
    folder: PathLike | None = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Run every method on every set, with the same folds and the same nested tuning.

    Parameters
    ----------
    methods : list, or dict by the names to show
        Each is one of `METHODS`, or an estimator with `fit(bags, y)` and `predict(bags)`. It is
        given a list of arrays, and labels of 1 and 0. Its `decision_function` or `predict_proba`
        ranks the bags. With `accepts_unlabelled = True` it also gets the bags to be ranked,
        labelled NaN.
    sets : list, or dict by the names to show
        Each is one of `mil.datasets.BENCHMARKS`, a file of bags or, in a dict, `(bags, y)` or
        `(bags, y, ids)`.
    protocol : {"accuracy", "auc"}, default="accuracy"
        The RW-SVM paper's ten-fold cross-validation, or the IL-SMIL paper's ranking from a few
        marked bags.
    grids : dict by method name, optional
        Each is as scikit-learn's `param_grid`, or an `InTurn` of such. Without one, a built-in
        method has its usual grid, and an estimator is not tuned; `{}` turns tuning off.
    repeats : int, optional
        Repeats of the cross-validation, or draws of the marks; by default the papers' 10 and 20.
    seed : int, default=0
        Seeds the folds or the draws.
    marks : int, optional
        For "auc", the marked bags of each class; by default the paper's number for its sets and 10
        for others, but at most half of the smaller class.
    scale : bool, default=True
        Whether to scale each set once with `BagScaler()`, which sees no label.
    folder : path, optional
        Where the benchmark sets are, if they should not be downloaded.
    n_jobs : int, optional
        The number of processes, as in scikit-learn.

    Returns
    -------
    Comparison
        Every fold's result, with tables, tests and a plot.

    See Also
    --------
    Experiment : Runs the same folds with progress, cancelling and resuming.

    Examples
    --------
    >>> bags = [[[0.1 * (i % 3)], [i % 2]] for i in range(20)]
    >>> labels = [i % 2 for i in range(20)]
    >>> compare(["PooledSVM"], {"toy": (bags, labels)}, protocol="auc", repeats=2).scores()
    {('toy', 'PooledSVM'): (100.0, 0.0)}
    """
    repeats = check_repeats(repeats, protocol)
    named_methods = _index_by_name(methods, "methods")
    grids = grids or {}
    if unknown := grids.keys() - named_methods.keys():
        names = list(named_methods)
        raise ValueError(f"There is a grid for {min(unknown)!r}: name one of {names}.")

    # Everything is loaded and checked first, so that a mistake costs no fits.
    trials = []
    for set_name, source in _index_by_name(sets, "sets").items():
        data = _load_set(set_name, source, folder, scale)
        set_protocol = make_protocol(protocol, data, seed, marks)
        for name, estimator in named_methods.items():
            method = make_method(name, estimator, grids.get(name), data, set_protocol)
            trials.append((MethodTrial(method, set_protocol), data))

    # One batch of folds for each process, since the folds of a batch share their matrices.
    indices = range(repeats * set_protocol.n_folds)
    batch_size = math.ceil(len(indices) / effective_n_jobs(n_jobs))
    batches = Parallel(n_jobs)(
        delayed(_run_folds)(trial, data, indices[start : start + batch_size])
        for trial, data in trials
        for start in indices[::batch_size]
    )
    folds = [fold for batch in batches for fold in batch]
    return Comparison(folds, seed, get_versions(), set_protocol.measure)


def _run_folds(trial: MethodTrial, data: LabelledBags, indices: Iterable[int]) -> list[Fold]:
    """Return a batch of folds. An error gets a note that names the method and the set."""
    data = replace(data)  # a copy with an empty cache, which is freed with the batch
    try:
        return [trial.run_fold(data, index) for index in indices]
    except Exception as error:
        error.add_note(f"It was raised by {trial.method.name}, on {data.name}.")
        raise


def _index_by_name(items: Any, kind: str) -> dict[str, Any]:
    """Return the "methods" or "sets" as a dict by name, given a dict, a list or a single one."""
    if isinstance(items, Mapping):
        named = {str(name): item for name, item in items.items()}
    else:
        if not isinstance(items, list | tuple):
            items = [items]
        if kind == "sets" and not all(isinstance(item, str | os.PathLike) for item in items):
            raise ValueError('Bags need a name: give the sets as {"mine": (bags, y)}.')
        named = {_choose_name(item): item for item in items}
        if len(named) < len(items):
            raise ValueError(f"Two {kind} have one name: give a dict with a name for each.")
    if not named:
        raise ValueError(f"There are no {kind}: give at least one.")
    return named


def _choose_name(item: Any) -> str:
    """Return a path's file name, or an estimator's class name; a pipeline goes by its last step."""
    if isinstance(item, str | os.PathLike):
        return Path(item).name
    if isinstance(item, Pipeline):
        item = item[-1]
    return (item if isinstance(item, type) else type(item)).__name__


def _load_set(name: str, source: Any, folder: PathLike | None, scale: bool) -> LabelledBags:
    """Return a set, given a benchmark's name, a path, or a tuple of bags, labels and ids."""
    if not isinstance(source, str | os.PathLike):
        return LabelledBags.from_bags(name, *source, scale=scale)
    if source not in BENCHMARKS and not Path(source).expanduser().is_file():
        raise ValueError(f"There is no set or file {source}: name a file, or one of {BENCHMARKS}.")
    benchmark = str(source) if source in BENCHMARKS else ""
    bag_set = read_set(fetch_benchmark_file(benchmark, folder) if benchmark else source)
    bag_set.warn()
    return LabelledBags.from_bags(
        name, bag_set.bags, bag_set.y, bag_set.ids, scale=scale, benchmark=benchmark
    )
