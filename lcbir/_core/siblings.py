"""The files of one folder that belong together: a photo's sidecars, and a RAW and its JPEG."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from segmentation.media import RAW_EXTENSIONS, xmp_orientation

# What cameras write beside a RAW.
DEVELOPED = {"jpg", "jpeg", "heic", "heif", "hif"}
# Far more than a sidecar with a long history of edits.
SIDECAR_BYTES = 2**26


def file_extension(name: str) -> str:
    return os.path.splitext(name)[1][1:].lower()


class Siblings:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for name in sorted(names):
            self._by_stem[os.path.splitext(name)[0]].append(name)

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        with suppress(OSError):
            return cls(os.listdir(folder))
        return cls([])

    def namesakes(self, name: str) -> list[str]:
        """Return the other files that differ only in their extension, sidecars aside."""
        alike = self._by_stem.get(os.path.splitext(name)[0], ())
        return [one for one in alike if one != name and file_extension(one) != "xmp"]

    def twins(self, name: str) -> list[str]:
        """Return a RAW's developed files, or a developed file's RAWs."""
        kind = file_extension(name)
        wanted = (
            DEVELOPED if kind in RAW_EXTENSIONS else RAW_EXTENSIONS if kind in DEVELOPED else ()
        )
        return [one for one in self.namesakes(name) if file_extension(one) in wanted]

    def sidecars(self, name: str) -> list[str]:
        """Return photo.jpg.xmp, and photo.xmp unless that is a namesake's, as a RAW's would be."""
        own = file_extension(name) in RAW_EXTENSIONS or not self.namesakes(name)
        return self.named_xmp(name) + (self.named_xmp(os.path.splitext(name)[0]) if own else [])

    def named_xmp(self, stem: str) -> list[str]:
        return [one for one in self._by_stem.get(stem, ()) if file_extension(one) == "xmp"]


def sidecar_orientation(photo: Path) -> int | None:
    for name in Siblings.in_folder(photo.parent).sidecars(photo.name)[:1]:
        if (path := photo.with_name(name)).is_file():
            with suppress(OSError), path.open("rb") as file:
                return xmp_orientation(file.read(SIDECAR_BYTES))
    return None
