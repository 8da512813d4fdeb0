"""A pass: the one way in which many images are worked on.

This process reads the items, the workers compute, and this process commits the outcomes in the
order sent, so that a run is repeatable. A pass that was stopped can resume, because its caller
lists only the items that are not yet committed.

The *outcome* of an item is one of:

- the result that the work returned for it, which is never a string;
- a `str`: why there is no result, as a clause for the user. It would be the same next time, so
  the caller may remember it and skip the file until that changes;
- a `TransientReason`: the same, but the caller should try the file again next time;
- None, if the item had no payload and so went to no worker.

Reasons are returned and not raised, so that a bad file costs none of the others in its batch.
"""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from lcbir._core.progress import Progress
from lcbir._workers.devices import (
    RunningWorkers,
    WorkerOptions,
    get_worker_inference,
    translate_model_errors,
)
from lcbir._workers.pools import WAITING, WorkerCrashedError, WorkerKilledError
from segmentation.models import ModelFiles

Key = TypeVar("Key")

# A commit waits for the disk, so images are committed together; a kill loses this much work.
COMMIT_SECONDS = 0.5
# While the workers compute, progress is reported, and so can cancel the pass, this often.
POLL_SECONDS = 0.25
# So many batches are sent ahead for each worker, so that none waits for the next to be read.
BATCHES_PER_WORKER = 3
# Fewer are sent ahead if their payloads would take more memory than this.
MAX_BYTES_IN_FLIGHT = 2**29
# These errors of the work are put down to one file. Any other stops the pass.
FILE_ERRORS = (MemoryError, ArithmeticError, IndexError)


class TransientReason(str):
    """Why an item has no result, when that may not hold next time, as with a lack of memory.

    It is a string, so `isinstance(outcome, str)` tells any reason from a result, and
    `isinstance(outcome, TransientReason)` then tells whether to try again.
    """


@dataclass(frozen=True)
class WorkItem(Generic[Key]):
    """One image's part in a pass.

    Attributes
    ----------
    key : object
        Stays in this process, and is committed with the outcome.
    payload : object, optional
        Is pickled and sent to a worker. With None, the item is committed at once with no work.
    size : int
        The bytes of memory that the payload holds.
    joins_next : bool
        Whether it should be in one batch with the next item, even if that makes the batch large.
    """

    key: Key
    payload: Any = None
    size: int = 0
    joins_next: bool = False


@dataclass(frozen=True)
class ImagePass(Generic[Key]):
    """Some work to do on many images, and what to do with the outcomes.

    Attributes
    ----------
    stage : str
        Its name in progress reports.
    items : iterable of WorkItem or None
        Read lazily. None stands for an image that turned out to need nothing, not even a commit.
    total : int or None
        The number of `items`, or None if that is not known in advance.
    work : callable
        `work(payloads, inference=...)` runs in a worker, so it must be picklable. It returns a
        list with a result or a reason for each payload.
    models : sequence of ModelFiles
        The networks that the work needs.
    commit : callable
        Runs in this process, on a list of (key, outcome) at a time. The items that have a payload
        come in their own order.
    """

    stage: str
    items: Iterable[WorkItem[Key] | None]
    total: int | None
    work: Callable[..., list[Any]]
    models: Sequence[ModelFiles]
    commit: Callable[[list[tuple[Key, Any]]], None]

    def run(self, options: WorkerOptions, progress: Progress) -> None:
        """Do the work. If it is stopped by an error, the outcomes so far are still committed."""
        if self.total != 0:
            workers = options.start(self.models, self.total or sys.maxsize, progress)
            _PassRunner(self, workers, progress).run()


class _SentBatch(NamedTuple):
    """Items that have gone to a worker, and the future of their outcomes."""

    items: list[WorkItem[Any]]
    future: Future[list[Any]]


def _run_in_worker(
    work: Callable[..., list[Any]], device: str, gpu_address: str | None, payloads: list[Any]
) -> list[Any]:
    return work(payloads, inference=get_worker_inference(device, gpu_address))


class _PassRunner:
    """The state of one run of a pass: the batches in flight, and the outcomes to commit."""

    def __init__(
        self, image_pass: ImagePass[Any], workers: RunningWorkers, progress: Progress
    ) -> None:
        self._pass = image_pass
        self._pool = workers.pool
        self._batch_size = workers.batch_size
        self._work = partial(_run_in_worker, image_pass.work, workers.device, workers.gpu_address)
        self._progress = progress
        self._in_flight: deque[_SentBatch] = deque()
        self._uncommitted: list[tuple[Any, Any]] = []
        self._n_done = 0
        self._committed_at = time.monotonic()

    def run(self) -> None:
        """Send every batch, commit every outcome, and close the pool."""
        with closing(self._pool):
            try:
                for items in self._make_batches():
                    self._in_flight.append(_SentBatch(items, self._submit(items)))
                    while self._has_too_much_in_flight():
                        self._collect_oldest()
                while self._in_flight:
                    self._collect_oldest()
            finally:
                self._commit()
        self._report_progress()

    def _make_batches(self) -> Iterator[list[WorkItem[Any]]]:
        """Yield the items that have a payload, in batches, and account for the others."""
        batch: list[WorkItem[Any]] = []
        for item in self._pass.items:
            while self._in_flight and self._in_flight[0].future.done():
                self._collect_oldest()
            self._report_progress()
            if item is None:
                self._n_done += 1
            elif item.payload is None:
                self._record(item, None)
            else:
                batch.append(item)
                if self._is_full(batch):
                    yield batch
                    batch = []
        if batch:
            yield batch

    def _is_full(self, batch: list[WorkItem[Any]]) -> bool:
        # Large files go in smaller batches, so that every worker still has some.
        max_bytes = MAX_BYTES_IN_FLIGHT / (2 * self._pool.count)
        has_enough = len(batch) >= self._batch_size and not batch[-1].joins_next
        return has_enough or sum(item.size for item in batch) > max_bytes

    def _has_too_much_in_flight(self) -> bool:
        if len(self._in_flight) > BATCHES_PER_WORKER * self._pool.count:
            return True
        return sum(item.size for item in self._list_items_in_flight()) > MAX_BYTES_IN_FLIGHT

    def _list_items_in_flight(self) -> list[WorkItem[Any]]:
        return [item for batch in self._in_flight for item in batch.items]

    def _submit(self, items: list[WorkItem[Any]]) -> Future[list[Any]]:
        return self._pool.submit(self._work, [item.payload for item in items])

    def _collect_oldest(self) -> None:
        """Wait for the oldest batch in flight, and record its outcomes."""
        items, future = self._in_flight[0]
        try:
            outcomes = self._wait_for(future)
            self._in_flight.popleft()
        except (WorkerCrashedError, *FILE_ERRORS):
            # Any file in flight may be the cause, so each gets a try with nothing beside it.
            wait([batch.future for batch in self._in_flight])
            items = self._list_items_in_flight()
            outcomes = [self._retry_alone(item) for item in items]
            self._in_flight.clear()
        for item, outcome in list(zip(items, outcomes, strict=True)):
            self._record(item, outcome)

    def _retry_alone(self, item: WorkItem[Any]) -> Any:
        """Return an item's outcome from a run on its own, where a failure can only be its own."""
        try:
            return self._wait_for(self._submit([item]))[0]
        except (WorkerKilledError, MemoryError):
            return TransientReason("memory ran out, or its worker was killed; try fewer workers")
        except WorkerCrashedError:
            return "it crashed the decoder; save it again from an image editor"
        except FILE_ERRORS as error:
            return f"its features could not be extracted ({error!r}); save it again, smaller"

    def _wait_for(self, future: Future[list[Any]]) -> list[Any]:
        """Return a batch's outcomes, reporting progress and watching the pool meanwhile."""
        while not wait([future], timeout=POLL_SECONDS).done:
            self._report_progress()
            self._pool.check_connection()
        with translate_model_errors():
            return self._pool.get_result(future)

    def _record(self, item: WorkItem[Any], outcome: Any) -> None:
        self._n_done += 1
        self._uncommitted.append((item.key, outcome))
        self._report_progress()

    def _report_progress(self) -> None:
        """Commit if that is due, and call the progress callback, which may raise to cancel."""
        if time.monotonic() - self._committed_at > COMMIT_SECONDS:
            self._commit()
        stage = self._pass.stage if self._pool.has_workers() else WAITING
        self._progress(stage, self._n_done, self._pass.total or 0)

    def _commit(self) -> None:
        # The list is emptied first, so that a commit which fails is not made again on the way out.
        outcomes = self._uncommitted
        self._uncommitted = []
        if outcomes:
            self._pass.commit(outcomes)
        self._committed_at = time.monotonic()
