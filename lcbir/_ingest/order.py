"""The order in which files are indexed, so that the first minute's photos stand for all of them."""

from collections.abc import Sequence

from lcbir._ingest.source_files import SourceFile

# So few files are indexed in moments, and keep the order of their names.
MAX_UNSPREAD_FILES = 200
# Neighbours whose sizes differ by less than this share may be a burst.
BURST_SIZE_SHARE = 0.04
# A worker takes at most this many of them at once, and runs the networks once for each picture.
MAX_RUN_FILES = 24
# Multiples of this spread evenly over the unit interval, however many of them are taken.
GOLDEN_RATIO = (5**0.5 - 1) / 2


def spread_runs(files: Sequence[SourceFile]) -> list[list[SourceFile]]:
    """Return files in runs that may be bursts, such that the first few runs come from everywhere.

    The files are given by folder and name, and so mostly by date within a folder.
    """
    runs: list[list[SourceFile]] = []
    for file in files:
        if runs and len(runs[-1]) < MAX_RUN_FILES and _may_be_burst(runs[-1][0], file):
            runs[-1].append(file)
        else:
            runs.append([file])
    if len(files) <= MAX_UNSPREAD_FILES:
        return runs
    # The nth run to be indexed lies about n times the ratio along the list, counting round its end.
    places = sorted(range(len(runs)), key=lambda n: n * GOLDEN_RATIO % 1)
    return [run for _, run in sorted(zip(places, runs, strict=True), key=lambda pair: pair[0])]


def _may_be_burst(first: SourceFile, other: SourceFile) -> bool:
    is_same_folder = first.label.rpartition("/")[0] == other.label.rpartition("/")[0]
    return is_same_folder and abs(other.size - first.size) <= BURST_SIZE_SHARE * first.size
