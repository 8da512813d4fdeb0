import csv
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lcbir import LcbirError
from lcbir._bench import code, engine, published
from lcbir._bench.folds import save_json
from lcbir._bench.plan import Plan
from lcbir._bench.runs import Results
from lcbir._core.progress import no_progress
from mil.evaluation import compare
from tests.helpers import assert_one_sentence, lcbir, lcbir_process, write_bags


@pytest.mark.slow
def test_a_stopped_run_resumes_with_the_folds_that_it_saved(tmp_path, home):
    plan = Plan(
        "accuracy", (str(write_bags(tmp_path / "planted.csv")),), ("MI-SVM",), 2, tuning=False
    )

    def stop(stage, done, total):
        if done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.run(plan, stop)
    assert not Results.load(plan.id).finished
    steps = []
    results = engine.run(plan, lambda stage, done, total: total and steps.append(done))
    assert list(dict.fromkeys(steps)) == list(range(7, 21))
    assert results.rows[0].figures["score"] > 90
    assert Results.load(plan.id) == results


@pytest.mark.slow
def test_the_command_shows_ours_beside_the_papers(shared_data, tmp_path):
    folder, out = shared_data / "mil" / "benchmarks", tmp_path / "table.csv"
    result = lcbir("bench", "musk1", "--data-folder", folder, "--json", "--csv", out)
    rows = {row["method"]: row for row in json.loads(result.stdout)["rows"]}
    assert rows["rw-svm-rbf"]["paper"] == 87.6
    assert rows["rw-svm-rbf"]["score"] > 80
    assert (rows["APR"]["paper"], rows["APR"]["score"]) == (92.4, None)
    with out.open(encoding="utf-8-sig", newline="") as table:
        assert [row["method"] for row in csv.DictReader(table)] == list(rows)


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
        ([__file__], ["test_papers.py: "]),
    ],
)
def test_mistakes_get_one_sentence(arguments, words):
    assert_one_sentence(lcbir("bench", *arguments), *words)


MINE = """
import numpy as np
from sklearn.base import BaseEstimator
from parts.rule import says
class Mine(BaseEstimator):
    def __init__(self, cut=0.0):
        self.cut = cut

    def fit(self, bags, y):
        return self

    def predict(self, bags):
        return np.array([says(bag, self.cut) for bag in bags])

class Broken(Mine):
    def fit(self, bags, y):
        return 1 / 0
"""


@pytest.fixture
def plan(tmp_path):
    return Plan("accuracy", (str(write_bags(tmp_path / "planted.csv")),), ("PooledSVM",), 1)


@pytest.mark.slow
def test_a_researchers_own_estimator_from_the_terminal(plan, tmp_path):
    def bench(*more):
        options = (
            "--method mine:Broken --method mine:Mine --grid mine:Mine.cut=0.1,0.8 --method SIL"
        )
        return lcbir_process("bench", "planted.csv", *options.split(), *more, cwd=tmp_path)

    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "parts").mkdir()
    (rule := tmp_path / "parts" / "rule.py").write_text("says = lambda bag, cut: bag.max() > cut")
    result = bench(*"--table latex --folds f.csv --tests t.csv --plot p.html".split())
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "mine:Broken failed on planted.csv: ZeroDivisionError" in result.stderr
    assert "(mine.py, line 17)" in result.stderr
    assert r"set & mine:Mine & SIL \\" in result.stdout
    folds = list(csv.DictReader((tmp_path / "f.csv").read_text("utf-8-sig").splitlines()))
    assert (len(folds), folds[0]["parameters"]) == (20, '{"cut": 0.8}')
    assert [fold["test"] for fold in folds[:10]] == [fold["test"] for fold in folds[10:]]
    assert "p_holm" in (tmp_path / "t.csv").read_text()
    assert "Differences from" in (tmp_path / "p.html").read_text()

    rule.write_text("says = lambda *_: print('so is this') or True")
    assert json.loads(bench("--json").stdout)["rows"][0]["score"] == 50
    with pytest.raises(LcbirError, match="runs no code of yours"):
        engine.run(Results.all()[0].plan, no_progress)


def test_any_change_to_the_learners_changes_the_key(tmp_path, monkeypatch):
    shutil.copytree(code.ROOT / "mil", tmp_path / "mil")
    monkeypatch.setattr(code, "ROOT", tmp_path)
    before = code.own_code.__wrapped__(False)
    (tmp_path / "mil" / "_miles.py").write_text("")
    assert code.own_code.__wrapped__(False) != before


@pytest.mark.slow
def test_a_run_equals_the_library_and_a_failure_costs_nothing_else(plan, tmp_path):
    plan = replace(plan, sets=("musk1", *plan.sets), data_folder=str(tmp_path))
    first = engine.run(plan, no_progress)
    assert first.comparison().folds == compare(plan.methods, plan.sets[1:], repeats=1).folds
    assert (first.finished, len(first.errors), len(first.rows)) == (False, 1, 1)
    (tmp_path / "planted.csv").unlink()
    again = engine.run(plan, no_progress)
    assert (again.rows, len(again.errors), Results.all()) == (first.rows, 2, [again])
    again.meet("planted.csv", "other data")
    assert (again.rows, again.comparison()) == ([], None)


@pytest.mark.slow
def test_cancelling_one_run_leaves_another(plan):
    def stop(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with ThreadPoolExecutor() as threads:
        other = threads.submit(engine.run, replace(plan, seed=1, repeats=5), no_progress)
        with pytest.raises(KeyboardInterrupt):
            engine.run(plan, stop)
    assert other.result().finished


@pytest.mark.slow
def test_the_curves_pass_through_the_tables_figure(plan):
    noisy = {"SIL": {"classifier__gamma": [1e3]}}
    plan = replace(plan, protocol="auc", methods=("SIL",), repeats=3, marks=4, grids=noisy)
    results = engine.run(replace(plan, curves=True), no_progress)
    (row,), (_, by_marks, by_others) = results.rows, results.curves
    assert row.figures["spread"] > 0
    for curve, at in ((by_marks, by_marks.x.index(4)), (by_others, -1)):
        assert len(curve.x) > 1
        assert {"score": curve.y[at], "spread": curve.spread[at]} == row.figures


def test_a_run_saved_by_the_first_release_is_listed_with_its_own_legend(home):
    plan = {"protocol": "accuracy", "sets": ["musk1"], "methods": ["SIL"], "repeats": 3, "seed": 0}
    row = {"set": "musk1", "method": "SIL", "setting": "fixed parameters", "seconds": 1}
    rows = [row | {"figures": {"score": 80, "spread": 1}}]
    saved = {"plan": plan, "rows": rows, "curves": [], "finished": True}
    save_json(home / "benchmarks" / "runs" / "0123.json", saved)
    (run,) = Results.all()
    assert (run.id, published.table(run)[0]["score"], run.comparison()) == ("0123", 80, None)
    assert "corrected" not in published.legend(run)
