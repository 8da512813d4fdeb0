"""Decoding clips in a process of their own, so that a crash or a hang costs only one file.

A clip is read in short steps. That keeps few frames in memory, and lets the caller cancel.
"""

import threading
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from lcbir._core.files import Content
from lcbir._storage.ignored_files import SkipKind, SkipReason
from lcbir._workers import pools
from lcbir._workers.passes import POLL_SECONDS
from segmentation.media import NoMemoryError, Picture, UnreadableImageError
from segmentation.video import ClipPosition, ClipReader, DriveError, is_live_photo, select_frames

# A step ends after this long, or with this many kept frames.
STEP_SECONDS = 0.5
STEP_FRAMES = 4
# A step that takes this long has hung. Half a second of 8K takes a slow laptop a tenth of it.
HANG_SECONDS = 120


class StepRequest(NamedTuple):
    """A clip, the size of its kept frames, where to go on, and the photo that it may belong to."""

    path: Path
    side: int
    position: ClipPosition
    still: Content | None = None


@dataclass
class ClipStep:
    """What one step has read.

    Attributes
    ----------
    position : ClipPosition
        Where it ended.
    kept : list of (ClipPosition, Picture)
        Each frame that was kept, with the position just after it.
    taken, duration
        The clip's date, and its length by its header.
    is_last, is_at_end : bool
        Whether there is no more to read, and whether that is because the file ends.
    problem : SkipReason or None
        If it is the last, why the clip or some of it gives no frames.
    """

    position: ClipPosition
    kept: list[tuple[ClipPosition, Picture]] = field(default_factory=list)
    taken: datetime | None = None
    duration: float | None = None
    is_last: bool = False
    is_at_end: bool = False
    problem: SkipReason | None = None


class ClipDecoder:
    """The process that decodes one clip after another. It is started on first use."""

    def __init__(self) -> None:
        self._pool = pools.LocalWorkers(1)

    def read(self, request: StepRequest) -> Iterator[ClipStep | None]:
        """Yield the steps of a clip, and None whenever the next has been awaited for a while."""
        future = self._pool.submit(_read_steps, [request])
        while True:
            step = yield from self._wait_for(future, request.position)
            if step.is_last:
                yield step
                return
            request = StepRequest(request.path, request.side, step.position)
            future = self._pool.submit(_read_steps, [request])
            yield step

    def close(self) -> None:
        """End the process."""
        self._pool.close()

    def _wait_for(
        self, future: Future[list[ClipStep]], position: ClipPosition
    ) -> Generator[None, None, ClipStep]:
        for _ in range(round(HANG_SECONDS / POLL_SECONDS)):
            if wait([future], POLL_SECONDS).done:
                break
            yield None
        try:
            if future.done():
                step: ClipStep = self._pool.get_result(future)[0]
                return step
            problem = _fail("the decoder hung on it; check its drive, or save it as MP4", True)
        except pools.WorkerKilledError:
            problem = _fail("memory ran out, or its decoder was killed; try fewer workers", True)
        except pools.WorkerCrashedError:
            problem = _fail("it crashed the decoder; save it again as MP4")
        self.close()
        return ClipStep(position, is_last=True, problem=problem)


class _OpenClip(threading.local):
    """The clip that the decoding process is within, which serves the request that follows on."""

    request: StepRequest | None = None
    reader: ClipReader
    samples: Iterator[tuple[ClipPosition, Picture | None]]


_open_clip = _OpenClip()


def _read_steps(requests: Sequence[StepRequest]) -> list[ClipStep]:
    (request,) = requests
    step = ClipStep(request.position)
    try:
        _fill_step(step, request)
    except (NoMemoryError, MemoryError):
        step.problem = _fail(str(NoMemoryError()), is_transient=True)
    except DriveError as error:
        step.problem = _fail(str(error), is_transient=True)
    except UnreadableImageError as error:
        step.problem = _fail(str(error))
    except Exception as error:  # for a damaged header, PyAV raises nearly every built-in type
        step.problem = _fail(f"damaged ({error}); restore the file")
    step.is_last |= step.problem is not None
    _open_clip.request = (
        None if step.is_last else StepRequest(request.path, request.side, step.position)
    )
    if step.is_last:
        _open_clip.samples = iter(())  # which closes the file
    return [step]


def _fill_step(step: ClipStep, request: StepRequest) -> None:
    clip = _open_clip
    if clip.request != request:
        clip.reader = ClipReader(request.path)
        if request.still and is_live_photo(clip.reader, request.still):
            step.problem = SkipReason(SkipKind.LIVE_PHOTO)
            return
        clip.samples = select_frames(clip.reader, request.side, request.position)
    step.taken, step.duration = clip.reader.taken, clip.reader.duration
    deadline = time.monotonic() + STEP_SECONDS
    for step.position, picture in clip.samples:
        if picture:
            step.kept.append((step.position, picture))
        if len(step.kept) == STEP_FRAMES or time.monotonic() > deadline:
            return
    step.is_last = step.is_at_end = True
    if damage := clip.reader.describe_damage(step.position.read_until):
        step.problem = _fail(damage)


def _fail(detail: str, is_transient: bool = False) -> SkipReason:
    return SkipReason(SkipKind.FAILED, detail, is_transient)
