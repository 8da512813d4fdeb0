"""The consensus start, priors on the witnesses, and the GraphScaler that prepares for them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mil import ILSMIL, RWSVM, GraphScaler


def make_scenes():
    """Return bags and labels. A positive bag has the thing once, and its scene four times."""
    rng = np.random.default_rng(0)
    thing, *places = np.eye(12)
    bags = [np.array([places[i]] * 4 + [thing if i < 4 else places[i]]) for i in range(10)]
    return [bag + rng.normal(0, 0.02, bag.shape) for bag in bags], [1] * 4 + [0] * 2 + [None] * 4


@pytest.mark.parametrize(
    "learner", [ILSMIL(init="consensus"), RWSVM(init="consensus", restart=0.5)]
)
def test_consensus_finds_the_thing_and_not_the_scene(learner):
    assert learner.fit(*make_scenes()).witnesses_.tolist() == [4] * 4


def test_from_bag_means_the_scene_wins():
    assert 4 not in ILSMIL().fit(*make_scenes()).witnesses_


def test_soft_witnesses_are_the_prior_times_a_softmax_of_the_contrast():
    rng = np.random.default_rng(1)
    bags = list(rng.normal(size=(5, 3, 4)))
    prior = list(rng.uniform(0.5, 1, (3, 3)))
    model = ILSMIL(init="consensus", temperature=2, refine=False)
    model.fit(bags, [1, 1, 1, 0, 0], prior=prior)
    for i in range(3):
        best = np.array([[max(x @ other for other in bag) for bag in bags] for x in bags[i]])
        contrast = np.delete(best[:, :3], i, axis=1).mean(axis=1) - best[:, 3:].mean(axis=1)
        expected = prior[i] * np.exp(contrast / 2)
        assert_allclose(model.witness_weights_[i], expected / expected.sum())


def test_a_prior_steers_the_walk_between_two_things_that_the_bags_share():
    bags = [np.eye(3)[:2]] * 3 + [np.eye(3)[2:]] * 2
    y = [1, 1, 1, 0, 0]
    for init in ("uniform", "consensus"):
        for favoured in (0, 1):
            prior = [0.1 + np.eye(2)[favoured]] * 3
            model = RWSVM(n_neighbors=2, sigma=1, init=init).fit(bags, y, prior=prior)
            assert model.witnesses_.tolist() == [favoured] * 3


def test_graph_scaler_steps_towards_neighbours_in_other_bags():
    bags = list(np.random.default_rng(2).normal(size=(6, 3, 5)))
    whitened = np.array(GraphScaler(smoothing=0).fit_transform(bags))
    x = np.vstack(bags) - np.vstack(bags).mean(axis=0)
    covariance = x.T @ x / len(x)
    products = x @ np.linalg.inv(covariance + np.trace(covariance) / 5 * np.eye(5)) @ x.T
    cosines = products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    assert_allclose(np.vstack(whitened) @ np.vstack(whitened).T, cosines, atol=1e-5)

    moved = GraphScaler(n_neighbors=2, smoothing=3).fit_transform(bags)
    for i, bag in enumerate(whitened):
        others = np.vstack(np.delete(whitened, i, axis=0))
        for row, result in zip(bag, moved[i], strict=True):
            near = others[np.argsort(others @ row)[-2:]]
            expected = row + 3 * (near @ row) @ near / 2
            assert_allclose(result, expected / np.linalg.norm(expected), atol=1e-5)
