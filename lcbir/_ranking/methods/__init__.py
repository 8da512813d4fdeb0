"""The ranking methods. A new method is one module here, and one entry in `METHODS`.

Each learns a `LinearModel`, so that scoring a collection is one scan.
"""

from lcbir._ranking.methods.auto import AUTO
from lcbir._ranking.methods.base import LinearModel, Parameter, RankingMethod, TrainingPlot
from lcbir._ranking.methods.il_smil import IL_SMIL
from lcbir._ranking.methods.rw_svm import RW_SVM
from lcbir._ranking.methods.whole_image import WHOLE_IMAGE

__all__ = ["METHODS", "LinearModel", "Parameter", "RankingMethod", "TrainingPlot"]

METHODS = {method.name: method for method in (AUTO, IL_SMIL, RW_SVM, WHOLE_IMAGE)}
