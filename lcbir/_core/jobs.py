"""Long work in a thread of its own, which may be watched and cancelled."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from lcbir._core.errors import LcbirError, disk_errors
from lcbir._core.progress import Progress


class _CancelledError(Exception):
    """Raised into the work through its progress callback."""


@dataclass(eq=False)
class Job:
    stage: str = "Starting"
    done: int = 0
    total: int = 0
    ended: threading.Event = field(default_factory=threading.Event)
    cancelled: bool = False
    result: Any = None
    error: LcbirError | None = None
    _first: tuple[float, int] = field(default=(0.0, 0))

    @classmethod
    def started(cls, work: Callable[[Progress], Any]) -> Self:
        """Run `work(progress)`."""
        job = cls()
        threading.Thread(target=job._run, args=[work], daemon=True).start()
        return job

    def progress(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise _CancelledError
        if stage != self.stage or not self.done:  # start-up says nothing about the pace
            self._first = time.monotonic(), done
        self.stage, self.done, self.total = stage, done, total

    @property
    def running(self) -> bool:
        return not self.ended.is_set()

    @property
    def share(self) -> float:
        return min(1.0, self.done / self.total) if self.total else 0.0

    def cancel(self) -> None:
        self.cancelled = True

    def stop(self) -> None:
        self.cancel()
        self.ended.wait()

    def seconds_left(self) -> float | None:
        since, steps = self._first
        if not self.total or self.done <= steps:
            return None
        return (time.monotonic() - since) * (self.total - self.done) / (self.done - steps)

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            with disk_errors():
                self.result = work(self.progress)
        except _CancelledError:
            pass
        except LcbirError as error:
            self.error = error
        except Exception as error:
            logging.getLogger(__name__).exception("A background job failed")
            details = "the server's terminal has the details"
            self.error = LcbirError(f"The work stopped ({error}); {details}.")
        finally:
            self.ended.set()
