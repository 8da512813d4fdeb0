"""Seeded damage to every kind of file that lcbir reads. Each is read, or refused with a reason.

A *mutant* is a valid file in which a few bytes are changed, or whose end is missing.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from lcbir import Collection, LcbirError
from lcbir._exchange.keywords.xmp import Sidecar
from segmentation.media import read_xmp_orientation
from tests.helpers import discs, mutants, paint_folder, zipped
from tests.pictures import of_every_kind, sidecar

Counts = dict[str, dict[str, int]]


# A low limit on pixels keeps a mutant with a huge size in its header from taking long.
@patch.dict("os.environ", LCBIR_MAX_PIXELS="4e6")
def run_fuzzing(work_folder: Path, count: int) -> Counts:
    """Read `count` mutants of each kind of file, and return how many were refused."""
    return _fuzz_images(work_folder, count) | _fuzz_other_files(work_folder, count)


def _fuzz_images(work_folder: Path, count: int) -> Counts:
    counts = {}
    for kind, valid in of_every_kind().items():
        folder = work_folder / "files" / kind
        folder.mkdir(parents=True)
        for i, mutant in enumerate(mutants(valid, count)):
            (folder / f"{i}.png").write_bytes(mutant)
        report = Collection.open(work_folder / kind, "classic").add(folder)
        assert report.added + report.duplicates + len(report.skipped) == count
        crashes = sum("crashed" in reason or "killed" in reason for _, reason in report.skipped)
        counts[kind] = {"refused": len(report.skipped), "by_a_crash_of_the_decoder": crashes}
    return counts


def _fuzz_other_files(work_folder: Path, count: int) -> Counts:
    """Read mutants of a zip, a saved search, a table of marks and a sidecar."""
    collection = Collection.open(work_folder / "collection", "classic")
    folder = paint_folder(work_folder / "photos", 8)
    collection.add(folder)
    search = discs(collection, folder)
    marks = search.marks()
    search.save(work_folder / "saved")
    search.export(work_folder / "marks", "csv", which="marked")
    path = work_folder / "mutant.zip"
    valid_files_and_readers: dict[str, tuple[bytes, Callable[[Path], object]]] = {
        "zip": (zipped(path, {"a/é.png": 0, "b.png": 1}).read_bytes(), collection.add),
        "saved search": ((work_folder / "saved").read_bytes(), collection.load_search),
        "marks": ((work_folder / "marks").read_bytes(), collection.search("imported").import_marks),
        "sidecar": (sidecar(6), _read_and_edit_sidecar),
    }
    warnings.simplefilter("ignore", UserWarning)
    counts = {}
    for kind, (valid, read) in valid_files_and_readers.items():
        refused = 0
        for mutant in mutants(valid, count):
            path.write_bytes(mutant)
            refused += _is_refused(read, path)
        counts[kind] = {"refused": refused}
    assert search.marks() == marks
    return counts


def _is_refused(read: Callable[[Path], object], path: Path) -> bool:
    """Tell whether a reader raises our error, or skips some of the file. Others propagate."""
    try:
        return bool(getattr(read(path), "skipped", ()))
    except LcbirError:
        return True


def _read_and_edit_sidecar(path: Path) -> None:
    read_xmp_orientation(path.read_bytes())
    Sidecar(path.read_bytes()).add_keyword("keyword")
