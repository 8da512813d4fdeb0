"""Saving each fold, so that a stopped run resumes."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lcbir._bench.plan import digest
from lcbir._core.files import write_atomically
from lcbir._core.paths import data_directory
from lcbir._core.progress import Progress

# Does the folds with those numbers, in any order. It yields None now and then while it waits.
Doing = Callable[[Sequence[int]], Iterable[tuple[int, Any] | None]]


@dataclass(frozen=True)
class Folds:
    """`key` is all that the results depend on: the code, the data, the method and the seed."""

    key: object
    stage: str
    progress: Progress

    def run(self, count: int, doing: Doing) -> list[Any]:
        folder = data_directory() / "benchmarks" / "folds" / digest(self.key)
        folds = [load_json(folder / f"{i}.json") for i in range(count)]
        if missing := [i for i, fold in enumerate(folds) if fold is None]:
            self.progress(self.stage, count - len(missing), count)
            for done in doing(missing):
                if done:
                    index, folds[index] = done
                    save_json(folder / f"{index}.json", folds[index])
                self.progress(self.stage, count - folds.count(None), count)
        return folds


def load_json(path: Path) -> Any:
    """Return a file's value, or None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def save_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value).encode())
