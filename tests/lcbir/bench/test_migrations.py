"""Runs that earlier releases saved are migrated in one step, and lose nothing."""

import json

import pytest

from lcbir._bench.migrations import FORMAT, migrate_runs
from lcbir._bench.published import make_table, write_legend
from lcbir._bench.runs import BenchmarkRun
from lcbir._bench.storage import make_run_lock
from tests.helpers import lcbir
from tests.lcbir.bench.helpers import unpack_old_runs


def read_files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.json")}


def load_by_protocol():
    return {run.plan.protocol: run for run in BenchmarkRun.load_all()}


@pytest.mark.parametrize("run_format", [1, 2])
def test_old_runs_are_listed_and_open_whole(run_format):
    folder = unpack_old_runs(run_format)
    originals = {path.stem: json.loads(path.read_bytes()) for path in folder.glob("*.json")}
    migrate_runs()
    runs = load_by_protocol()
    assert {run.id for run in runs.values()} == originals.keys()
    for run in runs.values():
        original = originals[run.id]
        assert run.finished
        assert run.plan.methods == tuple(original["plan"]["methods"])
        assert [row.figures for row in run.rows] == [row["figures"] for row in original["rows"]]
        assert [curve.y for curve in run.curves] == [curve["y"] for curve in original["curves"]]
        assert run.notes == original.get("notes", [])
        assert len(make_table(run)) == len(run.rows)
    assert [row.uses_test_labels for row in runs["auc"].rows] == [True, False, False]
    assert not any(row.uses_test_labels for row in runs["photos"].rows)


def test_a_format_1_run_keeps_its_date_and_its_uncorrected_legend():
    dates = {path.stem: path.stat().st_mtime for path in unpack_old_runs(1).glob("*.json")}
    migrate_runs()
    run = load_by_protocol()["accuracy"]
    assert run.started == dates[run.id]
    assert run.load_comparison() is None
    assert "corrected" not in write_legend(run)


def test_a_format_2_run_keeps_its_folds_and_examples():
    unpack_old_runs(2)
    migrate_runs()
    runs = load_by_protocol()
    assert len(runs["accuracy"].load_comparison().folds) == 20
    assert "corrected" in write_legend(runs["accuracy"])
    assert runs["photos"].load_details("painted", "auto").examples


def test_reading_writes_nothing_and_neither_does_migrating_twice():
    folder = unpack_old_runs(1)
    originals = read_files(folder)
    BenchmarkRun.load_all()
    assert read_files(folder) == originals
    migrate_runs()
    migrated = read_files(folder)
    migrate_runs()
    assert read_files(folder) == migrated != originals


def test_a_damaged_a_newer_and_a_running_run_are_left_alone():
    folder = unpack_old_runs(1)
    damaged, newer, running = sorted(folder.glob("*.json"))
    damaged.write_text("{")
    newer.write_text(json.dumps(json.loads(newer.read_text()) | {"format": FORMAT + 1}))
    originals = read_files(folder)
    with make_run_lock(running.stem, timeout=0):
        migrate_runs()
    assert read_files(folder) == originals
    assert BenchmarkRun.load_all() == []


def test_the_command_migrates_before_it_runs():
    unpack_old_runs(2)
    lcbir("bench", "musk1", "--method", "unknown")
    assert len(BenchmarkRun.load_all()) == 3
