"""A file that a scan has found, with its *companions*: its sidecar and its RAW or JPEG twin."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from lcbir._core.siblings import Siblings, get_extension

# What operating systems and file servers leave in folders, in lower case.
CLUTTER = frozenset({"__macosx", "thumbs.db", "@eadir", "desktop.ini", "$recycle.bin", "#recycle"})


@dataclass(frozen=True)
class SourceFile:
    """A file that may be an image: in a folder, in a zip, or uploaded.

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
    sidecar, twin : SourceFile or None
        Its XMP sidecar, and the other file of its pair of a RAW and a JPEG.
    """

    label: str
    open: Callable[[], IO[bytes]]
    size: int
    path: Path | None = None
    local_path: Path | None = None
    signature: str = ""
    is_named: bool = False
    sidecar: "SourceFile | None" = None
    twin: "SourceFile | None" = None


class CompanionFinder:
    """Finds companions among the files of one folder, of which `find_file(name)` returns one."""

    def __init__(self, siblings: Siblings, find_file: Callable[[str], SourceFile | None]) -> None:
        self._siblings = siblings
        self._find_file = find_file

    def attach(self, name: str, file: SourceFile) -> SourceFile:
        """Return a file of this folder with its sidecar and its twin filled in."""
        if get_extension(name) == "xmp":
            return file
        sidecar = self._find_first(self._siblings.list_sidecars(name))
        twin = self._find_first(self._siblings.list_twins(name))
        if not (sidecar or twin):
            return file
        signature = f"{file.signature} {sidecar.signature}" if sidecar else file.signature
        return replace(file, signature=signature, sidecar=sidecar, twin=twin)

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


def is_clutter(name: str) -> bool:
    """Tell whether a relative path is, or lies in, a hidden file or one that a system left."""
    parts = (part for part in name.split("/") if part not in (".", ".."))
    return any(part.startswith(".") or part.lower() in CLUTTER for part in parts)
