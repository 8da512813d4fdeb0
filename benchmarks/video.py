"""The speed and the memory of indexing clips, and how few frames an empty scene costs."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from benchmarks.indexing import measure_network_rate, measure_peak_megabytes
from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection

SIZE = 1280, 720
RATE = 30
# A busy clip has this many scenes. Each is still for some seconds, and then something crosses it.
N_SCENES = 40
STILL_SECONDS = 3
CROSSING_SECONDS = 3
# The short clip whose memory is compared has this many scenes, and the long one ten times as many.
FEW_SCENES = 4
# An empty scene is filmed for an hour, with this much noise, and small and slow to save time.
EMPTY_NOISE = 4
EMPTY_SIZE = 640, 360
EMPTY_RATE = 2


def measure(data: BenchmarkData) -> Figures:
    """Yield the figures of a busy clip's speed."""
    photos = data.sample_photos(N_SCENES)
    clip = make_busy_clip(data, N_SCENES)
    seconds, n_kept = time_indexing(clip)
    baseline = time_decoding(clip) + n_kept / measure_network_rate(photos * 3)
    yield "clip_frames_kept", n_kept
    yield "clip_times_real_time", N_SCENES * (STILL_SECONDS + CROSSING_SECONDS) / seconds
    yield "clip_vs_decoding_and_network", baseline / seconds


def measure_long_clips(data: BenchmarkData) -> Figures:
    """Yield the memory of a clip ten times as long, and the frames kept of an empty hour."""
    short, long = (measure_peak_megabytes([make_busy_clip(data, n * FEW_SCENES)]) for n in (1, 10))
    yield "clip_memory_tenfold", long / short

    empty = write_clip(data.home / "empty.mp4", _film_empty_scene(data.photos[0]), EMPTY_RATE)
    yield "empty_hour_frames_kept", time_indexing(empty)[1]


def make_busy_clip(data: BenchmarkData, n_scenes: int) -> Path:
    """Return a clip of so many scenes, each of which is a photo that another one crosses."""
    frames = _film_crossings(data.sample_photos(N_SCENES)[:n_scenes])
    return write_clip(data.home / f"busy-{n_scenes}.mp4", frames, RATE)


def time_indexing(clip: Path) -> tuple[float, int]:
    """Return the seconds from a file to committed rows, and how many frames are kept."""
    with tempfile.TemporaryDirectory() as folder:
        collection = Collection.open(folder)
        return time_median(lambda: collection.add(clip, device="cpu")), len(collection)


def time_decoding(clip: Path) -> float:
    """Return the seconds that FFmpeg takes to decode every frame, on all cores."""
    with av.open(clip) as container:
        container.streams.video[0].thread_type = "AUTO"
        return time_median(lambda: sum(1 for _ in container.decode(video=0)))


def write_clip(path: Path, frames: Iterable[Image.Image], rate: int) -> Path:
    """Write frames as H.264, unless an earlier run has."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(partial := path.with_suffix(".part"), "w", "mp4") as container:
            stream = container.add_stream("libx264", rate, {"preset": "veryfast", "g": "60"})
            assert isinstance(stream, av.VideoStream)
            for position, image in enumerate(frames):
                if not position:
                    stream.width, stream.height = image.size
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image))))
            container.mux(stream.encode())
        partial.rename(path)
    return path


def _film_crossings(photos: Sequence[Path]) -> Iterator[Image.Image]:
    for photo, other in zip(photos, reversed(photos), strict=True):
        scene = ImageOps.fit(Image.open(photo).convert("RGB"), SIZE)
        thing = ImageOps.fit(Image.open(other).convert("RGB"), (SIZE[0] // 5, SIZE[1] // 4))
        yield from [scene] * (STILL_SECONDS * RATE)
        for x in np.linspace(0, SIZE[0] - thing.width, CROSSING_SECONDS * RATE, dtype=int):
            frame = scene.copy()
            frame.paste(thing, (x, SIZE[1] // 2))
            yield frame


def _film_empty_scene(photo: Path) -> Iterator[Image.Image]:
    """Yield an hour of one view, with a sensor's noise, under light that fades by half."""
    scene = np.asarray(ImageOps.fit(Image.open(photo).convert("RGB"), EMPTY_SIZE), np.float32)
    rng = np.random.default_rng(0)
    for light in np.linspace(1, 0.5, 3600 * EMPTY_RATE, dtype=np.float32):
        noise = EMPTY_NOISE * rng.standard_normal((*scene.shape[:2], 1), np.float32)
        yield Image.fromarray((light * scene + noise).clip(0, 255).astype(np.uint8))
