import csv
import json

import pytest

from lcbir._bench import engine
from lcbir._bench.plan import Plan
from lcbir._bench.results import Results
from tests.helpers import assert_one_sentence, lcbir, write_bags


@pytest.mark.slow
def test_a_stopped_run_resumes_with_the_folds_that_it_saved(tmp_path, home):
    plan = Plan("accuracy", (str(write_bags(tmp_path / "planted.csv")),), ("MI-SVM",), 2)

    def stop(stage, done, total):
        if done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.run(plan, stop)
    assert not Results.load(plan.id).finished
    steps = []
    results = engine.run(plan, lambda stage, done, total: total and steps.append(done))
    assert steps == list(range(7, 21))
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
        ([__file__], ["test_bench.py: "]),
    ],
)
def test_mistakes_get_one_sentence(arguments, words):
    assert_one_sentence(lcbir("bench", *arguments), *words)
