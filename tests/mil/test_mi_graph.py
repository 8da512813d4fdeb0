"""miGraph's kernel, against the paper's formula."""

import numpy as np
from numpy.testing import assert_allclose

from mil import miGraph
from mil._bags import check_bags
from tests.mil.helpers import compute_rbf_kernel, make_overlapping_bags


def test_the_kernel_is_the_papers_normalised():
    bags, y = make_overlapping_bags()
    model = miGraph().fit(bags, y)

    def weigh(bag):
        kernel = compute_rbf_kernel(model, bag, bag)
        weights = 1 / (kernel >= kernel.mean()).sum(axis=1)
        return weights / weights.sum()

    gram = np.array(
        [[weigh(a) @ compute_rbf_kernel(model, a, b) @ weigh(b) for b in bags] for a in bags]
    )
    expected = gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))
    assert_allclose(model._compute_kernel(check_bags(bags)), expected, atol=1e-9)
