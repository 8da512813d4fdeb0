"""Putting an export on disk: as one file, a folder or a zip."""

import uuid
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lcbir._errors import LcbirError, check_choice, disk_errors
from lcbir._export.coco import as_coco, as_csv, as_json
from lcbir._export.entries import Entry
from lcbir._export.folders import copies, crops, folder_files, yolo
from lcbir._values import Progress, quiet

DOCUMENTS = {"csv": as_csv, "json": as_json, "coco": as_coco}
FOLDERS = {"yolo": yolo, "crops": crops, "copies": copies}
EXTENSIONS = {"csv": ".csv", "json": ".json", "coco": ".json"} | dict.fromkeys(FOLDERS, ".zip")


def write(
    entries: Sequence[Entry],
    label: str,
    out: Path,
    kind: str,
    overwrite: bool = False,
    progress: Progress = quiet,
) -> list[tuple[str, str]]:
    """Export, and return the name and reason of each image whose file could not be read."""
    check_choice("format", kind, EXTENSIONS)
    skipped: list[tuple[str, str]] = []
    with disk_errors():
        # Not even when asked: a folder may hold originals, or labels that contradict the new ones.
        if out.is_dir() and any(out.iterdir()):
            raise LcbirError(f"{out} exists already and is not empty: name a new folder or file.")
        if out.is_file() and not overwrite:
            raise LcbirError(f"{out} exists already: choose another name, or ask to overwrite it.")
        if kind in DOCUMENTS:
            with _whole(out) as partial:
                partial.write_bytes(DOCUMENTS[kind](entries, label))
            return skipped
        files = folder_files(FOLDERS[kind], entries, label, skipped, progress)
        if out.suffix.lower() == ".zip":
            with _whole(out) as partial, zipfile.ZipFile(partial, "w") as archive:
                for name, data in files:
                    archive.writestr(name, data)
        else:
            for name, data in files:
                with _whole(out / name) as partial:
                    partial.write_bytes(data)
    return skipped


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """Write beside a file and then rename, so that a failure spoils nothing."""
    if path.is_dir():
        raise LcbirError(f"{path} is a folder: name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
