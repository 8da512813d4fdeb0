"""Bringing saved runs up to the present format.

`migrate_runs` is the one step that does so; reading a run never does. To change the format, add a
module with an `upgrade` function, and append that to `UPGRADES`.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from lcbir._bench.migrations import to_format_2, to_format_3
from lcbir._bench.storage import list_run_files, load_json, make_run_lock, save_json
from lcbir._core.errors import translate_disk_errors

# Each changes a run's JSON, in place, to the next format. The first takes format 1.
UPGRADES = (to_format_2.upgrade, to_format_3.upgrade)
FORMAT = len(UPGRADES) + 1


def migrate_runs() -> None:
    """Rewrite every saved run that is in an older format.

    A run that is damaged, in a newer format or being written by another program is left alone.
    """
    with translate_disk_errors():
        for path in list_run_files():
            if _is_outdated(load_json(path)):
                with suppress(Timeout), make_run_lock(path.stem, timeout=0):
                    _migrate_run(path)


def _migrate_run(path: Path) -> None:
    saved = load_json(path)  # read again, now that nobody else can write it
    if _is_outdated(saved):
        for upgrade in UPGRADES[_detect_format(saved) - 1 :]:
            upgrade(saved, path)
        save_json(path, saved | {"format": FORMAT})


def _is_outdated(saved: Any) -> bool:
    is_run = isinstance(saved, dict) and {"plan", "rows", "curves"} <= saved.keys()
    return is_run and _detect_format(saved) < FORMAT


def _detect_format(saved: dict[str, Any]) -> int:
    """Return a run's format. Formats 1 and 2 do not state theirs, and only 2 has an id."""
    return int(saved.get("format", 2 if "id" in saved else 1))
