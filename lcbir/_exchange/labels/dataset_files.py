"""A data set's files, and which photo a name in a label file means."""

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.files import read_limited
from lcbir._core.paths import is_allowed
from lcbir._core.private_folders import is_clutter
from lcbir._core.siblings import get_extension
from lcbir._ingest.skip_reasons import IMAGE_EXTENSIONS
from mil.datasets import decode_text

# Pascal VOC's folders of masks, which are images but not photos.
MASK_FOLDERS = frozenset({"segmentationclass", "segmentationobject"})
# A folder of such a name stands beside the photos' folders, so the data set's root is its parent.
LABEL_FOLDERS = frozenset({"annotations", "labels"})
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

    If there are `allowed` folders, it has no file outside them.

    Attributes
    ----------
    source : Path
        The path that the user gave.
    label_file : Path or None
        The same path, if it is a file.
    root : Path
        The folder that holds the whole data set.
    """

    def __init__(self, path: Path, allowed: Sequence[Path] | None = None) -> None:
        if not path.exists():
            raise LcbirError(f"There is no file or folder {path}: check the path.")
        self.source = path
        self.label_file = None if path.is_dir() else path
        self.root = path.parent if self.label_file else path
        for folder in (self.root, self.root.parent):
            if folder.name.casefold() in LABEL_FOLDERS:
                self.root = folder.parent
                break
        self._allowed = allowed
        self._json: dict[Path, Any] = {}

    @cached_property
    def files(self) -> list[Path]:
        """All files under the root, sorted."""
        return sorted(file for file in _walk(self.root) if is_allowed(file, self._allowed))

    @cached_property
    def photos(self) -> list[Path]:
        """Those of the files that are images."""
        return [file for file in self.files if get_extension(file.name) in IMAGE_EXTENSIONS]

    def list_files_in_source(self) -> list[Path]:
        """Return the files under the folder that the user named, or all if they named a file."""
        folder = self.root if self.label_file else self.source
        return [file for file in self.files if file.is_relative_to(folder)]

    def load_json(self, path: Path) -> Any:
        """Return a JSON file's content, or None if it is broken and seems to hold no labels."""
        if path not in self._json:
            text = read_text(path)
            try:
                self._json[path] = json.loads(text)
            except (ValueError, RecursionError) as error:
                if path == self.label_file or ('"images"' in text and '"file' in text):
                    cause = (
                        "it is nested too deeply" if isinstance(error, RecursionError) else error
                    )
                    raise LcbirError(
                        f"{path.name} is not COCO JSON, nor MegaDetector's ({cause}): export "
                        "it again."
                    ) from None
                self._json[path] = None
        return self._json[path]

    def find_photo_beside(self, name: str, label_file: Path) -> Path | None:
        """Return the file that a path from a label file's folder leads to. No folder is listed."""
        path = Path(os.path.normpath(label_file.parent / name.replace("\\", "/")))
        is_inside = path.is_relative_to(self.root) and os.path.isfile(path)
        return path if is_inside and is_allowed(path, self._allowed) else None

    def find_label_files(self, *extensions: str) -> list[Path]:
        """Return the files with these extensions. If the user named a file, only it can be one."""
        files = [self.label_file] if self.label_file else self.list_files_in_source()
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

    @cached_property
    def _photo_folders(self) -> set[str]:
        return {normalize_name(str(photo.parent)) for photo in self.photos}

    @cached_property
    def _photos_by_stem(self) -> dict[str, list[Path]]:
        by_stem = defaultdict(list)
        for photo in self.photos:
            by_stem[normalize_name(photo.stem)].append(photo)
        return by_stem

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
