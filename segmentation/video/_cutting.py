"""Writing a span of a clip as a file of its own, with its sound.

The frames are encoded again, so the cut is exact, and the file is upright and plays anywhere.
"""

import heapq
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, cast

import av
from av.container import OutputContainer
from av.filter import Graph
from PIL import Image

from segmentation.media import UnreadableImageError
from segmentation.video._container import open_container
from segmentation.video._reader import ClipReader

TIME_BASE = Fraction(1, 1000)
SOUND_RATE = 48_000
# ITU-T H.273's codes for two standards of colour, and FFmpeg's for the usual range of levels.
BT709 = 1
BT601 = 5
LIMITED_RANGE = 1
# Sound is sought this many seconds early, as its decoders need a run-up.
SOUND_RUN_UP = 1


@dataclass(frozen=True)
class ClipEncoding:
    """A container, its codecs, the video's options and colour matrix, and its longest side."""

    container: str
    video_codec: str
    sound_codec: str
    options: Mapping[str, str]
    matrix: int
    max_side: int | None = None


# For keeping: no loss shows at this quality. With B-frames, a variable rate gets a wrong length.
MP4 = ClipEncoding("mp4", "libx264", "aac", {"crf": "18", "preset": "veryfast", "bf": "0"}, BT709)
# For showing at once. Every browser has these codecs, whatever the system beneath it has.
PREVIEW = ClipEncoding(
    "webm", "libvpx", "libopus", {"deadline": "realtime", "cpu-used": "12", "b": "4M"}, BT601, 960
)


def cut_span(
    reader: ClipReader, span: tuple[float, float], out: Path, encoding: ClipEncoding
) -> None:
    """Write what a clip shows from a start to an end."""
    with av.open(out, "w", encoding.container, container_options={"flush_packets": "1"}) as output:
        if reader.taken:
            taken = reader.taken + timedelta(seconds=span[0])
            output.metadata["creation_time"] = f"{taken.isoformat(timespec='seconds')}Z"
        pictures = _read_pictures(reader, span, encoding.max_side)
        first_picture = next(pictures, None)
        if first_picture is None:
            raise UnreadableImageError("that part of it cannot be decoded; restore the file")
        video = _add_video_stream(output, encoding, first_picture[1].size, reader.rate)
        tracks = [_encode_pictures(video, chain([first_picture], pictures))]
        samples = _read_sound(reader, span)
        if first_samples := next(samples, None):
            sound = output.add_stream(encoding.sound_codec, SOUND_RATE, layout="stereo")
            frames = chain([first_samples], samples, [None])
            encode = cast(av.AudioStream, sound).encode
            tracks.append(packet for frame in frames for packet in encode(frame))
        for packet in heapq.merge(*tracks, key=lambda each: (each.dts or 0) * each.time_base):
            output.mux(packet)


def _read_pictures(
    reader: ClipReader, span: tuple[float, float], max_side: int | None
) -> Iterator[tuple[float, Image.Image]]:
    """Yield each picture of a span, with its seconds from the span's start."""
    start, end = span
    with closing(reader.read_frames(start)) as frames:
        for timed in takewhile(lambda each: each.time < end, frames):
            image = reader.render(timed, max_side).image
            yield max(timed.time - start, 0), image
            # A file ends one usual frame after its last, so one that stays longer is repeated.
            last_time = end - 1 / reader.rate
            if timed.end >= end and last_time - max(timed.time, start) > 1 / reader.rate:
                yield last_time - start, image


def _add_video_stream(
    output: OutputContainer, encoding: ClipEncoding, size: tuple[int, int], rate: float
) -> av.VideoStream:
    nominal_rate = Fraction(max(rate, 1)).limit_denominator(1001)
    stream = output.add_stream(encoding.video_codec, nominal_rate, dict(encoding.options))
    assert isinstance(stream, av.VideoStream)
    codec = stream.codec_context
    # Colour is stored for every 2 x 2 pixels.
    codec.width, codec.height = (max(2, length - length % 2) for length in size)
    codec.pix_fmt, codec.time_base, codec.thread_type = "yuv420p", TIME_BASE, "AUTO"
    codec.color_primaries = codec.color_trc = BT709
    codec.colorspace, codec.color_range = encoding.matrix, LIMITED_RANGE
    return stream


def _encode_pictures(
    stream: av.VideoStream,
    pictures: Iterator[tuple[float, Image.Image]],
) -> Iterator["av.Packet[Any]"]:
    for time, image in pictures:
        frame = av.VideoFrame.from_image(image).reformat(  # type: ignore[no-untyped-call]
            stream.width,
            stream.height,
            "yuv420p",
            dst_colorspace=stream.colorspace,
            dst_color_range="MPEG",
        )
        frame.pts, frame.time_base = round(time / TIME_BASE), TIME_BASE
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _read_sound(reader: ClipReader, span: tuple[float, float]) -> Iterator[av.AudioFrame]:
    """Yield a span's sound, timed from its start. Sound that is damaged ends there."""
    start, end = (reader.origin + time for time in span)
    with suppress(UnreadableImageError), open_container(reader.path) as container:
        stream = next((each for each in container.streams.audio if each.codec_context), None)
        if stream is None:
            return
        if span[0] > SOUND_RUN_UP:
            container.seek(int((start - SOUND_RUN_UP) * av.time_base))
        graph = Graph()
        graph.link_nodes(
            graph.add_abuffer(template=stream),
            graph.add("atrim", f"start={start:.3f}:end={end:.3f}"),
            graph.add("asetpts", f"PTS-({start:.3f})/TB"),
            graph.add("aresample", f"{SOUND_RATE}:async=1:first_pts=0"),
            graph.add("abuffersink"),
        ).configure()
        frames = takewhile(lambda each: (each.time or 0) < end, container.decode(stream))
        for frame in chain(frames, [None]):
            graph.push(frame)
            with suppress(av.BlockingIOError, av.EOFError):  # it has no more for now, or at all
                while True:
                    yield cast(av.AudioFrame, graph.pull())
