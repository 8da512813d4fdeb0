"""A file that a scan has found, with its *companions*: its sidecars and its RAW or JPEG twin."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from lcbir._core.files import explain_read_error
from lcbir._core.private_folders import EXPORT_HEADER_BYTES, EXPORT_TABLES
from lcbir._core.reports import AddReport
from lcbir._core.siblings import Siblings, get_extension
from lcbir._core.sidecars import (
    MAX_SIDECAR_BYTES,
    MAX_TAKEOUT_BYTES,
    OutsideMetadata,
    parse_sidecars,
)

CHUNK_BYTES = 2**22


class UnreadableFileError(Exception):
    """A file could not be read. The message is a clause to follow its name."""


@dataclass(frozen=True)
class SourceFile:
    """A file that may be an image or a clip: in a folder, in a zip, or uploaded.

    Attributes
    ----------
    label : str
        The name to show for it.
    open : callable
        Opens it for reading.
    size : int
        Its length in bytes.
    path : Path or None
        Where it stays. A file without one must be copied into the collection.
    local_path : Path or None
        Where it can be read for now, unless it is in a zip.
    signature : str
        What changes when it or its sidecar does. See `Location.signature`.
    is_named : bool
        Whether the user gave this very file, and not a folder or a zip that holds it.
    sidecar, takeout : SourceFile or None
        Its XMP sidecar, and its JSON from Google Takeout.
    twin : SourceFile or None
        The RAW of a JPEG's name, or the JPEG of a RAW's. It may show another picture.
    still : SourceFile or None
        The photo of a clip's name. The two may make a Live Photo.
    """

    label: str
    open: Callable[[], IO[bytes]]
    size: int
    path: Path | None = None
    local_path: Path | None = None
    signature: str = ""
    is_named: bool = False
    sidecar: "SourceFile | None" = None
    takeout: "SourceFile | None" = None
    twin: "SourceFile | None" = None
    still: "SourceFile | None" = None

    def read_chunks(self) -> Iterator[bytes]:
        """Yield its content a part at a time, or raise `UnreadableFileError`."""
        try:
            with self.open() as stream:
                yield from iter(lambda: stream.read(CHUNK_BYTES), b"")
        except Exception as error:  # a damaged zip member fails in a dozen ways
            raise UnreadableFileError(explain_read_error(error)) from error

    def read_outside_metadata(self) -> OutsideMetadata:
        """Return what its sidecars and its name say of its photo."""
        xmp = _read_if_small(self.sidecar, MAX_SIDECAR_BYTES)
        takeout = _read_if_small(self.takeout, MAX_TAKEOUT_BYTES)
        return parse_sidecars(self.label.rpartition("/")[2], xmp, takeout)


class CompanionFinder:
    """Finds companions among the files of one folder, of which `find_file(name)` returns one."""

    def __init__(self, siblings: Siblings, find_file: Callable[[str], SourceFile | None]) -> None:
        self._siblings = siblings
        self._find_file = find_file

    def attach(self, name: str, file: SourceFile) -> SourceFile:
        """Return a file of this folder with its sidecars and its twin filled in."""
        if get_extension(name) == "xmp":
            return file
        sidecar = self._find_first(self._siblings.list_sidecars(name))
        twin = self._find_first(self._siblings.list_twins(name))
        takeout = self._find_first(self._siblings.list_takeout_files(name))
        still = self._find_first(self._siblings.list_stills(name))
        if not (sidecar or takeout or twin or still):
            return file
        signatures = (part.signature if part else "" for part in (file, sidecar, takeout, still))
        signature = " ".join(signatures).rstrip()
        return replace(
            file, signature=signature, sidecar=sidecar, takeout=takeout, twin=twin, still=still
        )

    def _find_first(self, names: list[str]) -> SourceFile | None:
        return next(filter(None, map(self._find_file, names)), None)


def attach_companions(files: Iterable[SourceFile]) -> Iterator[SourceFile]:
    """Yield the files of a zip or an upload, each with its companions from among them."""
    files = list(files)
    by_folder: dict[str, dict[str, SourceFile]] = defaultdict(dict)
    for file in files:
        folder, _, name = file.label.rpartition("/")
        by_folder[folder][name] = file
    finders = {
        folder: CompanionFinder(Siblings(by_name), by_name.get)
        for folder, by_name in by_folder.items()
    }
    for file in files:
        folder, _, name = file.label.rpartition("/")
        yield finders[folder].attach(name, file)


def is_export_table(file: SourceFile) -> bool:
    """Tell whether a file is the table by which a folder that lcbir exported is known."""
    header = EXPORT_TABLES.get(file.label.rpartition("/")[2])
    if header:
        with suppress(Exception), file.open() as stream:
            return bool(header.match(stream.read(EXPORT_HEADER_BYTES)))
    return False


def drop_exports(files: list[SourceFile], report: AddReport) -> list[SourceFile]:
    """Return a zip's or an upload's files, less those of exports that lie among other photos."""
    folders = [file.label.rpartition("/")[0] for file in files if is_export_table(file)]
    prefixes = tuple(f"{folder}/" for folder in folders if "/" in folder)
    others = [file for file in files if not file.label.startswith(prefixes)]
    if not others:  # the export is all that the user sent
        return files
    report.exports += [prefix[:-1] for prefix in prefixes]
    return others


def _read_if_small(file: SourceFile | None, max_bytes: int) -> bytes:
    """Return a companion's bytes, or none if it is missing, too large or unreadable."""
    if file and file.size <= max_bytes:
        with suppress(Exception), file.open() as stream:  # a zip's member fails in a dozen ways
            return stream.read(max_bytes)
    return b""
