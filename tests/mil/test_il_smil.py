"""IL-SMIL, against the paper's equations written out plainly, and against cvxpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from mil import ILSMIL
from tests.helpers import planted_bags

# A weak norm and a small graph, so that the graph term matters on a few dozen instances.
SETTINGS = {"gamma_a": 0.05, "gamma_i": 30, "n_neighbors": 4}
LAPLACIANS = pytest.mark.parametrize("laplacian", ["plain", "normalized"])


def make_noisy_bags(seed, width=5):
    rng = np.random.default_rng(seed)
    bags = [rng.uniform(size=(rng.integers(1, 6), width)) for _ in range(14)]
    return bags, [1] * 5 + [0] * 4 + [None] * 5


def build_weights(x, k, gamma):
    weights = np.zeros((len(x), len(x)))
    for i, row in enumerate(x):
        squared = ((x - row) ** 2).sum(axis=1)
        for j in np.argsort(squared)[1 : k + 1]:
            weights[i, j] = weights[j, i] = np.exp(-gamma * squared[j])
    return weights


def compute_roughness(model, x, f):
    """Return the graph term as a sum over the edges."""
    weights = build_weights(x, model.n_neighbors, model.graph_gamma)
    scaled = f / (len(x) if model.laplacian == "plain" else np.sqrt(weights.sum(axis=1)))
    return (weights * (scaled[:, None] - scaled) ** 2).sum() / 2


def compute_papers_cost(model, bags, y, f, norm):
    """Return equation 7, given every instance's f and the function's squared norm."""
    x = np.vstack(bags)
    scores = np.split(f, np.cumsum([len(bag) for bag in bags])[:-1])
    negative = np.concatenate([s for s, label in zip(scores, y, strict=True) if label == 0])
    slack = [max(0, 1 - s.max()) for s, label in zip(scores, y, strict=True) if label == 1]
    roughness = compute_roughness(model, x, f)
    loss = np.square(slack).sum() + len(slack) / len(negative) * np.square(negative + 1).sum()
    return model.gamma_a * norm + model.gamma_i * roughness + loss


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@LAPLACIANS
def test_fast_solver_agrees_with_cvxpy(kernel, seed, laplacian):
    bags, y = make_noisy_bags(seed)
    fast, slow = (
        ILSMIL(**SETTINGS, kernel=kernel, laplacian=laplacian, solver=solver).fit(bags, y)
        for solver in ("fast", "cvxpy")
    )
    assert_allclose(fast.objective_, slow.objective_, rtol=1e-6)
    assert_allclose(fast.decision_function(bags), slow.decision_function(bags), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
@LAPLACIANS
def test_linear_fit_is_a_local_minimum_of_equation_7(seed, laplacian):
    bags, y = make_noisy_bags(seed)
    model = ILSMIL(**SETTINGS, laplacian=laplacian).fit(bags, y)

    def cost(w):
        return compute_papers_cost(model, bags, y, np.vstack(bags) @ w, w @ w)

    assert cost(model.coef_) == pytest.approx(model.objective_[-1])
    nearby = [(value - 1e-3, value + 1e-3) for value in model.coef_]
    assert minimize(cost, model.coef_, bounds=nearby).fun > model.objective_[-1] - 1e-8


@LAPLACIANS
def test_rbf_fit_is_stationary_for_equation_14(laplacian):
    bags, y = make_noisy_bags(0)
    model = ILSMIL(**SETTINGS, kernel="rbf", kernel_gamma=2.0, laplacian=laplacian).fit(bags, y)
    x = np.vstack(bags)
    gram = np.exp(-2.0 * ((x[:, None] - x) ** 2).sum(axis=2))

    def cost(alpha):
        return compute_papers_cost(model, bags, y, gram @ alpha, alpha @ gram @ alpha)

    assert cost(model.dual_coef_) == pytest.approx(model.objective_[-1], rel=1e-6)
    for nudge in 1e-5 * np.eye(len(x))[::4]:
        assert abs(cost(model.dual_coef_ + nudge) - cost(model.dual_coef_ - nudge)) < 1e-9


@pytest.mark.parametrize("seed", range(25))
def test_objective_never_rises(seed):
    model = ILSMIL(10.0 ** (seed % 4 - 3), seed, 3, kernel=("linear", "rbf")[seed % 2])
    assert np.all(np.diff(model.fit(*make_noisy_bags(seed)).objective_) <= 1e-10)


def test_wide_sparse_bags_take_the_kernel_form_to_the_same_answer():
    bags, y = make_noisy_bags(1)
    wide = [sparse.hstack([bag, sparse.csr_matrix((len(bag), 66_000))]) for bag in bags]
    narrow = ILSMIL(**SETTINGS).fit(bags, y)
    kernel = ILSMIL(**SETTINGS).fit(wide, y)
    assert_allclose(kernel.coef_[:5], narrow.coef_, atol=1e-6)


def test_tied_instances_share_their_bags_weight():
    bags = [[[0, 1], [1, 0], [0, 1]], [[0, 1]], [[1, 0]]]
    assert ILSMIL().fit(bags, [1, 1, 0]).witness_weights_[0].tolist() == [0.5, 0, 0.5]


def test_first_step_uses_each_bags_mean():
    bags, y = make_noisy_bags(2)
    means = [bag.mean(axis=0, keepdims=True) for bag in bags[:5]] + bags[5:]
    first, pooled = (ILSMIL(gamma_i=0, refine=False).fit(data, y) for data in (bags, means))
    assert_allclose(first.coef_, pooled.coef_)


def test_unlabelled_bags_shape_the_function():
    bags, y = make_noisy_bags(3)
    with_all = ILSMIL(**SETTINGS).fit(bags, y)
    alone = ILSMIL(**SETTINGS).fit(bags[:9], y[:9])
    assert not np.allclose(with_all.coef_, alone.coef_, atol=1e-3)


def test_a_ready_smoothness_matrix_replaces_the_unlabelled_bags():
    bags, y = make_noisy_bags(3)
    full = ILSMIL(**SETTINGS).fit(bags, y)
    assert_allclose(
        ILSMIL(gamma_a=0.05, gamma_i=30).fit(bags[:9], y[:9], smoothness=full.smoothness_).coef_,
        full.coef_,
    )


def test_running_out_of_steps_warns():
    bags, y, _ = planted_bags(8, 8)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        ILSMIL(max_iter=1).fit(bags, y)
