"""A file that indexing has found, with the files that belong to it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from lcbir._core.siblings import Siblings, file_extension

CLUTTER = {"__macosx", "thumbs.db", "@eadir", "desktop.ini", "$recycle.bin", "#recycle"}


@dataclass(frozen=True)
class SourceFile:
    """A file that may be an image. Without a `path` it must be copied into the collection.

    `local` is where it can be read meanwhile. Of a RAW and its JPEG, each is the other's `twin`.
    """

    label: str
    open: Callable[[], IO[bytes]]
    size: int
    path: Path | None = None
    stamp: str = ""
    named: bool = False
    local: Path | None = None
    sidecar: "SourceFile | None" = None
    twin: "SourceFile | None" = None


class Neighbours:
    """The files of one folder, zip folder or upload; `get(name)` finds one of them."""

    def __init__(self, siblings: Siblings, get: Callable[[str], SourceFile | None]) -> None:
        self._siblings, self._get = siblings, get

    def accompanied(self, name: str, found: SourceFile) -> SourceFile:
        sidecar = next(filter(None, map(self._get, self._siblings.sidecars(name))), None)
        twin = next(filter(None, map(self._get, self._siblings.twins(name))), None)
        if file_extension(name) == "xmp" or not (sidecar or twin):
            return found
        stamp = f"{found.stamp} {sidecar.stamp}" if sidecar else found.stamp
        return replace(found, stamp=stamp, sidecar=sidecar, twin=twin)


def together(files: Iterable[SourceFile]) -> Iterator[SourceFile]:
    """Give the files of a zip or an upload their sidecars and twins."""
    folders: dict[str, dict[str, SourceFile]] = defaultdict(dict)
    for found in (files := list(files)):
        folder, _, name = found.label.rpartition("/")
        folders[folder][name] = found
    around = {folder: Neighbours(Siblings(own), own.get) for folder, own in folders.items()}
    for found in files:
        folder, _, name = found.label.rpartition("/")
        yield around[folder].accompanied(name, found)


def is_clutter(name: str) -> bool:
    """Tell what systems leave in folders, and hidden files, from the user's own files."""
    parts = (part for part in name.split("/") if part not in (".", ".."))
    return any(part.startswith(".") or part.lower() in CLUTTER for part in parts)
