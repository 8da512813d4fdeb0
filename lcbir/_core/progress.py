"""How long work tells of its progress, and waits for its turn."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

# Called with the stage's name, the steps done and the steps in all (0 while unknown). It may
# raise to stop the work; what is finished stays.
Progress = Callable[[str, int, int], None]
DOWNLOADING = "Downloading the model (MB)"


def no_progress(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


@contextmanager
def hold_lock(path: Path, stage: str, progress: Progress) -> Iterator[None]:
    """Hold a lock that other processes respect; `progress` can end the wait for it."""
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.25)
        except Timeout:
            progress(stage, 0, 0)
    try:
        yield
    finally:
        lock.release()
