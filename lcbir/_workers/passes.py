"""The one way that many images are worked on: items, work, commit.

A pass reads its items here, the workers compute, and the results are committed here in the order
sent, so that a run is repeatable. It resumes because a pass lists only what is not yet committed.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from lcbir._core.progress import Progress
from lcbir._workers.devices import WorkerOptions, get_worker_inference, model_errors
from lcbir._workers.pools import WAITING
from segmentation.models import ModelFiles

Key = TypeVar("Key")

# A commit waits for the disk, so images are committed together; a kill loses this much work.
COMMIT_SECONDS = 0.5
BYTES_IN_FLIGHT = 2**29
FAULTS_OF_ONE_FILE = (MemoryError, ArithmeticError, IndexError)


class TransientReason(str):
    """A reason for having no result that may not hold the next time."""


@dataclass(frozen=True)
class WorkItem(Generic[Key]):
    """`key` stays here, and `payload`, of `size` bytes, goes to a worker unless it is None."""

    key: Key
    payload: Any = None
    size: int = 0


@dataclass(frozen=True)
class ImagePass(Generic[Key]):
    """`items` yields `total` times, with None for what turned out to need nothing.

    `work(payloads, inference=)` needs `models`, and returns for each payload a result, or a string
    that says why there is none. `commit` gets (key, that) in order, or (key, None) with no payload.
    """

    stage: str
    items: Iterable[WorkItem[Key] | None]
    total: int
    work: Callable[..., list[Any]]
    models: Sequence[ModelFiles]
    commit: Callable[[list[tuple[Key, Any]]], None]

    def run(self, hardware: WorkerOptions, progress: Progress) -> None:
        if self.total:
            _Run(self, hardware, progress).finish()


def _run_in_worker(work: Callable[..., list[Any]], device: str, payloads: list[Any]) -> list[Any]:
    return work(payloads, inference=get_worker_inference(device))


class _Run:
    def __init__(self, job: ImagePass[Any], hardware: WorkerOptions, progress: Progress) -> None:
        self._pass, self._progress = job, progress
        self._pool, self._batch, device = hardware.start(job.models, job.total, progress)
        self._work = partial(_run_in_worker, job.work, device)
        self._flying: deque[tuple[list[WorkItem[Any]], Future[list[Any]]]] = deque()
        self._finished: list[tuple[Any, Any]] = []
        self._done, self._committed_at = 0, time.monotonic()

    def finish(self) -> None:
        with closing(self._pool):
            try:
                for items in self._batches():
                    self._flying.append((items, self._submit(items)))
                    while (
                        len(self._flying) > 3 * self._pool.count or self._held() > BYTES_IN_FLIGHT
                    ):
                        self._land()
                while self._flying:
                    self._land()
            finally:
                self._commit()
        self._tick()

    def _batches(self) -> Iterator[list[WorkItem[Any]]]:
        batch: list[WorkItem[Any]] = []
        for item in self._pass.items:
            self._tick()
            if item is None:
                self._done += 1
            elif item.payload is None:
                self._take(item, None)
            else:
                batch.append(item)
                # Large files go in smaller batches, so that every worker still has some.
                share = BYTES_IN_FLIGHT / (2 * self._pool.count)
                if len(batch) == self._batch or sum(one.size for one in batch) > share:
                    yield batch
                    batch = []
        if batch:
            yield batch

    def _submit(self, items: list[WorkItem[Any]]) -> Future[list[Any]]:
        return self._pool.submit(self._work, [item.payload for item in items])

    def _held(self) -> int:
        return sum(item.size for items, _ in self._flying for item in items)

    def _land(self) -> None:
        items, future = self._flying[0]
        try:
            landed = list(zip(items, self._await(future), strict=True))
            self._flying.popleft()
        except (self._pool.crash, *FAULTS_OF_ONE_FILE):
            # Any file in flight may be the cause, so each gets a try with nothing beside it.
            wait([future for _, future in self._flying])
            landed = [(item, self._alone(item)) for items, _ in self._flying for item in items]
            self._flying.clear()
        for item, outcome in landed:
            self._take(item, outcome)

    def _alone(self, item: WorkItem[Any]) -> Any:
        try:
            return self._await(self._submit([item]))[0]
        except (self._pool.crash, MemoryError) as error:
            if isinstance(error, MemoryError) or "SIGKILL" in str(error):
                return TransientReason(
                    "memory ran out, or its worker was killed; try fewer workers"
                )
            return "it crashed the decoder; save it again from an image editor"
        except FAULTS_OF_ONE_FILE as error:
            return f"it could not be described ({error!r}); save it again, smaller"

    def _await(self, future: Future[list[Any]]) -> list[Any]:
        while not wait([future], timeout=0.25).done:
            self._tick()
            self._pool.check()
        if future.cancelled() or future.exception():
            self._pool.check()
        with model_errors():
            return future.result()

    def _take(self, item: WorkItem[Any], outcome: Any) -> None:
        self._done += 1
        self._finished.append((item.key, outcome))
        self._tick()

    def _tick(self) -> None:
        if time.monotonic() - self._committed_at > COMMIT_SECONDS:
            self._commit()
        stage = WAITING if self._pool.absent else self._pass.stage
        self._progress(stage, self._done, self._pass.total)

    def _commit(self) -> None:
        finished, self._finished = self._finished, []
        if finished:
            self._pass.commit(finished)
        self._committed_at = time.monotonic()
