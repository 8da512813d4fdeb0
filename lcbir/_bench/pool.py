"""Doing one set's folds on every core, in processes that no other run shares."""

import pickle
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path
from typing import Any

import psutil

from lcbir._core.errors import LcbirError
from lcbir._workers.pools import LocalWorkers, usual_count
from mil.evaluation.steps import Data

# A worker holds about three matrices of all pairs of instances.
BYTES_A_PAIR, BYTES_AT_REST = 24, 2**28


class Pool:
    def __init__(self, data: Data) -> None:
        each = BYTES_AT_REST + BYTES_A_PAIR * len(data.stack.owner) ** 2
        count = max(1, min(usual_count(), psutil.virtual_memory().available // each))
        self._workers, self._folder = LocalWorkers(count), tempfile.TemporaryDirectory()
        self._file = Path(self._folder.name, "data")
        self._file.write_bytes(pickle.dumps(data))

    def doing(
        self, work: Callable[[Data, int], Any], indices: Sequence[int]
    ) -> Iterator[tuple[int, Any] | None]:
        submit = partial(self._workers.submit, partial(_done, work, self._file))
        pending = {submit([index]): index for index in indices}
        try:
            while pending:
                for future in wait(pending, 0.5, FIRST_COMPLETED).done:
                    yield pending[future], future.result()[0]
                    del pending[future]
                yield None
        except BrokenExecutor:
            raise LcbirError(
                "its process died, perhaps for lack of memory: close other programs, or use a "
                "smaller set."
            ) from None
        finally:
            if pending:
                self._workers.close()

    def close(self) -> None:
        self._workers.close()
        self._folder.cleanup()


@cache
def _loaded(file: Path) -> Data:
    data: Data = pickle.loads(file.read_bytes())
    return data


def _done(work: Callable[[Data, int], Any], file: Path, indices: Sequence[int]) -> list[Any]:
    warnings.filterwarnings("ignore", "The labels still changed")  # at some point of any grid
    try:
        with redirect_stdout(sys.stderr):  # what an estimator prints is no part of the table
            return [work(_loaded(file), index) for index in indices]
    except Exception as error:  # a researcher's own estimator may raise anything
        raise LcbirError(explained(error)) from None


def explained(error: Exception) -> str:
    """Give an error with the last line that it passed through outside of libraries."""
    libraries = "site-packages", "dist-packages", "mil", "_bench", "importlib"
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        f for f in frames if not {*libraries} & {*Path(f.filename).parts} and "<" not in f.filename
    ]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"
