"""`lcbir bench` under the papers' protocols."""

import csv
import json
import subprocess
import sys

import pytest

from tests.helpers import assert_one_sentence, lcbir, lcbir_process, write_bags

USERS_MODULE = """
import numpy as np
from sklearn.base import BaseEstimator
from parts.rule import is_positive
class Mine(BaseEstimator):
    def __init__(self, limit=0.0):
        self.limit = limit

    def fit(self, bags, y):
        return self

    def predict(self, bags):
        return np.array([is_positive(bag, self.limit) for bag in bags])

class Broken(Mine):
    def fit(self, bags, y):
        return 1 / 0
"""


@pytest.mark.slow
def test_our_figures_are_shown_beside_the_papers(shared_data):
    result = lcbir("bench", "musk1", "--data-folder", shared_data / "mil" / "benchmarks", "--json")
    rows = {row["method"]: row for row in json.loads(result.stdout)["rows"]}
    assert rows["rw-svm-rbf"]["paper"] == 87.6
    assert rows["rw-svm-rbf"]["score"] > 80
    assert rows["APR"]["paper"] == 92.4
    assert rows["APR"]["score"] is None


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nothing"], ["no set or file", "musk1"]),
        (["musk1", "--method", "x"], ["rw-svm-rbf"]),
        (["musk1", "--data-folder", "nowhere"], ["is missing"]),
        (["musk1", "--method", "nowhere:Mine"], ["could not be loaded", "nowhere"]),
        (["musk1", "--method", "json:JSONDecoder"], ["no estimator"]),
        (["musk1", "--grid", "C=1"], ["no grid"]),
        (["musk1", "--grid", "MILES.C=1"], ["rw-svm-rbf, SIL"]),
        (["musk1", "--folds", "nowhere/folds.csv"], ["no folder"]),
        ([__file__], ["test_command.py: "]),
    ],
)
def test_mistakes_get_one_sentence(arguments, words):
    assert_one_sentence(lcbir("bench", *arguments), *words)


@pytest.mark.slow
def test_a_users_estimator_is_tuned_and_compared_and_rerun_when_its_code_changes(tmp_path):
    def bench(*more_options):
        methods = ["--method", "mine:Broken", "--method", "mine:Mine", "--method", "SIL"]
        grid = ["--grid", "mine:Mine.limit=0.1,0.8"]
        return lcbir_process("bench", "planted.csv", *methods, *grid, *more_options, cwd=tmp_path)

    write_bags(tmp_path / "planted.csv")
    (tmp_path / "mine.py").write_text(USERS_MODULE)
    rule = tmp_path / "parts" / "rule.py"
    rule.parent.mkdir()
    rule.write_text("is_positive = lambda bag, limit: bag.max() > limit")

    result = bench("--table", "latex", "--folds", "f.csv", "--tests", "t.csv", "--plot", "p.html")
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert "mine:Broken failed on planted.csv: ZeroDivisionError" in result.stderr
    assert "(mine.py, line 17)" in result.stderr
    assert r"set & mine:Mine & SIL \\" in result.stdout
    folds = list(csv.DictReader((tmp_path / "f.csv").read_text("utf-8-sig").splitlines()))
    assert len(folds) == 20
    assert folds[0]["parameters"] == '{"limit": 0.8}'
    assert [fold["test"] for fold in folds[:10]] == [fold["test"] for fold in folds[10:]]
    assert "p_holm" in (tmp_path / "t.csv").read_text()
    assert "Differences from" in (tmp_path / "p.html").read_text()

    rule.write_text("is_positive = lambda *_: print('this must not spoil the JSON') or True")
    assert json.loads(bench("--json").stdout)["rows"][0]["score"] == 50


@pytest.mark.slow
def test_the_command_and_the_csv_writer_can_be_imported_without_numpy():
    code = "import sys, lcbir._cli.bench, lcbir._core.spreadsheet; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
