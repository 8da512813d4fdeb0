"""Format 2 adds a run's id and start time, and flags the rows that were tuned on test labels."""

from itertools import pairwise
from pathlib import Path
from typing import Any


def upgrade(run: dict[str, Any], path: Path) -> None:
    """Change a run's JSON from format 1 to format 2. `path` is the file that it was read from."""
    run["id"] = path.stem
    run["started"] = path.stat().st_mtime
    # Under "auc" a method may have two rows on a set, and then the first is its best grid point.
    if run["plan"]["protocol"] == "auc":
        for row, following in pairwise(run["rows"]):
            if (row["set"], row["method"]) == (following["set"], following["method"]):
                row["flatters"] = True
