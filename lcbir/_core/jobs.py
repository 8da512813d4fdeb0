"""Long work in a background thread, which can be watched and cancelled."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from lcbir._core.errors import LcbirError, translate_disk_errors
from lcbir._core.progress import Progress


class _JobCancelledError(Exception):
    """Raised into the work through its progress callback."""


@dataclass(eq=False)
class Job:
    """Work that is running in a background thread, or has ended.

    Attributes
    ----------
    stage, done, total : str, int, int
        What the work last reported through its progress callback.
    ended : threading.Event
        Set when the work has finished, failed or been cancelled.
    cancelled : bool
        Whether it has been asked to stop.
    result : object
        What the work returned.
    error : LcbirError or None
        Why it failed, in words for the user.
    """

    stage: str = "Starting"
    done: int = 0
    total: int = 0
    ended: threading.Event = field(default_factory=threading.Event)
    cancelled: bool = False
    result: Any = None
    error: LcbirError | None = None
    # The moment from which the pace of this stage is measured, and the steps done by then.
    _paced_since: float = 0.0
    _done_before: int = 0

    @classmethod
    def start(cls, work: Callable[[Progress], Any]) -> Self:
        """Begin `work(progress)` in a new thread, and return its job."""
        job = cls()
        threading.Thread(target=job._run, args=[work], daemon=True).start()
        return job

    @property
    def running(self) -> bool:
        """Whether the work is still going on."""
        return not self.ended.is_set()

    @property
    def share(self) -> float:
        """The part of the current stage that is done, from 0 to 1."""
        return min(1.0, self.done / self.total) if self.total else 0.0

    def progress(self, stage: str, done: int, total: int) -> None:
        """Record the work's progress, or end the work if it has been cancelled."""
        if self.cancelled:
            raise _JobCancelledError
        # The time until the first step is start-up, which says nothing about the pace.
        if stage != self.stage or not self.done:
            self._paced_since = time.monotonic()
            self._done_before = done
        self.stage = stage
        self.done = done
        self.total = total

    def cancel(self) -> None:
        """Ask the work to stop when it next reports progress."""
        self.cancelled = True

    def stop(self) -> None:
        """Cancel the work, and wait until it has ended."""
        self.cancel()
        self.ended.wait()

    def estimate_seconds_left(self) -> float | None:
        """Return how long the current stage will take yet, or None until its pace is known."""
        steps = self.done - self._done_before
        if not self.total or steps <= 0:
            return None
        return (time.monotonic() - self._paced_since) * (self.total - self.done) / steps

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            with translate_disk_errors():
                self.result = work(self.progress)
        except _JobCancelledError:
            pass
        except LcbirError as error:
            self.error = error
        except Exception as error:
            logging.getLogger(__name__).exception("A background job failed")
            self.error = LcbirError(
                f"The work stopped ({error}); the server's terminal has the details."
            )
        finally:
            self.ended.set()
