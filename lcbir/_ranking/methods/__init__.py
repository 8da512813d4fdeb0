"""The ranking methods. A method is one module here, and one row of this table.

Each learns a linear `LinearModel`, so that scoring a collection is one scan.
"""

from lcbir._ranking.methods.auto import AUTO
from lcbir._ranking.methods.base import LinearModel, Parameter, RankingMethod, Trace
from lcbir._ranking.methods.il_smil import IL_SMIL
from lcbir._ranking.methods.rw_svm import RW_SVM
from lcbir._ranking.methods.whole_image import WHOLE_IMAGE

__all__ = ["METHODS", "LinearModel", "Parameter", "RankingMethod", "Trace"]

METHODS = {method.name: method for method in (AUTO, IL_SMIL, RW_SVM, WHOLE_IMAGE)}
