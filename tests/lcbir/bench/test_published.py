"""When a paper's figure stands beside ours."""

from dataclasses import replace

import pytest

from lcbir._bench.plan import BenchmarkPlan
from lcbir._bench.published import make_table, write_legend
from lcbir._bench.reports import ResultRow
from lcbir._bench.runs import BenchmarkRun

PLAN = BenchmarkPlan("auc", ("musk1",), ("il-smil", "il-smil-as-written"), repeats=20)


@pytest.mark.parametrize(
    ("changes", "expected", "is_cited", "reason"),
    [
        ({}, [84.17, 84.17], True, ""),
        ({"marks": 5}, [84.17, 84.17], True, ""),
        ({"marks": 10}, [None, None], False, "another number of bags"),
        ({"tuning": False}, [None, None], True, "no tuning"),
        ({"grids": {"il-smil": {"gamma_a": [1]}}}, [None, 84.17], True, "your own grid"),
        ({"sets": ("/mine/musk1",)}, [None, None], False, ""),
    ],
)
def test_only_under_the_papers_settings(changes, expected, is_cited, reason):
    rows = [ResultRow("musk1", method, "", {"score": 1.0}, 0) for method in PLAN.methods]
    run = BenchmarkRun("id", replace(PLAN, **changes), rows)
    table, legend = make_table(run), write_legend(run)
    assert [row["paper"] for row in table[:2]] == expected
    assert (len(table) > 2) == is_cited
    assert reason in legend
    assert ("left out" in legend) == bool(reason)
