"""MILES, against its linear program solved whole."""

import cvxpy
import numpy as np
import pytest

from mil import MILES
from tests.mil.helpers import compute_rbf_kernel, make_overlapping_bags


def test_adding_constraints_in_rounds_solves_the_whole_linear_program():
    bags, y = make_overlapping_bags()
    model = MILES().fit(bags, y)
    concepts = np.vstack(bags)
    embedding = np.array([compute_rbf_kernel(model, concepts, bag).max(axis=1) for bag in bags])
    signs = 2 * y - 1
    costs = model.C / np.where(y, y.sum(), (~y).sum()) / 2

    w = cvxpy.Variable(embedding.shape[1])
    b = cvxpy.Variable()
    hinge = cvxpy.pos(1 - cvxpy.multiply(signs, embedding @ w + b))
    optimum = cvxpy.Problem(cvxpy.Minimize(cvxpy.norm1(w) + costs @ hinge)).solve()

    model_hinge = (1 - signs * model.decision_function(bags)).clip(0)
    assert np.abs(model.coef_).sum() + costs @ model_hinge == pytest.approx(optimum, rel=1e-5)
