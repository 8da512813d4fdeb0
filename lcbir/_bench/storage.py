"""Where the benchmark keeps its files, and how it reads and writes them."""

import json
from pathlib import Path
from typing import Any

from filelock import FileLock

from lcbir._bench.code import hash_project_code
from lcbir._core.files import write_atomically
from lcbir._core.paths import get_data_directory
from mil.evaluation import FoldCache


def get_benchmark_folder(name: str) -> Path:
    """Return one of the benchmark's folders: "runs", "folds", "photos" or "files"."""
    return get_data_directory() / "benchmarks" / name


def list_run_files() -> list[Path]:
    """Return the file of every saved run. A file's stem is its run's id."""
    return list(get_benchmark_folder("runs").glob("*.json"))


def make_run_lock(run_id: str, timeout: float) -> FileLock:
    """Return the lock that a program holds for as long as it may write a run."""
    return FileLock(get_benchmark_folder("runs") / f"{run_id}.lock", timeout=timeout)


def open_fold_cache(for_photos: bool) -> FoldCache:
    """Return the cache of the folds, or of the photo searches, that the present code gave."""
    return FoldCache(get_benchmark_folder("folds"), version=hash_project_code(for_photos))


def load_json(path: Path) -> Any:
    """Return a file's value, or None if the file is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def save_json(path: Path, value: Any) -> None:
    """Write a value as JSON, whole or not at all."""
    write_atomically(path, json.dumps(value).encode())
