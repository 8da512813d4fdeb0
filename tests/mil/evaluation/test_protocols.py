"""The protocols split and score as the papers say, and let no method see a test label."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mil.evaluation import METHODS, accuracy_folds, auc_draws
from mil.evaluation._methods import make_method
from mil.evaluation._protocols import AccuracyProtocol, AucProtocol
from mil.evaluation._trial import MethodTrial
from tests.mil.helpers import make_small_set


@pytest.mark.parametrize("kind", ["dense", "text"])
def test_a_draws_score_is_the_area_under_its_roc_curve(kind):
    data = make_small_set(kind)
    protocol = AucProtocol(seed=0, marks=5)
    fold = MethodTrial(make_method("SIL", "SIL", {}, data, protocol), protocol).run_fold(data, 0)
    assert fold.score == pytest.approx(100 * roc_auc_score(fold.y, fold.scores))


def test_each_repeat_tests_every_bag_once():
    tests = [test.tolist() for _, test in accuracy_folds(["no", "yes"] * 20, repeats=2)]
    for repeat in (tests[:10], tests[10:]):
        assert sorted(np.concatenate(repeat)) == list(range(40))
    assert tests[:10] != tests[10:]


def test_each_draw_marks_both_classes_alike_and_ranks_the_rest():
    y = np.arange(40) % 2
    for marked, unmarked in auc_draws(y, marks=4, repeats=3):
        assert np.bincount(y[marked]).tolist() == [4, 4]
        assert sorted([*marked, *unmarked]) == list(range(40))


@pytest.mark.parametrize("protocol", [AccuracyProtocol(seed=0), AucProtocol(seed=0, marks=3)])
@pytest.mark.parametrize("name", METHODS)
def test_flipping_the_test_labels_changes_no_tuning_and_no_score(name, protocol):
    data = make_small_set()
    split = protocol.split(data.y, 0)
    flipped_y = data.y.copy()
    flipped_y[split.test] = 1 - flipped_y[split.test]

    def tune_and_score(data):
        method = make_method(name, name, None, data, protocol)
        fitter = method.make_fitter(data)
        point = MethodTrial(method, protocol).tune(fitter, split)
        (predictions,) = fitter.fit_predict(split, [point])
        return point, predictions.scores.tolist()

    assert tune_and_score(data) == tune_and_score(replace(data, y=flipped_y))
