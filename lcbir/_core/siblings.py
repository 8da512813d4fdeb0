"""The files of one folder that belong together: a photo's sidecars, and a RAW and its JPEG."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from segmentation.media import RAW_EXTENSIONS, read_xmp_orientation

# The formats that cameras write beside a RAW.
DEVELOPED_EXTENSIONS = frozenset({"jpg", "jpeg", "heic", "heif", "hif"})
# No more of a sidecar is read. It is far more than one with a long history of edits takes.
SIDECAR_BYTES = 2**26


def get_extension(name: str) -> str:
    """Return a name's extension in lower case, without the dot."""
    return os.path.splitext(name)[1][1:].lower()


class Siblings:
    """The names in one folder, grouped so that a file's companions can be looked up.

    >>> siblings = Siblings(["a.dng", "a.jpg", "a.jpg.xmp", "a.xmp"])
    >>> siblings.list_twins("a.jpg"), siblings.list_sidecars("a.jpg")
    (['a.dng'], ['a.jpg.xmp'])
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            self._by_stem[_get_stem(name)].append(name)

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        """List a folder. One that cannot be read counts as empty."""
        try:
            return cls(os.listdir(folder))
        except OSError:
            return cls([])

    def list_namesakes(self, name: str) -> list[str]:
        """Return the other files that differ only in their extension, sidecars aside."""
        same_stem = self._by_stem.get(_get_stem(name), ())
        return [other for other in same_stem if other != name and get_extension(other) != "xmp"]

    def list_twins(self, name: str) -> list[str]:
        """Return a RAW's developed files, or a developed file's RAWs."""
        extension = get_extension(name)
        if extension not in RAW_EXTENSIONS and extension not in DEVELOPED_EXTENSIONS:
            return []
        wanted = DEVELOPED_EXTENSIONS if extension in RAW_EXTENSIONS else RAW_EXTENSIONS
        return [other for other in self.list_namesakes(name) if get_extension(other) in wanted]

    def list_sidecars(self, name: str) -> list[str]:
        """Return photo.jpg.xmp, and photo.xmp unless that is a namesake's, as a RAW's would be."""
        sidecars = self.list_xmp_files(name)
        if get_extension(name) in RAW_EXTENSIONS or not self.list_namesakes(name):
            sidecars += self.list_xmp_files(_get_stem(name))
        return sidecars

    def list_xmp_files(self, stem: str) -> list[str]:
        """Return the files that are named `stem` and ".xmp", in upper or lower case."""
        return [name for name in self._by_stem.get(stem, ()) if get_extension(name) == "xmp"]


def read_sidecar_orientation(photo: Path) -> int | None:
    """Return the orientation in a photo's first sidecar, if it has one that can be read."""
    sidecars = Siblings.in_folder(photo.parent).list_sidecars(photo.name)
    if not sidecars or not photo.with_name(sidecars[0]).is_file():
        return None
    try:
        with photo.with_name(sidecars[0]).open("rb") as file:
            return read_xmp_orientation(file.read(SIDECAR_BYTES))
    except OSError:
        return None


def _get_stem(name: str) -> str:
    return os.path.splitext(name)[0]
