"""Choosing the frames of a clip that are kept: the first, and each that shows something new."""

import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

from segmentation.changes import DETAIL_SIDE, WIND_SECONDS, ChangeDetector
from segmentation.media import Picture
from segmentation.video._reader import ClipReader, TimedFrame

# So many times a second, the frame that is on screen is looked at.
SAMPLE_RATE = 2
# While things keep moving, a frame is kept only this often. One after a cut is kept at once.
MIN_KEPT_SECONDS = 0.9


class ClipPosition(NamedTuple):
    """How far a clip has been read, and the time of the last frame that was kept, if any was."""

    read_until: float = 0
    last_kept: float | None = None


def select_frames(
    reader: ClipReader, max_side: int, start: ClipPosition
) -> Generator[tuple[ClipPosition, Picture | None]]:
    """Yield the position after each sample, with its picture if it is kept, and then at the end.

    Going on from any position that it has yielded keeps the same frames as one whole reading.
    """
    detector, last_kept = ChangeDetector(), start.last_kept
    if last_kept is not None:
        detector.observe(reader.read_picture(last_kept, DETAIL_SIDE).image, last_kept)
        detector.keep()
    end = start.read_until
    # The samples before the start are looked at again, as they show where the wind blows.
    for timed in reader.read_frames(max(start.read_until - WIND_SECONDS - 1, 0)):
        end = timed.end
        if last_kept is not None and not _is_sampled(timed):
            continue
        detector.observe(reader.render(timed, DETAIL_SIDE).image, timed.time)
        if last_kept is not None and timed.time < start.read_until:
            continue
        is_kept = last_kept is None or (
            (timed.time - last_kept >= MIN_KEPT_SECONDS or detector.is_after_cut())
            and detector.has_changed()
        )
        if is_kept:
            detector.keep()
            last_kept = timed.time
        yield ClipPosition(end, last_kept), reader.render(timed, max_side) if is_kept else None
    yield ClipPosition(end, last_kept), None


def sample_frames(reader: ClipReader) -> Iterator[TimedFrame]:
    """Yield the frames that are looked at."""
    return filter(_is_sampled, reader.read_frames())


def _is_sampled(timed: TimedFrame) -> bool:
    return math.ceil(timed.time * SAMPLE_RATE) < timed.end * SAMPLE_RATE
