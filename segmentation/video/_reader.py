"""Reading a clip's frames, at the times at which a player shows them."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from segmentation.media import Picture, UnreadableImageError
from segmentation.video._container import MAX_CLIP_SECONDS, choose_video_stream, open_container
from segmentation.video._dates import read_clip_date
from segmentation.video._rendering import FrameRenderer

# Times are rounded to milliseconds, so that a stored one names its frame exactly.
TIME_DECIMALS = 3
# This stands in where a clip gives no frame rate.
USUAL_RATE = 25
# A seek may land too late in a file without an index, and is then tried this many seconds earlier.
SEEK_MARGINS = 0, 3, 20
# To reach a frame further ahead than this, a seek is quicker than decoding all the way.
MAX_SKIPPED_SECONDS = 5
# A clip that ends this many seconds before its header says is cut short.
END_TOLERANCE = 0.5
NO_FRAMES = "none of its frames can be decoded; restore the file"


class TimedFrame(NamedTuple):
    """A decoded frame, and the seconds from which and until which it is on screen."""

    frame: av.VideoFrame
    time: float
    end: float


class ClipReader:
    """A clip. Its times are seconds from the first frame that a player shows.

    It holds no file open. Reading raises `UnreadableImageError` if the clip gives no frame.

    Attributes
    ----------
    path : Path
        The file.
    tags : dict
        The container's metadata, with its names in lower case.
    taken : datetime or None
        When it was taken, by its camera's clock.
    rate : float
        Its mean number of frames a second.
    duration : float or None
        Its length by its header, which a damaged file does not keep to.
    origin : float
        The first frame's time on the file's own clock, which the sound shares.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_damaged = False
        with open_container(path) as container:
            stream = choose_video_stream(container)
            stream.thread_type = "SLICE"  # threads for whole frames would decode many for this one
            packets = self._demux(container, stream)
            first_packets = list(islice(packets, 1))
            first = next(self._decode_packets(stream, chain(first_packets, packets)), None)
            if first is None:
                raise UnreadableImageError(NO_FRAMES)
            self._renderer = FrameRenderer(stream, first)
            self.tags = {name.lower(): value for name, value in container.metadata.items()}
            self.taken = read_clip_date(self.tags, bytes(first_packets[0]))
            self.rate = float(stream.average_rate or stream.guessed_rate or USUAL_RATE)
            self._is_avi = container.format.name == "avi"
            self.origin = self._read_timestamp(first, stream) or 0.0
            self.duration = _read_duration(container, stream, self.origin)
        self._is_damaged = False  # a broadcast may well begin within a group of frames
        if (self.duration or 0) > MAX_CLIP_SECONDS:
            raise UnreadableImageError(
                f"it is over the limit of {MAX_CLIP_SECONDS // 3600} hours; cut it into parts"
            )

    def read_frames(self, start: float = 0) -> Generator[TimedFrame]:
        """Yield the frames in order, from the one that is on screen at `start`."""
        for seek_time in [*(start - margin for margin in SEEK_MARGINS if start > margin), None]:
            with closing(self._decode(seek_time)) as frames:
                shown = next(frames, None)
                if shown is None or (seek_time is not None and shown.time > start):
                    continue
                for following in frames:
                    if following.time > start:
                        yield shown._replace(end=following.time)
                    shown = following
                yield shown
                return

    def read_picture(self, time: float, max_side: int | None = None) -> Picture:
        """Return the picture that is on screen at some time."""
        return FrameCursor(self).read_picture(time, max_side)

    def render(self, timed: TimedFrame, max_side: int | None = None) -> Picture:
        """Return a frame as a player shows it, reduced to at most `max_side` pixels a side."""
        try:
            return self._renderer.render(timed.frame, max_side)
        except av.FFmpegError as error:
            raise UnreadableImageError(f"damaged ({error.strerror}); restore the file") from error

    def describe_damage(self, end: float) -> str | None:
        """Return what was lost, if anything, once the frames have been read to their `end`."""
        if self.duration and end < self.duration - END_TOLERANCE:
            return f"it is cut short, and only {end:.1f} of its {self.duration:.1f} s can be read"
        return "it is damaged, and some of its frames are lost" if self._is_damaged else None

    def _decode(self, seek_time: float | None) -> Generator[TimedFrame]:
        """Yield frames with rising times: all, or from a key frame near `seek_time`."""
        with open_container(self.path) as container:
            stream = choose_video_stream(container)
            assert stream.time_base
            needs_key_frame = seek_time is not None
            if seek_time is not None:
                try:
                    container.seek(int((self.origin + seek_time) / stream.time_base), stream=stream)
                except av.FFmpegError:
                    return
            was_damaged, last = self._is_damaged, None
            for frame in self._decode_packets(stream, self._demux(container, stream)):
                timestamp = self._read_timestamp(frame, stream)
                if timestamp is not None:
                    time = round(timestamp - self.origin, TIME_DECIMALS)
                elif last or seek_time is None:
                    time = last.end if last else 0
                else:
                    return
                if needs_key_frame and not frame.key_frame and time <= (seek_time or 0):
                    continue
                needs_key_frame = False
                if last is None:  # a reading that starts within a group of frames is no damage
                    self._is_damaged = was_damaged
                if not (last.time if last else 0) <= time <= MAX_CLIP_SECONDS:
                    self._is_damaged |= time >= 0 and (not last or abs(time - last.time) > 1)
                elif not last or time > last.time:
                    length = float((frame.duration or 0) * stream.time_base) or 1 / self.rate
                    end = min(time + length, MAX_CLIP_SECONDS)
                    yield (last := TimedFrame(frame, time, max(round(end, TIME_DECIMALS), time)))

    def _decode_packets(
        self, stream: av.VideoStream, packets: Iterator["av.Packet[av.VideoStream]"]
    ) -> Iterator[av.VideoFrame]:
        """Yield what can be decoded, and go on past what cannot, as a player does."""
        for packet in chain(packets, [None]):
            try:
                frames = stream.codec_context.decode(packet)
            except av.FFmpegError as error:
                if isinstance(error, MemoryError):
                    raise
                self._is_damaged = True
                continue
            self._is_damaged |= any(frame.is_corrupt for frame in frames)
            yield from frames

    def _demux(
        self, container: InputContainer, stream: av.VideoStream
    ) -> Iterator["av.Packet[av.VideoStream]"]:
        try:
            yield from (packet for packet in container.demux(stream) if packet.size)
        except (av.FFmpegError, IndexError):  # PyAV raises the second if a new stream turns up
            self._is_damaged = True

    def _read_timestamp(self, frame: av.VideoFrame, stream: av.VideoStream) -> float | None:
        # An AVI has no times of presentation, and FFmpeg's guesses at them are out of order.
        ticks = frame.dts if self._is_avi else frame.best_effort_timestamp
        return None if ticks is None else ticks * float(stream.time_base or 0)


class FrameCursor:
    """A place in a clip, from which later frames are reached without a seek if they are near."""

    def __init__(self, reader: ClipReader) -> None:
        self._reader = reader
        self._frames: Iterator[TimedFrame] = iter(())
        self._shown: TimedFrame | None = None

    def read_picture(self, time: float, max_side: int | None = None) -> Picture:
        """Return the picture that is on screen at some time."""
        if not (self._shown and self._shown.time <= time <= self._shown.time + MAX_SKIPPED_SECONDS):
            self._frames = self._reader.read_frames(time)
            self._shown = next(self._frames, None)
        while self._shown and self._shown.end <= time and (later := next(self._frames, None)):
            self._shown = later
        if self._shown is None:
            raise UnreadableImageError(NO_FRAMES)
        return self._reader.render(self._shown, max_side)


def _read_duration(
    container: InputContainer, stream: av.VideoStream, origin: float
) -> float | None:
    """Return the video's length by the header. A container's own may be that of longer sound."""
    if stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base) - origin
    try:
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))  # Matroska's
    except (KeyError, ValueError):
        return None
    return 3600 * hours + 60 * minutes + seconds - origin
