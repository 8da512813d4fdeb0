"""A data set's files, and which photo a label file means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from lcbir._core.siblings import file_extension
from lcbir._ingest.file_types import IMAGE
from lcbir._ingest.source_files import is_clutter
from mil.datasets import as_text

MASKS = {"segmentationclass", "segmentationobject"}


class Tree:
    """`named` is the label file that was asked for, if it was not the root."""

    def __init__(self, path: Path) -> None:
        self.source, self.named = path, None if path.is_dir() else path
        self.root = path.parent if self.named else path
        if self.root.name.casefold() == "annotations":  # which stands beside the photos' folders
            self.root = self.root.parent
        self.files = sorted(_walk(self.root))
        self.photos = [file for file in self.files if file_extension(file.name) in IMAGE]
        self._folders = {spelling(str(photo.parent)) for photo in self.photos}
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for photo in self.photos:
            self._by_stem[spelling(photo.stem)].append(photo)

    def of_kind(self, *kinds: str) -> list[Path]:
        return [
            f
            for f in ([self.named] if self.named else self.files)
            if file_extension(f.name) in kinds
        ]

    def find(self, name: str, near: Path, any_kind: bool = False) -> Path | None:
        """Return the photo whose path ends most like `name`, which may be another machine's.

        Among equals, one beside the label file `near` wins, or one in a folder that it is named
        after. If that leaves several, none is meant.
        """
        wanted = spelling(name).split("/")[::-1]
        stem, words = os.path.splitext(wanted[0])[0], re.split(r"[\W_]+", spelling(near.stem))

        def likeness(photo: Path) -> tuple[int, ...]:
            own = spelling(str(photo)).split("/")[::-1]
            inside = photo.relative_to(self.root).parts
            return (
                own[0] == wanted[0],
                _shared(own[1:], wanted[1:]),
                _shared(photo.parts, near.parts),
                len({*words, spelling(near.parent.name)} & set(map(spelling, inside[:-1]))),
                len(inside) == len(wanted),
            )

        rated = {photo: likeness(photo) for photo in self._by_stem.get(stem, ())}
        best = [photo for photo, rating in rated.items() if rating == max(rated.values())]
        if len(best) != 1 or not (any_kind or rated[best[0]][0]):
            return None
        # A name that leads into one of the set's folders of photos means a photo there, or none.
        folder = os.path.dirname(spelling(name))
        meant = {spelling(os.path.normpath(one / folder)) for one in (near.parent, self.root)}
        meant = (meant - {spelling(str(self.root))}) & self._folders
        return best[0] if not meant or spelling(str(best[0].parent)) in meant else None


def text_of(path: Path) -> str:
    return as_text(path.read_bytes())


def spelling(name: str) -> str:
    return unicodedata.normalize("NFKC", name.strip()).replace("\\", "/").casefold()


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """Return how many parts are the same before one differs."""
    return [*(a == b for a, b in zip(first, second, strict=False)), False].index(False)


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    for folder, inner, names in os.walk(root, followlinks=True):
        seen.add(os.path.realpath(folder))
        inner[:] = [
            name
            for name in sorted(inner)
            if not is_clutter(name) and name.casefold() not in MASKS
            if os.path.realpath(os.path.join(folder, name)) not in seen
        ]
        paths = (Path(folder, name) for name in names if not is_clutter(name))
        yield from filter(os.path.isfile, paths)
