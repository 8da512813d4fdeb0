"""EM-DD's cost, gradient and concept."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from mil import EMDD
from mil._em_dd import compute_negative_log_density
from tests.helpers import planted_bags


def test_the_cost_is_the_negative_log_likelihood_and_the_gradient_is_the_numerical_one():
    rng = np.random.default_rng(0)
    point = rng.normal(0, 0.5, 6)
    witnesses = rng.normal(size=(50, 3))
    y = np.arange(50) % 3 == 0
    cost, gradient = compute_negative_log_density(point, witnesses, y)

    concept, scales = np.split(point, 2)
    chance = np.exp(-(((witnesses - concept) * scales) ** 2).sum(axis=1))
    assert cost == pytest.approx(-np.log(np.where(y, chance, 1 - chance)).sum())
    numerical = approx_fprime(point, lambda x: compute_negative_log_density(x, witnesses, y)[0])
    assert_allclose(gradient, numerical, rtol=1e-4)


def test_the_concept_lies_at_the_planted_instances():
    bags, y, planted = planted_bags(20, 20)
    model = EMDD().fit(bags, y)
    centre = np.mean([bag[row] for bag, row in zip(bags, planted, strict=False)], axis=0)
    assert np.sum(((model.concept_ - centre) * model.scales_) ** 2) < 0.1


def test_a_bag_is_positive_where_its_chance_is_over_one_half():
    rng = np.random.default_rng(0)
    bags = list(rng.uniform(size=(60, 3, 40)))
    model = EMDD().fit(bags[:30], [0, 1] * 15)
    chances = np.exp(-(((np.array(bags) - model.concept_) * model.scales_) ** 2).sum(axis=2))
    assert_allclose(model.decision_function(bags), 1 + np.log2(chances.max(axis=1)), atol=1e-9)
