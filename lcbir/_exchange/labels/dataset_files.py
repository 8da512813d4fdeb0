"""A data set's files, and which photo a name in a label file means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lcbir._core.files import read_limited
from lcbir._core.private_folders import is_clutter
from lcbir._core.siblings import get_extension
from lcbir._ingest.skip_reasons import IMAGE_EXTENSIONS
from mil.datasets import decode_text

# Pascal VOC's folders of masks, which are images but not photos.
MASK_FOLDERS = frozenset({"segmentationclass", "segmentationobject"})
# The largest file of labels. That of all of COCO's training photos fits.
MAX_LABEL_BYTES = 2**29


class PathSimilarity(NamedTuple):
    """How well a photo's path fits a name in a label file. Earlier fields weigh more."""

    has_same_extension: bool
    n_folders_shared_with_name: int
    n_folders_shared_with_label_file: int
    n_folders_named_by_label_file: int
    has_same_depth: bool


class DatasetFiles:
    """The files of the data set whose root folder, or label file, is `path`.

    Attributes
    ----------
    source : Path
        The path that the user gave.
    label_file : Path or None
        The same path, if it is a file.
    root : Path
        The folder that holds the whole data set.
    files, photos : list of Path
        All files under the root, sorted, and those of them that are images.
    """

    def __init__(self, path: Path) -> None:
        self.source = path
        self.label_file = None if path.is_dir() else path
        self.root = path.parent if self.label_file else path
        if self.root.name.casefold() == "annotations":  # which stands beside the photos' folders
            self.root = self.root.parent
        self.files = sorted(_walk(self.root))
        self.photos = [file for file in self.files if get_extension(file.name) in IMAGE_EXTENSIONS]
        self._photo_folders = {normalize_name(str(photo.parent)) for photo in self.photos}
        self._photos_by_stem: dict[str, list[Path]] = defaultdict(list)
        for photo in self.photos:
            self._photos_by_stem[normalize_name(photo.stem)].append(photo)

    def find_label_files(self, *extensions: str) -> list[Path]:
        """Return the files with these extensions. If the user named a file, only it can be one."""
        files = [self.label_file] if self.label_file else self.files
        return [file for file in files if get_extension(file.name) in extensions]

    def find_photo(self, name: str, label_file: Path, any_extension: bool = False) -> Path | None:
        """Return the photo whose path ends most like `name`, which may be another machine's path.

        Among equals, a photo beside `label_file` wins, and then one in a folder that the label file
        is named after. If that leaves several, none is returned.
        """
        name_parts = normalize_name(name).split("/")
        stem = os.path.splitext(name_parts[-1])[0]
        similarities = {
            photo: self._compare(photo, name_parts, label_file)
            for photo in self._photos_by_stem.get(stem, ())
        }
        highest = max(similarities.values(), default=None)
        best = [photo for photo, similarity in similarities.items() if similarity == highest]
        if len(best) != 1:
            return None
        photo = best[0]
        if not (any_extension or similarities[photo].has_same_extension):
            return None
        # A name that leads into one of the set's folders of photos means a photo there, or none.
        folders = self._resolve_folders(name, label_file)
        return photo if not folders or normalize_name(str(photo.parent)) in folders else None

    def _compare(self, photo: Path, name_parts: Sequence[str], label_file: Path) -> PathSimilarity:
        """Compare a photo's path with a name of the same stem, which `label_file` gives."""
        *name_folders, file_name = name_parts
        *photo_folders, photo_name = normalize_name(str(photo)).split("/")
        relative_parts = photo.relative_to(self.root).parts
        label_words = {
            *re.split(r"[\W_]+", normalize_name(label_file.stem)),
            normalize_name(label_file.parent.name),
        }
        return PathSimilarity(
            photo_name == file_name,
            _count_common_prefix(photo_folders[::-1], name_folders[::-1]),
            _count_common_prefix(photo.parts, label_file.parts),
            len(label_words & set(map(normalize_name, relative_parts[:-1]))),
            len(relative_parts) == len(name_parts),
        )

    def _resolve_folders(self, name: str, label_file: Path) -> set[str]:
        """Return the photo folders that `name` leads into, from the label file or the root."""
        folder = os.path.dirname(normalize_name(name))
        folders = {
            normalize_name(os.path.normpath(start / folder))
            for start in (label_file.parent, self.root)
        }
        return (folders - {normalize_name(str(self.root))}) & self._photo_folders


def read_text(path: Path) -> str:
    """Return a file's text in any usual encoding, or "" if it is not text."""
    return decode_text(read_limited(path, MAX_LABEL_BYTES, "keep the labels of fewer photos"))


def normalize_name(name: str) -> str:
    """Return a path or a label in one spelling: lower case, NFKC, and with forward slashes."""
    return unicodedata.normalize("NFKC", name.strip()).replace("\\", "/").casefold()


def _count_common_prefix(first: Sequence[str], second: Sequence[str]) -> int:
    """Return how many parts are the same before one differs."""
    count = 0
    for first_part, second_part in zip(first, second, strict=False):
        if first_part != second_part:
            break
        count += 1
    return count


def _walk(root: Path) -> Iterator[Path]:
    """Yield the files under `root`, following links but not into a folder already visited."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        visited.add(os.path.realpath(folder))
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not is_clutter(name)
            and name.casefold() not in MASK_FOLDERS
            and os.path.realpath(os.path.join(folder, name)) not in visited
        ]
        paths = (Path(folder, name) for name in names if not is_clutter(name))
        yield from filter(os.path.isfile, paths)
