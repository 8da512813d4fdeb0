"""The two papers' experiments, as functions of one fold or draw, so that a run can resume."""

from mil.evaluation import accuracy, auc
from mil.evaluation.data import METHODS, Data

__all__ = ["METHODS", "Data", "accuracy", "auc"]
