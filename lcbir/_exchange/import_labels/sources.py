"""Opening what the user gave as a data set on the disk. Of a zip, only the labels are unpacked."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lcbir._core.errors import LcbirError
from lcbir._core.paths import sanitize_name
from lcbir._core.reports import AddReport
from lcbir._core.siblings import get_extension
from lcbir._core.types import Upload
from lcbir._exchange.labels.dataset_files import DatasetFiles
from lcbir._ingest.source_files import SourceFile
from lcbir._ingest.zips import list_zip_members

# A file with one of these extensions can stand for a data set.
MAIN_EXTENSIONS = frozenset({"json", "xml", "yaml", "yml", "names", "data", "csv"})
LABEL_EXTENSIONS = MAIN_EXTENSIONS | {"txt", "labels"}
# The label files of a zip may unpack to this much.
MAX_UNPACKED_BYTES = 2**31
# A path in a zip or an upload may have this many folders.
MAX_FOLDER_DEPTH = 32
FORMATS = "COCO, YOLO, Pascal VOC, CVAT for images, MegaDetector's JSON or an lcbir data set"


@contextmanager
def open_dataset(
    source: Path | Sequence[Upload], allowed: Sequence[Path] | None
) -> Iterator[DatasetFiles]:
    """Yield the data set in a folder, a label file, a zip or some uploaded files."""
    if isinstance(source, Path) and not (source.is_file() and get_extension(source.name) == "zip"):
        yield _open_path(source, allowed)
        return
    uploads = [Upload(source, source.name)] if isinstance(source, Path) else source
    with TemporaryDirectory() as scratch, ExitStack() as open_zips:
        files = [file for upload in uploads for file in _list_files(upload, open_zips)]
        paths = _copy_labels(files, root := Path(scratch, "set"))
        if not paths:
            raise LcbirError(f"There is no file of labels in {uploads[0].name}: give {FORMATS}.")
        # A detector's results come with the COCO file that they were made for.
        results = [path for path in paths if _is_json_list(path)] if len(uploads) > 1 else []
        if len(paths) == 1 and get_extension(paths[0].name) in MAIN_EXTENSIONS:
            root = paths[0]
        elif len(paths) == 2 and results:
            root = results[0]
        while root.is_dir() and len(inner := list(root.iterdir())) == 1 and inner[0].is_dir():
            root = inner[0]
        yield DatasetFiles(root, [Path(scratch).resolve()])


def _open_path(path: Path, allowed: Sequence[Path] | None) -> DatasetFiles:
    if path.is_file() and get_extension(path.name) not in MAIN_EXTENSIONS:
        raise LcbirError(f"{path.name} is no file of labels: give {FORMATS}. For YOLO, the folder.")
    # The table of an lcbir data set only goes with the label files beside it.
    is_own_table = path.name == "objects.csv" and any(
        path.with_name(name).exists() for name in ("annotations", "data.yaml")
    )
    return DatasetFiles(path.parent if is_own_table else path, allowed)


def _list_files(upload: Upload, open_zips: ExitStack) -> list[SourceFile]:
    if get_extension(upload.name) != "zip":
        size = upload.path.stat().st_size
        return [SourceFile(upload.name, lambda: upload.path.open("rb"), size)]
    report = AddReport()
    members = list_zip_members(upload.path, upload.name, open_zips, report)
    if report.skipped:
        raise LcbirError("{}: {}.".format(*report.skipped[0]))
    return members


def _copy_labels(files: Sequence[SourceFile], folder: Path) -> list[Path]:
    """Write those files that may hold labels under a folder, and return their paths."""
    files = [file for file in files if get_extension(file.label) in LABEL_EXTENSIONS]
    if sum(file.size for file in files) > MAX_UNPACKED_BYTES:
        raise LcbirError("The labels unpack to more than 2 GB: unpack them, and give the folder.")
    paths = []
    for file in files:
        parts = [sanitize_name(part) for part in file.label.split("/") if part.strip(".")]
        if len(parts) > MAX_FOLDER_DEPTH:
            raise LcbirError(
                f"{parts[-1]} lies under more than {MAX_FOLDER_DEPTH} folders: move it."
            )
        path = folder.joinpath(*parts)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with file.open() as content, path.open("xb") as copy:
                shutil.copyfileobj(content, copy)
        except (FileExistsError, NotADirectoryError):
            raise LcbirError(f"{file.label} is there twice: keep one of them.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise LcbirError(f"{file.label} is damaged ({error}): make the zip again.") from None
        paths.append(path)
    return paths


def _is_json_list(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".json" and file.read(16).lstrip().startswith(b"[")
