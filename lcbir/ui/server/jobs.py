"""The server's background jobs, which outlive the pages that started them."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from lcbir._core.jobs import Job
from lcbir._core.progress import Progress


class JobRegistry:
    """Jobs, each under a key for what it works on, such as a collection's directory."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, list[Job]] = {}
        self._lock = threading.Lock()

    def start(self, key: Hashable, work: Callable[[Progress], Any]) -> Job:
        """Run `work(progress)` beside the running jobs of a key, and forget its finished ones."""
        with self._lock:
            job = Job.start(work)
            self._jobs[key] = [*self.list_running(key), job]
        return job

    def list_all(self, key: Hashable) -> list[Job]:
        """Return a key's running jobs, and the finished ones that are not yet forgotten."""
        return self._jobs.get(key, [])

    def list_running(self, key: Hashable) -> list[Job]:
        """Return a key's running jobs."""
        return [job for job in self.list_all(key) if job.running]

    def forget_finished(self, key: Hashable) -> None:
        """Forget a key's finished jobs, so that pages no longer show what came of them."""
        with self._lock:
            self._jobs[key] = self.list_running(key)
