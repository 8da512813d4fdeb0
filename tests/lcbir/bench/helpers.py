"""Saved runs and labelled photos for the benchmark's tests."""

import zipfile
from pathlib import Path

from lcbir._bench.storage import get_benchmark_folder
from tests.helpers import paint_folder


def unpack_old_runs(run_format):
    """Put three runs in the data directory, exactly as an earlier release saved them.

    Format 1 is from commit eb5b4bb, and format 2 from 70961e6. Each has a run of every protocol:
    il-smil and MI-SVM under "auc", SIL under "accuracy", and auto and whole-image under "photos".
    """
    folder = get_benchmark_folder("runs")
    with zipfile.ZipFile(Path(__file__).parent / "fixtures" / f"runs-format-{run_format}.zip") as f:
        f.extractall(folder)
    return folder


def paint_class_folders(folder):
    """Write 24 paintings: 8 with a disc in the folder "discs", and the others beside it."""
    paint_folder(folder, 24)
    (folder / "discs").mkdir()
    for file in list(folder.glob("*-disc.png")):
        file.rename(folder / "discs" / file.name)
    return folder
