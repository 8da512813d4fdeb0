"""The files of one folder that belong together: a photo's sidecars, and a RAW and its JPEG."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from segmentation.media import EXTENSIONS, RAW_EXTENSIONS

# The formats that cameras write beside a RAW.
DEVELOPED_EXTENSIONS = frozenset({"jpg", "jpeg", "heic", "heif", "hif"})
CLIP_EXTENSIONS = frozenset("3gp asf avi flv m2ts m4v mkv mov mp4 mpeg mpg mts ts webm wmv".split())
# The formats of a Live Photo's moving half.
LIVE_EXTENSIONS = frozenset({"mov", "mp4"})
# Google Takeout names a photo's JSON after it and this, cut to so many characters in all.
TAKEOUT_ENDING = ".supplemental-metadata"
TAKEOUT_STEM_LENGTH = 46
# A photo's stem there may end in either of these, which its JSON lacks or has at its own end.
TAKEOUT_STEM = re.compile(r"(?P<stem>.*?)(-edited)?(?P<number>\(\d+\))?", re.DOTALL)


def get_extension(name: str) -> str:
    """Return a name's extension in lower case, without the dot."""
    return os.path.splitext(name)[1][1:].lower()


def is_raw(name: str) -> bool:
    """Tell whether a name is that of a camera RAW."""
    return get_extension(name) in RAW_EXTENSIONS


class Siblings:
    """The names in one folder, grouped so that a file's companions can be looked up.

    >>> siblings = Siblings(["a.dng", "a.jpg", "a.jpg.xmp", "a.xmp"])
    >>> siblings.list_twins("a.jpg"), siblings.list_sidecars("a.jpg")
    (['a.dng'], ['a.jpg.xmp'])
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._json_files: set[str] = set()
        for name in sorted(names):
            self._by_stem[_get_stem(name)].append(name)
            if name.endswith(".json"):
                self._json_files.add(name)

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        """List a folder. One that cannot be read counts as empty."""
        try:
            return cls(os.listdir(folder))
        except OSError:
            return cls([])

    def list_namesakes(self, name: str) -> list[str]:
        """Return the other images whose names differ only in their extension."""
        same_stem = self._by_stem.get(_get_stem(name), ())
        return [
            other for other in same_stem if other != name and get_extension(other) in EXTENSIONS
        ]

    def list_twins(self, name: str) -> list[str]:
        """Return a RAW's developed files, or a developed file's RAWs, by their names alone."""
        extension = get_extension(name)
        if extension not in RAW_EXTENSIONS and extension not in DEVELOPED_EXTENSIONS:
            return []
        wanted = DEVELOPED_EXTENSIONS if extension in RAW_EXTENSIONS else RAW_EXTENSIONS
        return [other for other in self.list_namesakes(name) if get_extension(other) in wanted]

    def list_stills(self, name: str) -> list[str]:
        """Return the photos whose Live Photo a clip may be, by their names alone."""
        if get_extension(name) not in LIVE_EXTENSIONS:
            return []
        namesakes = self.list_namesakes(name)
        return [other for other in namesakes if get_extension(other) in DEVELOPED_EXTENSIONS]

    def list_clips(self, name: str) -> list[str]:
        """Return the clips that may be a photo's moving half, by their names alone."""
        same_stem = self._by_stem.get(_get_stem(name), ())
        return [other for other in same_stem if name in self.list_stills(other)]

    def list_sidecars(self, name: str) -> list[str]:
        """Return photo.jpg.xmp, and photo.xmp unless that is a namesake's, as a RAW's would be."""
        sidecars = self.list_xmp_files(name)
        if is_raw(name) or not self.list_namesakes(name):
            sidecars += self.list_xmp_files(_get_stem(name))
        return sidecars

    def list_xmp_files(self, stem: str) -> list[str]:
        """Return the files that are named `stem` and ".xmp", in upper or lower case."""
        return [name for name in self._by_stem.get(stem, ()) if get_extension(name) == "xmp"]

    def list_takeout_files(self, name: str) -> list[str]:
        """Return the JSON files that Google Takeout may have written for a photo, the best first.

        >>> Siblings(["a.jpg.json", "a.jpg.suppl(1).json"]).list_takeout_files("a(1).jpg")
        ['a.jpg.suppl(1).json']
        """
        if not self._json_files or get_extension(name) not in EXTENSIONS | CLIP_EXTENSIONS:
            return []
        stem, extension = os.path.splitext(name)
        parts = TAKEOUT_STEM.fullmatch(stem)
        assert parts  # it matches any text
        candidates = []
        for title, number in ((stem, ""), (parts["stem"], parts["number"] or "")):
            whole = title + extension + TAKEOUT_ENDING
            shortest = min(len(title + extension), TAKEOUT_STEM_LENGTH)
            lengths = range(len(whole), shortest - 1, -1)
            candidates += [f"{whole[:length]}{number}.json" for length in lengths]
        return [other for other in dict.fromkeys(candidates) if other in self._json_files]


def _get_stem(name: str) -> str:
    return os.path.splitext(name)[0]
