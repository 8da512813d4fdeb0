"""The built-in methods: each learner at its paper's settings, where stated, with its grid."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from sklearn.svm import SVC

import mil
from mil._common.columns import compute_total_variance
from mil.evaluation._data import LabelledBags
from mil.evaluation._fitters.gram_svc import GramSVC
from mil.evaluation._fitters.il_smil import ILSMILFitter
from mil.evaluation._fitters.refit import RANKING_METHODS, GridFitter
from mil.evaluation._fitters.rw_svm import RWSVMFitter
from mil.evaluation._protocols import AucProtocol, EvaluationProtocol
from mil.evaluation._trial import Grid, InTurn, PlainGrid, TunableMethod

# RW-SVM's paper gives the size of its SVM's grid, 5 x 5, but not its values. These are our costs.
# Below them the few witnesses are outweighed, and every bag is called negative.
SVM_COSTS = (3.0, 10.0, 30.0, 100.0, 300.0)
# The costs for the linear kernel, which has no gamma to tune.
LINEAR_SVM_COSTS = (0.01, 0.1, 1.0, 10.0, 100.0)
# Our gammas, as multiples of 1 / the mean squared distance between instances, so that one grid
# serves every set.
SVM_GAMMA_FACTORS = (0.5, 1.0, 2.0, 4.0, 8.0)
# The values tried for each of IL-SMIL's two regularisers: 0.001 to 10,000.
REGULARIZER_WEIGHTS = tuple(10.0**power for power in range(-3, 5))
# IL-SMIL with a kernel factorises a matrix of all pairs of instances. For so many, that takes a few
# minutes and 2 GB.
MAX_KERNEL_INSTANCES = 8_000


class _Recipe(NamedTuple):
    """A built-in method, as set up for one set and one protocol."""

    estimator: Any
    grid: Grid
    fast_fitter: type[GridFitter] = GridFitter


_RecipeMaker = Callable[[LabelledBags, EvaluationProtocol], _Recipe]


def _compute_base_gamma(data: LabelledBags) -> float:
    """Return one over the mean squared distance between the set's instances."""
    return 1 / (2 * compute_total_variance(data.stack.instances))


def _make_rw_svm(kernel: str, data: LabelledBags, protocol: EvaluationProtocol) -> _Recipe:
    gamma = _compute_base_gamma(data)
    svm = SVC(kernel=kernel, C=10, gamma=gamma, coef0=1)
    svm_grid: PlainGrid
    if kernel == "linear":
        svm_grid = {"classifier__C": LINEAR_SVM_COSTS}
    else:
        # One grid for each gamma, so that its points stand together and share their kernel.
        svm_grid = [
            {"classifier__gamma": [gamma * factor], "classifier__C": SVM_COSTS}
            for factor in SVM_GAMMA_FACTORS
        ]
    if data.is_text:
        learner = mil.RWSVM(n_neighbors=40, sigma=0.5, classifier=svm, affinity="cosine")
    else:
        learner = mil.RWSVM(classifier=svm)
    # The walk keeps the paper's values, as its section 5.1 does. Tuning them chooses mostly noise.
    return _Recipe(learner, svm_grid, RWSVMFitter)


def _make_il_smil_as_written(data: LabelledBags, protocol: EvaluationProtocol) -> _Recipe:
    learner = mil.ILSMIL(n_neighbors=30, graph_gamma=0.5) if data.is_text else mil.ILSMIL()
    if isinstance(protocol, AucProtocol):
        grid = {"gamma_a": REGULARIZER_WEIGHTS, "gamma_i": REGULARIZER_WEIGHTS}
    else:
        grid = {"gamma_a": REGULARIZER_WEIGHTS[:4], "gamma_i": REGULARIZER_WEIGHTS[3::2]}
    return _Recipe(learner, grid, ILSMILFitter)


def _make_il_smil(data: LabelledBags, protocol: EvaluationProtocol) -> _Recipe:
    """Return the reading that reproduces the paper, where one graph serves all of a set's fits."""
    as_written = _make_il_smil_as_written(data, protocol)
    if not isinstance(protocol, AucProtocol) or data.stack.n_instances > MAX_KERNEL_INSTANCES:
        return as_written
    learner = as_written.estimator
    learner.set_params(kernel="rbf", kernel_gamma=learner.graph_gamma, laplacian="normalized")
    # The defaults come first, as a few marks often leave ties. On text a strong graph does harm.
    graph_weights = (0.001, 0.1, 10.0, 1000.0) if data.is_text else (1000.0, 10.0, 0.1, 0.001)
    learner.set_params(gamma_a=0.1, gamma_i=graph_weights[0])
    grid = {"gamma_a": (0.1, 10.0, 0.001), "gamma_i": graph_weights}
    return _Recipe(learner, grid, ILSMILFitter)


def _make_svm_baseline(
    learner_class: Any, data: LabelledBags, protocol: EvaluationProtocol
) -> _Recipe:
    if data.is_text:
        return _Recipe(learner_class(GramSVC("linear")), {"classifier__C": (10.0, 1.0, 100.0)})
    gamma = _compute_base_gamma(data)
    grid = InTurn({"classifier__gamma": [gamma, 4 * gamma]}, {"classifier__C": (10, 1, 100)})
    return _Recipe(learner_class(GramSVC(gamma=gamma)), grid)


def _use_defaults(learner_class: Any, **grid: Any) -> _RecipeMaker:
    """Return the maker for a learner whose settings and grid are the same on every set."""
    return lambda data, protocol: _Recipe(learner_class(), grid)


_RECIPES: Mapping[str, _RecipeMaker] = {
    "rw-svm-linear": partial(_make_rw_svm, "linear"),
    "rw-svm-poly": partial(_make_rw_svm, "poly"),
    "rw-svm-rbf": partial(_make_rw_svm, "rbf"),
    "il-smil": _make_il_smil,
    "il-smil-as-written": _make_il_smil_as_written,
    "MI-SVM": partial(_make_svm_baseline, mil.MISVM),
    "mi-SVM": partial(_make_svm_baseline, mil.miSVM),
    "SIL": partial(_make_svm_baseline, mil.SIL),
    "PooledSVM": _use_defaults(
        mil.PooledSVM, C=(3, 30), pooling=("minmax", "mean"), sharpness=(0.5, 2)
    ),
    "MILES": _use_defaults(mil.MILES, C=(200, 50, 1000), sharpness=(1, 0.25, 4)),
    "miGraph": _use_defaults(mil.miGraph, C=(3, 30), sharpness=(1, 0.25, 4)),
    "AttentionMIL": _use_defaults(mil.AttentionMIL, alpha=(0.01, 0.001, 0.03)),
    "EMDD": _use_defaults(mil.EMDD, sharpness=(0.5, 2), steps=(5, 15)),
    "MISSL": _use_defaults(mil.MISSL, power=(4, 2, 8), sharpness=(2, 8)),
}
#: The names of the built-in methods, each of which has a grid to be tuned on.
METHODS = tuple(_RECIPES)


def make_method(
    name: str, estimator: Any, grid: Grid | None, data: LabelledBags, protocol: EvaluationProtocol
) -> TunableMethod:
    """Return a method that is ready to run on a set.

    `estimator` is one of `METHODS`, an estimator, or an estimator's class. Without a `grid`, a
    built-in method has its usual one, and any other is not tuned.
    """
    if isinstance(estimator, str):
        if estimator not in _RECIPES:
            choices = ", ".join(METHODS)
            raise ValueError(f"There is no method {estimator!r}: choose one of {choices}.")
        method = TunableMethod(name, *_RECIPES[estimator](data, protocol))
    else:
        if isinstance(estimator, type):
            estimator = estimator()
        check_estimator(name, estimator)
        can_rank = any(hasattr(estimator, attribute) for attribute in RANKING_METHODS)
        if isinstance(protocol, AucProtocol) and not can_rank:
            raise ValueError(f"{name} cannot rank: give it decision_function or predict_proba.")
        method = TunableMethod(name, estimator)
    return method if grid is None else replace(method, grid=grid)


def check_estimator(name: str, estimator: Any) -> None:
    """Raise a ValueError unless the object can fit and predict."""
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise ValueError(f"{name} is no estimator: give it fit(bags, y) and predict(bags).")
