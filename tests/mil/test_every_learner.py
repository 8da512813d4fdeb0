"""The promises that all learners keep."""

import pickle
import tracemalloc

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from mil import (
    EMDD,
    ILSMIL,
    MILES,
    MISSL,
    MISVM,
    RWSVM,
    SIL,
    AttentionMIL,
    BagScaler,
    PooledSVM,
    miGraph,
    miSVM,
)
from tests.helpers import planted_bags

LEARNERS = [
    ILSMIL(),
    ILSMIL(kernel="rbf"),
    RWSVM(),
    RWSVM(classifier="linear"),
    MISVM(),
    miSVM(),
    SIL(),
    PooledSVM(),
    PooledSVM("minmax"),
    MILES(),
    miGraph(),
    AttentionMIL(),
    EMDD(),
    MISSL(),
]
BAGS, Y, _ = planted_bags(20, 20)


@pytest.fixture(params=LEARNERS, ids=repr)
def learner(request):
    return clone(request.param)


@pytest.mark.parametrize("seed", range(3))
def test_the_planted_instance_is_found_in_unseen_bags(learner, seed):
    bags, y, planted = planted_bags(20, 20, seed + 1)
    scores = learner.fit(BAGS, Y).instance_scores(bags)
    assert [s.argmax() for s in scores[:20]] == planted
    assert_allclose([s.max() for s in scores], learner.decision_function(bags))
    assert learner.score(bags, y) >= 0.9


@pytest.mark.parametrize("counts", [(4, 60), (60, 4)])
def test_predict_gives_both_classes_on_imbalanced_data(learner, counts):
    predicted = learner.fit(*planted_bags(*counts)[:2]).predict(BAGS)
    assert min(predicted[:20].mean(), 1 - predicted[20:].mean()) >= 0.7


@pytest.mark.parametrize("names", [(-1, 1), ("no", "yes"), (False, True), (3.0, 7.0)])
def test_any_two_labels_work(learner, names):
    expected = [names[label] for label in clone(learner).fit(BAGS, Y).predict(BAGS)]
    assert learner.fit(BAGS, [names[label] for label in Y]).predict(BAGS).tolist() == expected


def test_none_and_nan_both_mean_unlabelled(learner):
    scores = [
        clone(learner)
        .fit(BAGS, [blank if i % 3 else label for i, label in enumerate(Y)])
        .decision_function(BAGS)
        for blank in (None, np.nan, pandas.NA)
    ]
    assert_allclose(scores[1:], [scores[0]] * 2)


def test_instance_order_does_not_change_scores(learner):
    score = learner.fit(BAGS, Y).decision_function
    assert_allclose(score([bag[::-1] for bag in BAGS]), score(BAGS), atol=1e-9)


def test_sparse_bags_score_as_dense_ones(learner):
    sparse_bags = [sparse.csr_array(bag) for bag in BAGS]
    expected = clone(learner).fit(BAGS, Y).decision_function(BAGS)
    assert_allclose(learner.fit(sparse_bags, Y).decision_function(sparse_bags), expected, atol=1e-5)
    assert_allclose(learner.decision_function(BAGS), expected, atol=1e-5)


def test_wide_sparse_bags_are_never_made_dense(learner):
    wide = [sparse.hstack([bag, sparse.csr_matrix((len(bag), 66_000))]) for bag in BAGS]
    tracemalloc.start()
    make_pipeline(BagScaler(), learner).fit(wide, Y).predict(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(map(len, BAGS)) * 66_000 * 8 / 10


def test_bags_of_one_instance_work(learner):
    bags = [[[1, 1]], [[0, 0.1]]]
    assert learner.fit(bags, [1, 0]).predict(bags).tolist() == [1, 0]


def test_it_pickles(learner):
    copy = pickle.loads(pickle.dumps(learner.fit(BAGS, Y)))
    assert_allclose(copy.decision_function(BAGS), learner.decision_function(BAGS))


def test_it_works_in_scikit_learns_model_selection(learner):
    pipeline = make_pipeline(BagScaler(), learner)
    raw = [1000 * bag + 50 for bag in BAGS]
    assert cross_val_score(pipeline, raw, Y, cv=3, scoring="roc_auc").mean() > 0.95
    choices = {
        "gamma_a": [0.1, 1],
        "classifier": ["poly", "rbf"],
        "sharpness": [1, 2],
        "hidden": [8, 16],
    }
    grid = {name: values for name, values in choices.items() if hasattr(learner, name)}
    assert GridSearchCV(learner, grid, cv=3).fit(BAGS, Y).best_score_ > 0.9


@pytest.mark.parametrize(
    ("bags", "y", "message"),
    [
        ([], [], "no bags"),
        (np.ones((2, 3)), [1, 0], r"Bag 0 has shape \(3,\)"),
        ([[[1, 2]], np.ones((0, 2))], [1, 0], "Bag 1 has shape"),
        ([[[1, 2]], [[1]]], [1, 0], "Bag 1 has 1 features per instance, expected 2"),
        ([[[1, 2]], [[1, 2], [3]]], [1, 0], "Bag 1 is not a table"),
        ([[[1]], [[np.nan]]], [1, 0], "Bag 1 holds NaN"),
        ([[[1]], [[1e200]]], [1, 0], "distances would overflow"),
        ([[[1]], [[2]]], [1], "2 bags"),
        ([[[1]], [[2]]], [1, None], "two different labels"),
        ([[[1]], [[2]], [[3]]], [1, 0, -1], "two different labels"),
    ],
)
def test_malformed_input_gets_a_sentence(learner, bags, y, message):
    with pytest.raises(ValueError, match=message):
        learner.fit(bags, y)


def test_it_must_be_fitted_first_and_on_the_same_features(learner):
    with pytest.raises(NotFittedError):
        learner.predict(BAGS)
    with pytest.raises(ValueError, match="expected 6"):
        learner.fit(BAGS, Y).predict([[[1, 2]]])


@pytest.mark.parametrize(
    "learner",
    [
        ILSMIL(gamma_a=0),
        ILSMIL(solver="x"),
        RWSVM(restart=2),
        SIL("x"),
        MISVM(max_iter=0),
        PooledSVM("x"),
        MILES(C=0),
        miGraph(sharpness=-1),
        AttentionMIL(hidden=0),
        EMDD(n_starts=0),
        MISSL(spread=1),
    ],
)
def test_a_bad_parameter_is_named(learner):
    with pytest.raises(ValueError, match=r"got \w+=.*: use"):
        learner.fit(BAGS, Y)


def test_each_class_stays_in_the_module_that_old_pickles_name():
    modules = {
        "mil._attention": [AttentionMIL],
        "mil._baselines": [MISVM, SIL, miSVM],
        "mil._em_dd": [EMDD],
        "mil._il_smil": [ILSMIL],
        "mil._mi_graph": [miGraph],
        "mil._miles": [MILES],
        "mil._missl": [MISSL],
        "mil._pooled": [PooledSVM],
        "mil._rw_svm": [RWSVM],
        "mil._scaler": [BagScaler],
    }
    for module, classes in modules.items():
        assert {learner_class.__module__ for learner_class in classes} == {module}
