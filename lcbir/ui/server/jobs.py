"""The server's jobs, which outlive the pages that started them."""

from collections.abc import Callable, Hashable
from typing import Any

from lcbir._core.jobs import Job
from lcbir._core.progress import Progress

_jobs: dict[Hashable, list[Job]] = {}


def start(key: Hashable, work: Callable[[Progress], Any]) -> Job:
    """Run `work(progress)` beside the running jobs of that key, and forget its finished ones."""
    _jobs[key] = [*running(key), job := Job.start(work)]
    return job


def of(key: Hashable) -> list[Job]:
    return _jobs.get(key, [])


def running(key: Hashable) -> list[Job]:
    return [job for job in of(key) if job.running]


def forget(key: Hashable) -> None:
    _jobs[key] = running(key)
