"""Our learners by name, at the papers' settings where they state them, each with its grid."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.svm import SVC

import mil
from mil._bags import total_variance
from mil.evaluation._data import Data
from mil.evaluation._fitters.gram_svc import GramSVC
from mil.evaluation._fitters.il_smil import CachedILSMIL
from mil.evaluation._fitters.rw_svm import CachedRWSVM
from mil.evaluation._protocols import Protocol, Ranking
from mil.evaluation._trial import Grid, InTurn, Method

# RW-SVM's paper gives its grid's size, 5 x 5, but not its values. Gammas are multiples of 1 / the
# mean squared distance between instances, so that one grid serves every set.
COSTS, LINEAR_COSTS = (0.1, 1.0, 10.0, 100.0, 1000.0), (0.01, 0.1, 1.0, 10.0, 100.0)
GAMMAS = 1 / 16, 1 / 4, 1.0, 2.0, 4.0
# It tunes these one at a time before that. Its defaults come first, and so win ties.
WALK = {"sigma": (10.0, 3.0, 1.0)}, {"n_neighbors": (15, 5, 30)}, {"restart": (0.1, 0.3, 0.6)}
POWERS = tuple(10.0**power for power in range(-3, 5))


def _unit(data: Data) -> float:
    return 1 / (2 * total_variance(data.stack.instances))


def _rw_svm(kernel: str, data: Data, protocol: Protocol) -> Method:
    svm, unit = SVC(kernel=kernel, C=10, gamma=_unit(data), coef0=1), _unit(data)
    # One grid for each gamma, so that its points stand together and share their kernel.
    grid: Any = [{"classifier__gamma": [unit * one], "classifier__C": COSTS} for one in GAMMAS]
    grid = {"classifier__C": LINEAR_COSTS} if kernel == "linear" else grid
    if data.is_text:
        return Method("", mil.RWSVM(40, 0.5, classifier=svm, affinity="cosine"), grid, CachedRWSVM)
    return Method("", mil.RWSVM(classifier=svm), InTurn(*WALK, grid), CachedRWSVM)


def _il_smil(data: Data, protocol: Protocol) -> Method:
    learner = mil.ILSMIL(n_neighbors=30, graph_gamma=0.5) if data.is_text else mil.ILSMIL()
    if isinstance(protocol, Ranking):
        return Method("", learner, {"gamma_a": POWERS, "gamma_i": POWERS}, CachedILSMIL)
    return Method("", learner, {"gamma_a": POWERS[:4], "gamma_i": POWERS[3::2]}, CachedILSMIL)


def _baseline(kind: Any, data: Data, protocol: Protocol) -> Method:
    if data.is_text:
        return Method("", kind(GramSVC("linear")), {"classifier__C": (10.0, 1.0, 100.0)})
    grid = {"classifier__gamma": [_unit(data), 4 * _unit(data)]}, {"classifier__C": (10, 1, 100)}
    return Method("", kind(GramSVC(gamma=_unit(data))), InTurn(*grid))


def _plain(kind: Any, **grid: Any) -> Callable[[Data, Protocol], Method]:
    return lambda data, protocol: Method("", kind(), grid)


CATALOGUE: dict[str, Callable[[Data, Protocol], Method]] = {
    "rw-svm-linear": partial(_rw_svm, "linear"),
    "rw-svm-poly": partial(_rw_svm, "poly"),
    "rw-svm-rbf": partial(_rw_svm, "rbf"),
    "il-smil": _il_smil,
    "MI-SVM": partial(_baseline, mil.MISVM),
    "mi-SVM": partial(_baseline, mil.miSVM),
    "SIL": partial(_baseline, mil.SIL),
    "PooledSVM": _plain(mil.PooledSVM, C=(3, 30), pooling=("minmax", "mean"), sharpness=(0.5, 2)),
    "MILES": _plain(mil.MILES, C=(200, 50, 1000), sharpness=(1, 0.25, 4)),
    "miGraph": _plain(mil.miGraph, C=(3, 30), sharpness=(1, 0.25, 4)),
    "AttentionMIL": _plain(mil.AttentionMIL, alpha=(0.01, 0.001, 0.03)),
    "EMDD": _plain(mil.EMDD, sharpness=(0.5, 2), steps=(5, 15)),
    "MISSL": _plain(mil.MISSL, power=(4, 2, 8), sharpness=(2, 8)),
}
METHODS = tuple(CATALOGUE)


def method_for(name: str, given: Any, grid: Grid | None, data: Data, protocol: Protocol) -> Method:
    """`given` is one of `METHODS`, which has a grid of its own, or an estimator, or its class."""
    if isinstance(given, str):
        if given not in CATALOGUE:
            raise ValueError(f"There is no method {given!r}: choose one of {', '.join(METHODS)}.")
        method = replace(CATALOGUE[given](data, protocol), name=name)
    else:
        method = Method(name, given() if isinstance(given, type) else given)
        if not all(hasattr(method.estimator, one) for one in ("fit", "predict")):
            raise ValueError(f"{name} is no estimator: give it fit(bags, y) and predict(bags).")
        ranks = any(hasattr(method.estimator, f) for f in ("decision_function", "predict_proba"))
        if isinstance(protocol, Ranking) and not ranks:
            raise ValueError(f"{name} cannot rank: give it decision_function or predict_proba.")
    return method if grid is None else replace(method, grid=grid)
