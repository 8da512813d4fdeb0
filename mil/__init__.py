"""Multiple-instance learners in the style of scikit-learn.

A *bag* is an array of shape (instances, features), dense or sparse. Labels belong to bags, and a
bag is positive when at least one of its instances is. The instance that makes a bag positive is
its *witness*.

`mil.datasets` reads bags from files, and `mil.evaluation` compares learners.
"""

from mil._attention import AttentionMIL
from mil._baselines import MISVM, SIL, miSVM
from mil._common.regularizers import graph_smoothness
from mil._em_dd import EMDD
from mil._embedding import GraphScaler
from mil._il_smil import ILSMIL
from mil._mi_graph import miGraph
from mil._miles import MILES
from mil._missl import MISSL
from mil._pooled import BagPooler, PooledSVM
from mil._rw_svm import RWSVM
from mil._scaler import BagScaler

__all__ = [
    "EMDD",
    "ILSMIL",
    "MILES",
    "MISSL",
    "MISVM",
    "RWSVM",
    "SIL",
    "AttentionMIL",
    "BagPooler",
    "BagScaler",
    "GraphScaler",
    "PooledSVM",
    "graph_smoothness",
    "miGraph",
    "miSVM",
]
