"""The protocols' shortcuts must give what the plain estimators give, and see no test label."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from mil.evaluation import METHODS, accuracy_folds, auc_draws
from mil.evaluation._data import Data
from mil.evaluation._fitters.gram_svc import GramSVC
from mil.evaluation._fitters.refit import Refit
from mil.evaluation._methods import method_for
from mil.evaluation._protocols import Accuracy, Ranking
from mil.evaluation._trial import Trial

PROTOCOLS = pytest.mark.parametrize("protocol", [Accuracy(0), Ranking(0, 5), Ranking(0, 3, 9)])


def made(kind="dense"):
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    bags = [rng.uniform(size=(rng.integers(1, 5), 8)) for _ in y]
    for bag, label in zip(bags, y, strict=True):
        bag[0, 0] += 0.5 * label
    if kind == "text":
        bags = [sparse.hstack([bag, sparse.random(len(bag), 900, 0.01, rng=rng)]) for bag in bags]
    return Data.of("made", bags, y)


@pytest.fixture(params=["dense", "text"])
def data(request):
    return made(request.param)


@PROTOCOLS
@pytest.mark.parametrize("name", ["rw-svm-linear", "rw-svm-poly", "rw-svm-rbf", "il-smil"])
def test_a_shortcut_equals_the_estimator(data, name, protocol):
    method, split = method_for(name, name, None, data, protocol), protocol.split(data.y, 3)
    points = [point for stage in method.stages for point in stage[1 :: 1 + len(stage) // 4]]
    quick = method.scorer(data)
    assert type(quick) is not Refit
    outcomes = (one.outcomes(split, points) for one in (quick, Refit(data, method.estimator)))
    for ours, plain in zip(*outcomes, strict=True):
        assert_allclose(ours.scores, plain.scores, atol=1e-5 if name == "il-smil" else 5e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_gram_svm_equals_libsvms_own(data, kernel):
    rows, y = data.stack.instances, data.y[data.stack.owner]
    ours, theirs = (kind(kernel=kernel, C=3, gamma=2).fit(rows, y) for kind in (GramSVC, SVC))
    assert_allclose(ours.decision_function(rows), theirs.decision_function(rows), atol=5e-3)


def test_a_draws_score_is_the_area_under_its_roc(data):
    method = method_for("SIL", "SIL", {}, data, protocol := Ranking(0, 5))
    fold = Trial(method, protocol).fold(data, 0)
    assert fold.score == pytest.approx(100 * roc_auc_score(fold.y, fold.scores))


def test_each_repeat_tests_every_bag_once():
    tested = [test.tolist() for _, test in accuracy_folds(["no", "yes"] * 20, repeats=2)]
    assert all(sorted(np.concatenate(tested[i : i + 10])) == list(range(40)) for i in (0, 10))
    assert tested[:10] != tested[10:]
    for marked, rest in auc_draws(y := np.arange(40) % 2, marks=4, repeats=3):
        assert (np.bincount(y[marked]).tolist(), sorted([*marked, *rest])) == ([4, 4], [*range(40)])


@pytest.mark.parametrize("protocol", [Accuracy(0), Ranking(0, 3)])
@pytest.mark.parametrize("name", METHODS)
def test_flipping_the_test_labels_changes_no_tuning_and_no_score(name, protocol):
    split, outcomes = protocol.split((data := made()).y, 0), []
    flipped = replace(data, y=np.where(np.isin(np.arange(40), split.test), 1 - data.y, data.y))
    for version in (data, flipped):
        trial = Trial(method_for(name, name, None, version, protocol), protocol)
        point = trial.tuned(scorer := trial.method.scorer(version), split)
        outcomes.append((point, next(scorer.outcomes(split, [point])).scores.tolist()))
    assert outcomes[0] == outcomes[1]
