"""`compare`, against scikit-learn's nested cross-validation, and on real sets."""

import csv
import io
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

from mil import MILES, AttentionMIL, BagPooler, BagScaler, PooledSVM, miGraph
from mil.evaluation import InTurn, accuracy_folds, compare
from tests.helpers import ROOT, write_bags

RNG = np.random.default_rng(0)
Y = np.arange(40) % 2
BAGS = [RNG.normal(0.4 * label, 1, (3, 4)) for label in Y]
SETS = {"noisy": (BAGS, Y)}


def make_logistic():
    return make_pipeline(BagPooler(), LogisticRegression())


class BareEstimator:
    """An estimator with no base class and no scores, which overwrites the bags that it is given."""

    def fit(self, bags, y):
        assert set(y) == {0, 1}
        for bag in bags:
            bag[:] = 0

    def predict(self, bags):
        return [int(bag.mean() > 0.5) for bag in bags]


def test_nested_tuning_equals_scikit_learns():
    grid = {"logisticregression__C": [0.01, 100], "bagpooler__pooling": ["mean", "minmax"]}
    folds = compare({"mine": make_logistic()}, SETS, grids={"mine": grid}, repeats=1, seed=3).folds

    inner = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(make_logistic(), grid, cv=inner)
    search.refit = lambda results: results["mean_test_score"].round(9).argmax()  # so that ties tie
    splits = accuracy_folds(Y, repeats=1, seed=3)
    scaled = BagScaler().fit_transform(BAGS)
    expected = cross_validate(search, scaled, Y, cv=splits, return_estimator=True)

    assert [fold.score for fold in folds] == pytest.approx(100 * expected["test_score"])
    best_points = [fitted.best_params_ for fitted in expected["estimator"]]
    assert [fold.parameters for fold in folds] == best_points
    assert [fold.test for fold in folds] == [list(map(str, test)) for _, test in splits]


@pytest.mark.parametrize("protocol", ["accuracy", "auc"])
def test_any_estimator_runs_and_leaves_the_bags_to_the_others(protocol, tmp_path):
    sets = SETS | {"file": write_bags(tmp_path / "bags.csv")}
    grids = {"MILES": InTurn({"C": [10, 100]}, {"sharpness": [2]})}
    options = {"protocol": protocol, "repeats": 1, "grids": grids}
    other = BareEstimator if protocol == "accuracy" else make_logistic()
    alone = compare([MILES()], sets, **options)
    both = compare([other, MILES()], sets, **options)
    assert f"Not tuned: {both.folds[0].method}." in both.to_latex()
    assert [fold for fold in both.folds if fold.method == "MILES"] == alone.folds

    rows = list(csv.DictReader(io.StringIO(both.folds_to_csv())))
    assert json.loads(rows[-1]["parameters"]).keys() == {"C", "sharpness"}
    assert rows[0]["seed"] == "0"
    assert json.loads(rows[0]["versions"])["numpy"] == np.__version__


@pytest.mark.slow
def test_the_number_of_processes_changes_nothing():
    serial = compare([make_logistic()], SETS, repeats=1, n_jobs=1)
    parallel = compare([make_logistic()], SETS, repeats=1, n_jobs=2)
    assert serial.folds == parallel.folds


@pytest.mark.parametrize(
    ("methods", "sets", "options", "message"),
    [
        (["nope"], SETS, {}, "no method 'nope'"),
        ([object()], SETS, {}, "no estimator"),
        ([MILES(), MILES(C=1)], SETS, {}, "one name"),
        ([BareEstimator], SETS, {"protocol": "auc"}, "cannot rank"),
        (["SIL"], ["nope"], {}, "no set or file"),
        (["SIL"], [(BAGS, Y)], {}, "need a name"),
        (["SIL"], {"few": (BAGS[:8], Y[:8])}, {}, "Ten folds need"),
        (["SIL"], {"gap": (BAGS, [None, *Y[1:]])}, {}, "Bag 0 has no label"),
        (["SIL"], SETS, {"grids": {"sil": {}}}, "grid for 'sil'"),
        (["SIL"], SETS, {"protocol": "f1"}, "no protocol"),
        (["SIL"], SETS, {"protocol": "auc", "marks": 20}, "20 marks need"),
        (["SIL"], SETS, {"repeats": 0}, "repeats is 0"),
    ],
)
def test_mistakes_get_a_sentence(methods, sets, options, message):
    with pytest.raises(ValueError, match=message):
        compare(methods, sets, **options)


@pytest.fixture
def benchmark_folder(shared_data):
    return shared_data / "mil" / "benchmarks"


@pytest.mark.slow
def test_the_script_in_the_docs_prints_a_latex_table(benchmark_folder, tmp_path):
    page = (ROOT / "docs" / "comparing.md").read_text()
    script = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert len(script.strip().splitlines()) <= 10
    (tmp_path / "mil").symlink_to(benchmark_folder)
    environment = os.environ | {"LCBIR_CACHE": str(tmp_path)}
    table = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert r"set & mine & miGraph & MILES & PooledSVM \\" in table
    means = re.findall(r"([\d.]+)\}? \$", table.partition("hline")[2])
    assert min(map(float, means)) > 70


@pytest.mark.slow
def test_a_benchmark_keeps_its_marks_under_any_name(benchmark_folder):
    comparison = compare(
        [make_logistic()], {"Musk 1": "musk1"}, protocol="auc", repeats=1, folder=benchmark_folder
    )
    assert "marks 5 bags" in comparison.to_markdown()


@pytest.mark.slow
def test_the_learners_defaults_are_good_on_the_classic_sets(benchmark_folder):
    learners = [PooledSVM, MILES, miGraph, AttentionMIL]
    sets = ["musk1", "elephant", "fox", "tiger"]
    scores = compare(learners, sets, repeats=1, folder=benchmark_folder).scores()
    means = [np.mean([scores[name, learner.__name__][0] for name in sets]) for learner in learners]
    assert min(means) >= 74
    assert max(means) >= 79
