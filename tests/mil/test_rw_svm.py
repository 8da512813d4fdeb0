"""RW-SVM's walk, against the paper's closed form, and its choice of witnesses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from mil import RWSVM
from tests.helpers import planted_bags

AFFINITIES = {
    "gaussian": lambda p, q: np.exp(-((p - q) ** 2).sum() / 0.7**2),
    "cosine": lambda p, q: np.exp(-(1 - p @ q / np.sqrt((p @ p) * (q @ q))) / 0.7),
}


@pytest.mark.parametrize("solver", ["iterative", "closed-form"])
@pytest.mark.parametrize("affinity", AFFINITIES)
def test_walk_follows_the_papers_figure_1(affinity, solver):
    bags, y, _ = planted_bags(6, 6)
    x = np.vstack(bags)
    bag_of = np.repeat(range(12), [len(bag) for bag in bags])
    a = np.zeros((len(x), len(x)))
    for j in range(len(x)):
        in_other_bags = np.flatnonzero(bag_of != bag_of[j])
        others = [(AFFINITIES[affinity](x[j], x[k]), k) for k in in_other_bags]
        for weight, k in sorted(others)[-3:]:
            a[j, k] = a[k, j] = weight
    expected = 0.2 * np.linalg.inv(np.eye(len(x)) - 0.8 * a / a.sum(axis=1)[:, None]) @ y[bag_of]

    model = RWSVM(n_neighbors=3, sigma=0.7, restart=0.2, affinity=affinity, solver=solver).fit(
        bags, y
    )
    assert_allclose(np.concatenate(model.walk_scores_), expected, atol=1e-8)


def test_an_instance_without_edges_keeps_its_start():
    model = RWSVM(sigma=0.01).fit([[[0.0], [500.0]], [[0.001]], [[-900.0]]], [1, 0, 0])
    assert model.walk_scores_[0][1] == pytest.approx(1)
    assert model.walk_scores_[2][0] == 0


def test_unlabelled_bags_stay_out_of_the_walk():
    bags, y, _ = planted_bags(6, 9)
    with_more = RWSVM().fit(bags, [*y[:12], None, None, None])
    alone = RWSVM().fit(bags[:12], y[:12])
    assert_allclose(with_more.decision_function(bags), alone.decision_function(bags))


def test_the_global_threshold_takes_every_instance_above_the_negatives():
    bags, y, planted = planted_bags(6, 6)
    bags[0] = np.vstack([bags[0], bags[0][planted[0]] - 0.01])
    sizes = {}
    for selection in ("best", "threshold"):
        model = RWSVM(3, classifier=KNeighborsClassifier(1), selection=selection).fit(bags, y)
        sizes[selection] = model.classifier_.n_samples_fit_ - sum(map(len, bags[6:]))
    scores = model.walk_scores_
    above = np.concatenate(scores[:6]) > np.concatenate(scores[6:]).max()
    assert sizes["best"] == 6 < above.sum() == sizes["threshold"]


@pytest.mark.parametrize(
    "classifier", ["linear", "poly", "rbf", LogisticRegression(C=100), KNeighborsClassifier(3)]
)
def test_any_classifier_learns_the_witnesses(classifier):
    bags, y, planted = planted_bags(20, 20)
    model = RWSVM(classifier=classifier).fit(bags, y)
    assert model.witnesses_.tolist() == planted
    assert model.score(*planted_bags(20, 20, seed=1)[:2]) == 1
