"""Keeping a RAW and its JPEG one photo."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content
from lcbir._core.siblings import file_extension
from lcbir._ingest.rescan import Rescan
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.store import Store
from segmentation.media import RAW_EXTENSIONS


class Pairs:
    """Of the two, one that the collection knows stands for both, and else the JPEG does."""

    def __init__(self, store: Store, rescan: Rescan) -> None:
        self._store, self._rescan = store, rescan
        self._met: list[tuple[Path, Path]] = []
        self._known: dict[Path | None, bool] = {}

    def meet(self, found: SourceFile) -> None:
        if _is_raw(found.label) and found.path and found.twin and found.twin.path:
            self._met.append((found.path, found.twin.path))

    def by_turn(self, changed: Sequence[SourceFile]) -> tuple[list[SourceFile], list[SourceFile]]:
        """Split files from those that go in only if their twin cannot."""
        coming = {found.label for found in changed}
        first: list[SourceFile] = []
        second: list[SourceFile] = []
        for found in changed:
            (second if self._waits(found, coming) else first).append(found)
        return first, second

    def unite(self) -> None:
        """Where each went in while the other was away, drop one that has no mark."""
        files, marked = self._store.files, set(self._store.images.marked())
        for pair in self._met:
            numbers = [files.number_at(path) for path in pair]
            if all(numbers) and numbers[0] != numbers[1]:
                files.unlink([p for p, n in zip(pair, numbers, strict=True) if n not in marked][:1])

    def _waits(self, found: SourceFile, coming: set[str]) -> bool:
        if not (twin := found.twin) or self._rescan.gave_photo(found):
            return False
        if self._rescan.gave_photo(twin) or (self._rescan.was_removed(twin) and not found.named):
            return True
        if twin.label not in coming:
            return False
        return not self._is_known(found) if _is_raw(found.label) else self._is_known(twin)

    def _is_known(self, raw: SourceFile) -> bool:
        """Tell whether it is, or was, in the collection under another path."""
        if raw.path not in self._known:
            self._known[raw.path], images = False, self._store.images
            if raw.path and self._may_know_raws:
                with suppress(LcbirError):
                    found = hash_content(raw.path)
                    self._known[raw.path] = images.is_excluded(found) or any(
                        not photo.external
                        for photo in images.photos(filter(None, [images.number_of(found)]))
                    )
        return self._known[raw.path]

    @cached_property
    def _may_know_raws(self) -> bool:
        """Most collections are spared reading every RAW."""
        labels = (label for label, _ in self._store.files.labels())
        return self._store.images.any_excluded() or any(map(_is_raw, labels))


def _is_raw(label: str) -> bool:
    return file_extension(label) in RAW_EXTENSIONS
