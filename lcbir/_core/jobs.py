"""Long work in a background thread, which can be watched and cancelled."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from lcbir._core.errors import LcbirError, translate_disk_errors
from lcbir._core.progress import Pace, Progress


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
    pace : Pace
        How fast it goes.
    """

    stage: str = "Starting"
    done: int = 0
    total: int = 0
    ended: threading.Event = field(default_factory=threading.Event)
    cancelled: bool = False
    result: Any = None
    error: LcbirError | None = None
    pace: Pace = field(default_factory=Pace)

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
        self.pace.record(stage, done, total)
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
