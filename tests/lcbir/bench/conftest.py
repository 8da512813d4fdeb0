import pytest

from lcbir._bench.plan import BenchmarkPlan
from tests.helpers import write_bags


@pytest.fixture
def plan(tmp_path):
    """A plan for one cross-validation of one method, on a small file of bags."""
    path = write_bags(tmp_path / "planted.csv")
    return BenchmarkPlan("accuracy", (str(path),), ("PooledSVM",), repeats=1)
