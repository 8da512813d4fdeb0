"""How long work reports its progress, also while it waits for a lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

# Called with the stage's name, the steps done and the steps in all (0 while unknown). It may
# raise to stop the work; what is finished stays.
Progress = Callable[[str, int, int], None]
# The stage whose steps are megabytes.
DOWNLOADING = "Downloading the model (MB)"
# While work waits for a lock it reports this often, which is how soon a cancel takes effect.
LOCK_POLL_SECONDS = 0.25


def no_progress(stage: str, done: int, total: int) -> None:
    """Show nothing. This is the default `Progress`."""


@contextmanager
def hold_lock(path: Path, stage: str, progress: Progress) -> Iterator[None]:
    """Hold a lock that other processes respect; `progress` can end the wait for it."""
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=LOCK_POLL_SECONDS)
        except Timeout:
            progress(stage, 0, 0)
    try:
        yield
    finally:
        lock.release()
