"""Running a plan under the papers' protocols: resuming, cancelling, failures and curves."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lcbir import LcbirError
from lcbir._bench import code
from lcbir._bench.engine import run_plan
from lcbir._bench.runs import BenchmarkRun
from lcbir._core.progress import no_progress
from mil.evaluation import compare


def cancel_after(n_folds):
    def progress(stage, done, total):
        if done >= n_folds:
            raise KeyboardInterrupt

    return progress


@pytest.mark.slow
def test_a_stopped_run_resumes_with_the_folds_that_it_saved(plan):
    plan = replace(plan, methods=("MI-SVM",), repeats=2, tuning=False)
    with pytest.raises(KeyboardInterrupt):
        run_plan(plan, cancel_after(7))
    assert not BenchmarkRun.load(plan.id).finished

    counts = []
    run = run_plan(plan, lambda stage, done, total: counts.append(done) if total else None)
    assert list(dict.fromkeys(counts)) == list(range(7, 21))
    assert run.rows[0].figures["score"] > 90
    assert BenchmarkRun.load(plan.id) == run


def test_any_change_to_the_learners_changes_the_key(tmp_path, monkeypatch):
    shutil.copytree(code.ROOT / "mil", tmp_path / "mil")
    monkeypatch.setattr(code, "ROOT", tmp_path)
    hash_uncached = code.hash_project_code.__wrapped__
    before = hash_uncached(for_photos=False)
    (tmp_path / "mil" / "_common" / "graph.py").write_text("")
    assert hash_uncached(for_photos=False) != before


def test_a_plan_imports_no_code_unless_that_is_allowed(plan):
    with pytest.raises(LcbirError, match="runs no code of yours"):
        run_plan(replace(plan, methods=("mil:MILES",)), no_progress)


@pytest.mark.slow
def test_a_run_equals_the_library_and_a_failure_costs_nothing_else(plan, tmp_path):
    expected = compare(plan.methods, plan.sets, repeats=1)
    plan = replace(plan, sets=("musk1", *plan.sets), data_folder=str(tmp_path))  # which lacks musk1
    first = run_plan(plan, no_progress)
    assert first.load_comparison().folds == expected.folds
    assert not first.finished
    assert len(first.errors) == len(first.rows) == 1

    (tmp_path / "planted.csv").unlink()
    second = run_plan(plan, no_progress)
    assert second.rows == first.rows
    assert len(second.errors) == 2
    assert BenchmarkRun.load_all() == [second]

    second.record_fingerprint("planted.csv", "other data")
    assert second.rows == []
    assert second.load_comparison() is None


@pytest.mark.slow
def test_cancelling_one_run_leaves_another(plan):
    with ThreadPoolExecutor() as threads:
        other = threads.submit(run_plan, replace(plan, seed=1, repeats=5), no_progress)
        with pytest.raises(KeyboardInterrupt):
            run_plan(plan, cancel_after(1))
    assert other.result().finished


@pytest.mark.slow
def test_the_learning_curves_pass_through_the_tables_figure(plan):
    noisy = {"SIL": {"classifier__gamma": [1e3]}}
    plan = replace(plan, protocol="auc", methods=("SIL",), repeats=3, marks=4, grids=noisy)
    run = run_plan(replace(plan, curves=True), no_progress)
    (row,) = run.rows
    _, by_marks, by_unmarked = run.curves
    assert row.figures["spread"] > 0
    for curve, point in ((by_marks, by_marks.x.index(4)), (by_unmarked, -1)):
        assert len(curve.x) > 1
        assert {"score": curve.y[point], "spread": curve.spread[point]} == row.figures


@pytest.mark.slow
def test_each_row_of_a_method_has_its_own_learning_curves(plan):
    plan = replace(plan, protocol="auc", methods=("il-smil",), repeats=2, marks=2, curves=True)
    run = run_plan(plan, no_progress)
    ends = {curve.name: curve.y[-1] for curve in run.curves if curve.x_title == "Unmarked bags"}
    best, tuned = (row.figures["score"] for row in run.rows)
    assert ends == {"il-smil": tuned, "il-smil, best grid point": best}
