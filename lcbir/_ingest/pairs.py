"""Keeping a RAW and its JPEG one photo. Each file of such a pair is the other's *twin*."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content
from lcbir._core.siblings import get_extension
from lcbir._ingest.rescan import Rescan
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.store import Store
from segmentation.media import RAW_EXTENSIONS


class RawPairs:
    """The choice, during one run, of the file that stands for each pair.

    A file that the collection already knows stands for both, as it may have marks. Otherwise the
    JPEG does.
    """

    def __init__(self, store: Store, rescan: Rescan) -> None:
        self._store = store
        self._rescan = rescan
        self._visited_pairs: list[tuple[Path, Path]] = []
        self._is_known_by_path: dict[Path, bool] = {}

    def visit(self, file: SourceFile) -> None:
        """Note a file that the scan has found, in case it is the RAW of a pair."""
        if _is_raw(file.label) and file.path and file.twin and file.twin.path:
            self._visited_pairs.append((file.path, file.twin.path))

    def split(self, changed: Sequence[SourceFile]) -> tuple[list[SourceFile], list[SourceFile]]:
        """Return the files to index, and those in reserve, which go in only if their twin fails."""
        changed_labels = {file.label for file in changed}
        preferred: list[SourceFile] = []
        reserves: list[SourceFile] = []
        for file in changed:
            if self._yields_to_twin(file, changed_labels):
                reserves.append(file)
            else:
                preferred.append(file)
        return preferred, reserves

    def merge_separate_halves(self) -> None:
        """Where each file of a pair went in while the other was away, drop one that has no mark."""
        files = self._store.files
        marked = set(self._store.images.list_marked())
        for pair in self._visited_pairs:
            numbers = [files.find_number(path) for path in pair]
            if all(numbers) and numbers[0] != numbers[1]:
                unmarked = [
                    path for path, number in zip(pair, numbers, strict=True) if number not in marked
                ]
                files.unlink(unmarked[:1])

    def _yields_to_twin(self, file: SourceFile, changed_labels: set[str]) -> bool:
        twin = file.twin
        if not twin or self._rescan.was_indexed(file):
            return False
        if self._rescan.was_indexed(twin):
            return True
        if self._rescan.was_removed(twin) and not file.is_named:
            return True
        if twin.label not in changed_labels:
            return False
        if _is_raw(file.label):
            return not self._is_known(file)
        return self._is_known(twin)

    def _is_known(self, raw: SourceFile) -> bool:
        """Tell whether a RAW is, or was, in the collection under another path."""
        if not raw.path or not self._may_know_raws:
            return False
        if raw.path not in self._is_known_by_path:
            self._is_known_by_path[raw.path] = self._is_content_known(raw.path)
        return self._is_known_by_path[raw.path]

    def _is_content_known(self, path: Path) -> bool:
        images = self._store.images
        try:
            image_id = hash_content(path)
        except LcbirError:
            return False
        if images.is_excluded(image_id):
            return True
        number = images.find_number(image_id)
        photos = images.read_photos([number]) if number else []
        return any(not photo.external for photo in photos)

    @cached_property
    def _may_know_raws(self) -> bool:
        """Whether any RAW can be known. Most collections are spared reading every one to see."""
        labels = (label for label, _ in self._store.files.list_labels())
        return self._store.images.has_exclusions() or any(map(_is_raw, labels))


def _is_raw(label: str) -> bool:
    return get_extension(label) in RAW_EXTENSIONS
