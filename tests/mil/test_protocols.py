"""The protocols' shortcuts must give what the plain estimators give, and see no test label."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from mil.evaluation import accuracy, auc
from mil.evaluation.data import Data


@pytest.fixture(params=["dense", "text"])
def data(request):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    bags = [rng.uniform(size=(rng.integers(1, 5), 8)) for _ in y]
    for bag, label in zip(bags, y, strict=True):
        bag[0, 0] += 0.5 * label
    if request.param == "text":
        bags = [sparse.hstack([bag, sparse.random(len(bag), 900, 0.01, rng=rng)]) for bag in bags]
    return Data.scaled(bags, y)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_cached_rw_svm_equals_the_estimator(data, kernel):
    train, test = accuracy.split(data.y, 0, 3)
    cached = accuracy.CachedRWSVM(data, f"rw-svm-{kernel}")
    points = cached.grid[1::7]
    for (gamma, cost), scores in zip(points, cached.scores(train, test, points), strict=True):
        plain = data.learner("rw-svm-rbf").set_params(
            classifier=SVC(kernel=kernel, C=cost, gamma=gamma, coef0=1)
        )
        plain.fit(data.bags(train), data.y[train])
        assert_allclose(scores, plain.decision_function(data.bags(test)), atol=5e-3)


def test_cached_il_smil_equals_the_estimator(data):
    points = [(0.01, 100.0), (1.0, 1e4), (10.0, 0.001)]
    for index, (gamma_a, gamma_i) in enumerate(points):
        learner = data.learner("il-smil").set_params(gamma_a=gamma_a, gamma_i=gamma_i)
        plain = auc.fixed_draw(data, learner, 5, None, 0, index)
        cached = auc.point_draw(auc.CachedILSMIL(data), points, 5, 0, index)
        assert_allclose(
            cached["scores"], np.subtract(plain["scores"], learner.intercept_), atol=1e-6
        )
        area = auc.area_under_roc(np.array(plain["y"]), np.array(plain["scores"]))
        assert area == pytest.approx(roc_auc_score(plain["y"], plain["scores"]))


def test_each_repeat_tests_every_bag_once(data):
    repeats = [
        [accuracy.split(data.y, 0, 10 * r + f)[1].tolist() for f in range(10)] for r in (0, 1)
    ]
    assert all(sorted(np.concatenate(folds)) == list(range(40)) for folds in repeats)
    assert repeats[0] != repeats[1]


def test_flipping_the_test_labels_changes_no_tuning_and_no_score(data):
    train, test = auc.draw(data.y, 9, 0, 0)
    flipped = Data(data.stack, np.where(np.isin(np.arange(40), test), 1 - data.y, data.y))
    outcomes = []
    for version in (data, flipped):
        walk, graph = accuracy.CachedRWSVM(version, "rw-svm-rbf"), auc.CachedILSMIL(version)
        points = walk.tune(train), graph.tune(train, version.y[train])
        scores = (
            *walk.scores(train, test, points[:1]),
            *graph.scores(train, version.y[train], points[1:]),
        )
        outcomes.append((points, np.concatenate(scores).tolist()))
    assert outcomes[0] == outcomes[1]
