"""Making small clips of every kind that cameras and editors write."""

import io
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from tests.helpers import painting

TIME_BASE = Fraction(1, 1000)


def write_clip(
    path,
    frames,
    rate=10,
    *,
    codec="libx264",
    pixel_format="yuv420p",
    start=0,
    tags=None,
    has_sound=False,
    options=None,
    container_options=None,
    configure=lambda stream: None,
):
    """Write images at a `rate`, or pairs of a time and an image. `configure` gets the stream."""
    path.parent.mkdir(parents=True, exist_ok=True)
    flags = {"movflags": "use_metadata_tags"} if tags and path.suffix.lower() == ".mov" else {}
    with av.open(str(path), "w", container_options=container_options or flags) as container:
        container.metadata.update(tags or {})
        defaults = {"libx264": {"preset": "superfast", "crf": "20"}, "mjpeg": {"qmax": "3"}}
        video = container.add_stream(codec, rate, defaults.get(codec, {}) | (options or {}))
        sound = container.add_stream("aac", 16_000, layout="mono") if has_sound else None
        time_base = Fraction(1, rate) if path.suffix.lower() == ".avi" else TIME_BASE
        for position, each in enumerate(frames):
            time, image = each if isinstance(each, tuple) else (position / rate, each)
            if not position:
                video.width, video.height = image.size
                video.pix_fmt, video.codec_context.time_base = pixel_format, time_base
                configure(video)
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = round((start + time) / time_base), time_base
            container.mux(video.encode(frame))
        container.mux(video.encode())
        if sound:
            _write_rising_tone(container, sound, start, time + 1 / rate)
    return path


def _write_rising_tone(container, stream, start, seconds):
    """Write a tone of 200 Hz in the first second, 400 Hz in the second, and so on."""
    times = np.arange(int(seconds * stream.rate)) / stream.rate
    samples = 0.3 * np.sin(2 * np.pi * 200 * (1 + times // 1) * times)
    frame = av.AudioFrame.from_ndarray(samples.astype("f4")[None], "fltp", "mono")
    frame.sample_rate, frame.time_base = stream.rate, Fraction(1, stream.rate)
    frame.pts = start * stream.rate
    container.mux([*stream.encode(frame), *stream.encode()])


def hold(*shots, rate=10):
    """Return the frames of shots, each of which is an image and its seconds."""
    return [image for image, seconds in shots for _ in range(round(seconds * rate))]


def paint_clip(path, script, seed=500, **options):
    """Write a second of another painting for each letter. Those for an "o" have the red disc."""
    shots = [(painting(seed + i, disc=letter == "o"), 1) for i, letter in enumerate(script)]
    return write_clip(path, hold(*shots), **options)


def read_first_frame(content):
    with av.open(io.BytesIO(content)) as container:
        return next(container.decode(video=0)).to_image()


def measure_difference(first, second):
    """Return the mean difference of two images in grey levels, at the size of the first."""
    second = second.convert("RGB").resize(first.size, Image.Resampling.BILINEAR)
    return np.abs(np.asarray(first.convert("RGB"), float) - np.asarray(second)).mean()
