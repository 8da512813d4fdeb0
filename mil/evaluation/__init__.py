"""Comparing multiple-instance learners under two published protocols.

`compare` runs methods on sets of bags in one call, and returns a `Comparison`. `Experiment` runs
the same folds one method at a time, for long runs that must report progress, be cancelled and
resume from a `FoldCache`.
"""

from mil.evaluation._compare import compare
from mil.evaluation._comparison import Comparison, Difference, Fold, get_versions
from mil.evaluation._data import LabelledBags
from mil.evaluation._methods import METHODS
from mil.evaluation._protocols import MEASURES, accuracy_folds, auc_draws, get_paper_marks
from mil.evaluation._runner.cache import FoldCache
from mil.evaluation._runner.experiment import Experiment, LearningCurve
from mil.evaluation._runner.pool import FoldError
from mil.evaluation._runner.user_code import load_estimator
from mil.evaluation._spreadsheet import escape_formula
from mil.evaluation._statistics import Measure, average_roc_curves
from mil.evaluation._trial import InTurn, TunableMethod

__all__ = [
    "MEASURES",
    "METHODS",
    "Comparison",
    "Difference",
    "Experiment",
    "Fold",
    "FoldCache",
    "FoldError",
    "InTurn",
    "LabelledBags",
    "LearningCurve",
    "Measure",
    "TunableMethod",
    "accuracy_folds",
    "auc_draws",
    "average_roc_curves",
    "compare",
    "escape_formula",
    "get_paper_marks",
    "get_versions",
    "load_estimator",
]
