"""The exports that are many files: YOLO, crops and copies."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import PurePosixPath

from lcbir._errors import LcbirError
from lcbir._export.entries import COLUMNS, Entry
from lcbir._indexing.records import encode
from lcbir._retrieval.overview import original
from lcbir._util.paths import safe_name
from lcbir._util.spreadsheet import csv_bytes
from lcbir._values import Progress
from segmentation import UnreadableImageError, decode

File = tuple[str, bytes]
QUALITY = 95


def copies(entry: Entry, stem: str) -> Iterator[File]:
    folder = "" if entry.source else "irrelevant/"
    yield f"{folder}{stem}{PurePosixPath(safe_name(entry.name)).suffix}", original(entry.photo)


def crops(entry: Entry, stem: str) -> Iterator[File]:
    if entry.boxes:
        image = decode(original(entry.photo)).image
        for number, box in enumerate(entry.boxes, 1):
            crop = encode(image.crop(entry.pixels(box)), "JPEG", quality=QUALITY)
            yield f"{entry.source}/{stem}_{number}.jpg", crop


def yolo(entry: Entry, stem: str) -> Iterator[File]:
    """Images are written upright, because trainers differ on whether they honour EXIF."""
    name = f"{entry.source or 'irrelevant'}/{stem}"
    yield f"images/{name}.jpg", encode(decode(original(entry.photo)).image, "JPEG", quality=QUALITY)
    lines = (
        f"0 {(x0 + x1) / 2:.6f} {(y0 + y1) / 2:.6f} {x1 - x0:.6f} {y1 - y0:.6f}\n"
        for x0, y0, x1, y1 in entry.boxes
    )
    yield f"labels/{name}.txt", "".join(lines).encode()


def folder_files(
    make: Callable[[Entry, str], Iterator[File]],
    entries: Sequence[Entry],
    label: str,
    skipped: list[tuple[str, str]],
    progress: Progress,
) -> Iterator[File]:
    """Yield each entry's files, and then a table that says which came from where."""
    rows, taken = [], {"index", "skipped"}
    for done, entry in enumerate(entries):
        progress("Exporting", done, len(entries))
        try:
            files = list(make(entry, _unused(PurePosixPath(safe_name(entry.name)).stem, taken)))
        except (LcbirError, UnreadableImageError) as error:
            skipped.append((entry.photo.place.label, str(error)))
            continue
        yield from files
        rows.append({"file": files[0][0] if files else None} | entry.row())
    yield "index.csv", csv_bytes(rows, ["file", *COLUMNS])
    if make is yolo:
        names = json.dumps([label], ensure_ascii=False)
        yield "data.yaml", f"train: images\nval: images\nnc: 1\nnames: {names}\n".encode()
    if skipped:
        yield "skipped.txt", "".join(f"{reason}\n" for _, reason in skipped).encode()


def _unused(stem: str, taken: set[str]) -> str:
    """Tell files of one name apart, even on a disk that ignores case."""
    options = (stem if n == 1 else f"{stem} ({n})" for n in count(1))
    stem = next(option for option in options if option.casefold() not in taken)
    taken.add(stem.casefold())
    return stem
