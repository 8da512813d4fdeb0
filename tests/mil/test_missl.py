"""MISSL's label spreading and energies."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mil import MISSL, BagScaler
from mil._bags import check_bags
from tests.helpers import planted_bags
from tests.mil.helpers import make_overlapping_bags


def test_labels_spread_as_by_iteration():
    bags, y = make_overlapping_bags()
    model = MISSL().fit(bags, [*y[:12], *[None] * 38])
    edges = model._compute_edges(check_bags(bags))
    root_degrees = np.sqrt(edges.sum(axis=1))
    # Four positive bags share one half, and eight negative ones the other.
    labels = np.append(np.where(y[:12], 1 / 8, -1 / 16), np.zeros(38))
    expected = labels
    for _ in range(200):
        expected = model.spread * (edges / np.outer(root_degrees, root_degrees)) @ expected + labels
    scores = model.spread * (model.decision_function(bags) - model.intercept_)
    assert_allclose(scores[12:], expected[12:], atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_energy_goes_to_the_witnesses_and_not_to_a_common_background(seed):
    bags, y, planted = planted_bags(6, 6, seed)
    bags = BagScaler().fit_transform(bags)
    model = MISSL().fit(bags, y)
    assert [model._compute_log_energies(bag).argmax() for bag in bags[:6]] == planted
