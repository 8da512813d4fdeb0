"""Format 3 renames a row's `flatters` to `uses_test_labels`."""

from pathlib import Path
from typing import Any


def upgrade(run: dict[str, Any], path: Path) -> None:
    """Change a run's JSON from format 2 to format 3."""
    for row in run["rows"]:
        row["uses_test_labels"] = row.pop("flatters", False)
