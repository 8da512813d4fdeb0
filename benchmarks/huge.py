"""Indexing files of 250 megapixels, with every process under a cap on memory."""

import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pyvips

from lcbir import Collection
from tests.helpers import photos, sample

# What each process may allocate.
MEMORY_CAP_BYTES = 2 * 10**9
# The width and height of each file, which make as many pixels as lcbir takes by default.
SIZE = (20_000, 12_500)
# A file is a sample photo enlarged by this factor.
ZOOM = 50
# The sample photos that each kind of file is made from: one for each of the two workers.
SAMPLE_NUMBERS = (13, 67)
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class HugeFileKind:
    """A kind of file to try, and libvips's options for saving it."""

    name: str
    is_16_bit: bool = False
    save_options: dict[str, object] = field(default_factory=dict)


KINDS = (
    HugeFileKind("16-bit.png", is_16_bit=True, save_options={"compression": 1, "filter": "up"}),
    HugeFileKind("8-bit.png", save_options={"compression": 1, "filter": "up"}),
    HugeFileKind("16-bit.tif", is_16_bit=True, save_options={"compression": "deflate"}),
    HugeFileKind("8-bit.tif"),
    HugeFileKind("baseline.jpg"),
    HugeFileKind("progressive.jpg", save_options={"interlace": True}),
)


def measure_peak_memory(work_folder: Path, features: str) -> dict[str, float]:
    """Return, for each kind of file, the most gigabytes that indexing two of them held at once."""
    peaks = {}
    for kind in KINDS:
        folder = work_folder / "files" / kind.name
        folder.mkdir(parents=True)
        for number in SAMPLE_NUMBERS:
            _write_huge_file(sample(number), kind, folder / f"{number}-{kind.name}")
        directory = work_folder / kind.name
        arguments = ["index", str(directory), str(folder), "--features", features, "--workers", "2"]
        peaks[kind.name] = round(_run_capped([sys.executable, "-m", "lcbir", *arguments]) / 1e9, 2)
        sizes = [photo.size for photo in photos(Collection.open(directory))]
        assert sizes == [SIZE] * len(SAMPLE_NUMBERS)
    return peaks


def _write_huge_file(source: Path, kind: HugeFileKind, out: Path) -> None:
    width, height = SIZE
    image = pyvips.Image.thumbnail(str(source), width // ZOOM, height=height // ZOOM, size="force")
    if kind.is_16_bit:
        image = (image * 257).cast("ushort").copy(interpretation="rgb16")
    image.zoom(ZOOM, ZOOM).write_to_file(str(out), **kind.save_options)


def _run_capped(command: list[str]) -> int:
    """Run a command under the cap, and return the most bytes that its processes held together."""
    peak = 0
    with psutil.Popen(command, preexec_fn=_cap_memory, stdout=subprocess.DEVNULL) as parent:
        while parent.poll() is None:
            with suppress(psutil.Error):  # a process may end while it is looked at
                processes = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in processes))
            time.sleep(POLL_SECONDS)
    return peak


def _cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
