"""Cutting spans out of clips in another process, so that a crash or a hang costs only that span."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from pathlib import Path
from typing import NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.types import Photo, Span
from lcbir._workers import pools
from lcbir._workers.passes import POLL_SECONDS
from segmentation.media import UnreadableImageError
from segmentation.video import ClipEncoding, ClipReader, cut_span

# A cut whose file has not grown for this long has hung.
HANG_SECONDS = 120


class _Cut(NamedTuple):
    source: Path
    span: Span
    out: Path
    encoding: ClipEncoding


class SpanCutter:
    """The process that cuts spans. It is started on first use, and stays until `close`."""

    def __init__(self) -> None:
        self._pool = pools.LocalWorkers(1)

    def cut(
        self,
        frame: Photo,
        span: Span,
        out: Path,
        encoding: ClipEncoding,
        keep_alive: Callable[[], None] = lambda: None,
    ) -> None:
        """Write a span of a frame's clip. `keep_alive` may raise, and the caller then closes."""
        source = frame.read_original()
        assert isinstance(source, Path)
        out.write_bytes(b"")
        future = self._pool.submit(_cut_each, [_Cut(source, span, out, encoding)])
        size, idle_seconds = 0, 0.0
        while idle_seconds < HANG_SECONDS and not wait([future], POLL_SECONDS).done:
            keep_alive()
            earlier, size = size, out.stat().st_size
            idle_seconds = 0 if size > earlier else idle_seconds + POLL_SECONDS
        if not future.done():
            self.close()
            raise LcbirError(f"{frame.title}: the decoder hung on it; check its drive.")
        try:
            (reason,) = self._pool.get_result(future)
        except pools.WorkerCrashedError:
            reason = "it crashed the decoder; save the clip again as MP4"
        if reason:
            raise LcbirError(f"{frame.title}: {reason}.")

    def close(self) -> None:
        """End the process. A later cut starts a new one."""
        self._pool.close()


def _cut_each(cuts: Sequence[_Cut]) -> list[str | None]:
    ((source, span, out, encoding),) = cuts
    try:
        cut_span(ClipReader(source), span, out, encoding)
    except UnreadableImageError as error:
        return [str(error)]
    return [None]
