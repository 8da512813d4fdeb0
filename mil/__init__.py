"""Multiple-instance learners in the style of scikit-learn.

A bag is an (instances, features) array, dense or sparse. A bag is positive when at least one of
its instances is.
"""

from mil._baselines import MISVM, SIL, miSVM
from mil._embedding import GraphScaler
from mil._il_smil import ILSMIL
from mil._rw_svm import RWSVM
from mil._scaler import BagScaler
from mil._spaces import graph_smoothness

__all__ = [
    "ILSMIL",
    "MISVM",
    "RWSVM",
    "SIL",
    "BagScaler",
    "GraphScaler",
    "graph_smoothness",
    "miSVM",
]
