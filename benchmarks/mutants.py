"""Seeded damage to every kind of file that lcbir reads. Each is read, or refused with a reason."""

import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from lcbir import Collection, LcbirError
from lcbir._exchange.xmp import Sidecar
from segmentation.media import xmp_orientation
from tests.helpers import discs, mutants, paint_folder, zipped
from tests.pictures import of_every_kind, sidecar


@patch.dict("os.environ", LCBIR_MAX_PIXELS="4e6")
def fuzz(work: Path, count: int) -> dict[str, object]:
    counts: dict[str, object] = {}
    for kind, sound in of_every_kind().items():
        (folder := work / "files" / kind).mkdir(parents=True)
        for i, data in enumerate(mutants(sound, count)):
            (folder / f"{i}.png").write_bytes(data)
        report = Collection.open(work / kind, "classic").add(folder)
        assert report.added + report.duplicates + len(report.skipped) == count
        crashed = sum("crashed" in why or "killed" in why for _, why in report.skipped)
        counts[kind] = {"refused": len(report.skipped), "by_a_crash_of_the_decoder": crashed}

    collection, path = Collection.open(work / "c", "classic"), work / "mutant.zip"
    collection.add(folder := paint_folder(work / "photos", 8))
    (search := discs(collection, folder)).save(work / "saved")
    search.export(work / "marks", "csv", which="marked")
    readers: dict[str, tuple[bytes, Callable[[Path], object]]] = {
        "zip": (zipped(path, {"a/é.png": 0, "b.png": 1}).read_bytes(), collection.add),
        "saved search": ((work / "saved").read_bytes(), collection.load_search),
        "marks": ((work / "marks").read_bytes(), collection.search("imported").import_marks),
        "sidecar": (sidecar(6), _as_sidecar),
    }
    warnings.simplefilter("ignore", UserWarning)
    for kind, (sound, read) in readers.items():
        counts[kind] = outcomes = Counter[str]()
        for data in mutants(sound, count):
            path.write_bytes(data)
            try:
                outcomes["refused"] += bool(getattr(read(path), "skipped", ()))
            except LcbirError:
                outcomes["refused"] += 1
    assert len(search.marks()) == 4
    return counts


def _as_sidecar(path: Path) -> None:
    xmp_orientation(path.read_bytes())
    Sidecar(path.read_bytes()).add("keyword", hierarchies=True)
