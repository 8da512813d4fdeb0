"""Indexing, searching, words, objects, video and the app, each beside its baseline."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    clicks,
    commands,
    hardware,
    indexing,
    labels,
    objects,
    rounds,
    searching,
    video,
    words,
)
from benchmarks.synthetic import BenchmarkData
from lcbir._core.paths import find_bundled_path

PARTS = {
    "commands": commands.measure,
    "indexing": indexing.measure,
    "disk": hardware.measure_disk,
    "cluster": hardware.measure_cluster,
    "gpu": hardware.measure_gpu,
    "marks": rounds.measure,
    "searching": searching.measure,
    "words": words.measure,
    "objects": objects.measure,
    "video": video.measure,
    "long-clips": video.measure_long_clips,
    "labels": labels.measure_import,
    "counts": labels.measure_counts,
    "app": clicks.measure,
}
QUICK_PARTS = "commands", "disk", "app"


def main() -> None:
    """Run the parts that the command line names, and print their figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--photos",
        type=Path,
        default=find_bundled_path("sample_images"),
        help="a folder of real JPEGs, by default the samples; 2,000 or more give every figure",
    )
    parser.add_argument("--work", type=Path, help="keep the made collections here, to reuse them")
    parser.add_argument(
        "--images", type=int, default=100_000, help="the largest collection's size (%(default)s)"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--only", choices=PARTS, action="append", help="one part; it may be repeated"
    )
    choice.add_argument("--quick", action="store_true", help="the headline ratios, in ten minutes")
    parser.add_argument("--json", action="store_true", help="end with all the figures as JSON")
    options = parser.parse_args()

    figures: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.work or Path(scratch)).resolve()
        photos = sorted(options.photos.resolve().rglob("*.jpg"))
        data = BenchmarkData(photos, work, options.images, options.quick)
        for part in QUICK_PARTS if options.quick else options.only or PARTS:
            for key, value in PARTS[part](data):
                figures[key] = float(f"{value:.3g}") if isinstance(value, float) else value
                print(
                    f"{key}: {figures[key]}",
                    file=sys.stderr if options.json else sys.stdout,
                    flush=True,
                )
    if options.json:
        print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
