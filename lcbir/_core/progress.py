"""How long work reports its progress, also while it waits for a lock."""

import time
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
# More time left than this is given in minutes.
MAX_SECONDS_SHOWN = 90


class Pace:
    """Estimates, from the reports of some work, how long its current stage will take yet."""

    def __init__(self) -> None:
        self._stage = ""
        # The moment from which the stage's pace is measured, and the steps done by then.
        self._since = 0.0
        self._done_before = 0
        self._done = self._total = 0

    def record(self, stage: str, done: int, total: int) -> None:
        """Take a report."""
        # The time until the first step is start-up, which says nothing about the pace.
        if stage != self._stage or not self._done:
            self._since, self._done_before = time.monotonic(), done
        self._stage, self._done, self._total = stage, done, total

    def estimate_seconds_left(self) -> float | None:
        """Return the time left, or None until the pace is known."""
        steps = self._done - self._done_before
        if not self._total or steps <= 0:
            return None
        return (time.monotonic() - self._since) * (self._total - self._done) / steps

    def describe(self) -> str:
        """Return the steps and the time left, to follow the stage's name."""
        text = f": {self._done:,} of {self._total:,}" if self._total else ""
        seconds = self.estimate_seconds_left()
        return text if seconds is None else f"{text}, about {format_duration(seconds)} left"


def format_duration(seconds: float) -> str:
    """Return an estimated time, in seconds if it is short and in minutes otherwise.

    >>> format_duration(7.2), format_duration(90_000)
    ('7 s', '1,500 min')
    """
    return f"{seconds / 60:,.0f} min" if seconds > MAX_SECONDS_SHOWN else f"{seconds:.0f} s"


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
