"""AttentionMIL's hand-written backpropagation, and its attention."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from mil import AttentionMIL
from mil._attention import compute_loss
from mil._bags import check_bags
from tests.mil.helpers import make_overlapping_bags

BAGS, Y = make_overlapping_bags()


def test_the_gradient_is_the_numerical_one():
    weights = AttentionMIL(hidden=4, epochs=3).fit(BAGS, Y).weights_
    inputs = {"stack": check_bags(BAGS), "centre": np.full(3, 0.1), "is_positive": Y, "alpha": 0.05}

    def compute_loss_at(values, name):
        changed = weights | {name: values.reshape(weights[name].shape)}
        return compute_loss(changed, **inputs)[0]

    _, gradients = compute_loss(weights, **inputs)
    assert gradients.keys() == weights.keys()
    for name, gradient in gradients.items():
        numerical = approx_fprime(weights[name].ravel(), compute_loss_at, 1.5e-8, name)
        assert_allclose(gradient.ravel(), numerical, atol=1e-6)


def test_each_bags_attention_sums_to_one():
    model = AttentionMIL(hidden=4, epochs=3).fit(BAGS, Y)
    assert_allclose([attention.sum() for attention in model.attention(BAGS)], 1)
