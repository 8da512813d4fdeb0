"""Comparing the files that a scan finds with those that the collection knows."""

import os
from collections.abc import Sequence
from pathlib import Path

from lcbir._core.files import read_pixel_limit
from lcbir._core.types import Location
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.ignored_files import IgnoredFile, SkipKind, SkipReason
from lcbir._storage.store import Store

# Raise this when lcbir reads files that it did not, so that rescans try them again.
READER_VERSION = 3


class Rescan:
    """What the collection knew of each file when a run began, and what the run has found since.

    Paths are held as text here, because there may be a million of them.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        # A file that gave no photo may give one to another reader, or under another limit.
        self._reader_signature = f"{READER_VERSION} {read_pixel_limit()}"
        self._indexed = store.files.read_all()
        self._ignored = store.ignored_files.read_all()
        self._unfinished = set(store.clips.list_unfinished_frames())
        self._unvisited_paths = {*self._indexed, *self._ignored}
        self._visited_images: set[int] = set()
        self._newly_ignored: dict[str, IgnoredFile] = {}
        self._no_longer_ignored: list[str] = []

    def visit(self, file: SourceFile) -> None:
        """Note that the scan has found a file."""
        self._unvisited_paths.discard(str(file.path))
        if indexed := self._indexed.get(str(file.path)):
            self.visit_image(indexed.image)

    def visit_image(self, number: int) -> None:
        """Note that the scan has found a file of this image."""
        self._visited_images.add(number)

    def was_indexed(self, file: SourceFile) -> bool:
        """Tell whether a file's path held a photo, whatever it holds now."""
        return str(file.path) in self._indexed

    def is_indexed_and_unchanged(self, file: SourceFile) -> bool:
        """Tell whether a file and its sidecar are unchanged since all of it was indexed."""
        indexed = self._indexed.get(str(file.path))
        if indexed is None or indexed.image in self._unfinished:
            return False
        return indexed.signature == file.signature

    def had_sidecar(self, file: SourceFile) -> bool:
        """Tell whether a file had a sidecar when it was indexed. See `Location.signature`."""
        indexed = self._indexed.get(str(file.path))
        return indexed is not None and any(indexed.signature.split(" ")[1:2])

    def was_removed(self, file: SourceFile) -> bool:
        """Tell whether an earlier scan left a file out because its photo had been removed."""
        ignored = self._ignored.get(str(file.path))
        return ignored is not None and ignored.reason.kind is SkipKind.REMOVED

    def recall_skip_reason(self, file: SourceFile) -> SkipReason | None:
        """Return why a file gave no photo, if that still holds, or else forget the reason.

        A file that the user named is always tried again.
        """
        ignored = self._ignored.get(str(file.path))
        if ignored is None:
            return None
        signature, reason = ignored
        is_readmitted = self.was_removed(file) and not self._store.images.is_excluded(reason.detail)
        if signature == self._make_signature(file) and not (file.is_named or is_readmitted):
            return reason
        self._no_longer_ignored.append(str(file.path))
        return None

    def remember_skip_reason(self, file: SourceFile, reason: SkipReason) -> None:
        """Keep why a file gave no photo. If it has changed, the photo that it held is gone."""
        if not file.path:
            return
        if not file.is_named:
            self._newly_ignored[str(file.path)] = IgnoredFile(self._make_signature(file), reason)
        indexed = self._indexed.get(str(file.path))
        if indexed and indexed.signature:
            location = Location(file.path, file.label, indexed.signature)
            if not location.is_unchanged():
                self._store.files.unlink([file.path], "replaced")

    def finish(self, roots: Sequence[Path]) -> int:
        """Save what the scan of these roots has found, and return how many images are missing."""
        prefixes = tuple(os.path.join(root, "") for root in roots)
        not_found = {path for path in self._unvisited_paths if path.startswith(prefixes)}
        self._store.ignored_files.update(
            forget=[*self._no_longer_ignored, *(not_found & self._ignored.keys())],
            add=self._newly_ignored,
        )
        return self._forget_moved_files(not_found)

    def drop_passed_over(self, folders: Sequence[Path]) -> int:
        """Forget the unmarked photos that a scan took from folders now passed over; count them."""
        # No scan ever entered these, so the user asked for whatever photos are from there.
        scanned = (folder for folder in folders if not folder.name.startswith("."))
        prefixes = tuple(os.path.join(folder, "") for folder in scanned)
        # The user may have asked for such a folder, or for one within it.
        added = (os.path.join(source, "") for source in self._store.sources.read_all())
        wanted = tuple(source for source in added if source.startswith(prefixes))
        timeline = self._store.clips.read_timeline()
        marks = timeline.group(self._store.images.list_marked())
        marked = {number for first, *_ in marks for number in timeline.list_frames(first)}
        return self._store.files.unlink(
            Path(path)
            for path in self._unvisited_paths & self._indexed.keys()
            if path.startswith(prefixes)
            and not path.startswith(wanted)
            and self._indexed[path].image not in marked
        )

    def _forget_moved_files(self, not_found: set[str]) -> int:
        """Forget the vanished paths of images that have another file, and count those with none.

        An image with no file keeps its paths, as its drive may only be unplugged.
        """
        vanished = {}
        for path in self._unvisited_paths & self._indexed.keys():
            number = self._indexed[path].image
            # Outside the scanned folders, only the paths of images found here are worth a look.
            if (path in not_found or number in self._visited_images) and not os.path.exists(path):
                vanished[Path(path)] = number
        unvisited = self._store.images.read_photos(set(vanished.values()) - self._visited_images)
        missing = {photo.number for photo in unvisited if photo.missing}
        moved = [path for path, number in vanished.items() if number not in missing]
        self._store.files.unlink(moved, "replaced")
        return len(missing)

    def _make_signature(self, file: SourceFile) -> str:
        """Return what changes when a file that gave no photo should be tried again."""
        partner = file.twin or file.still
        return f"{file.signature} {self._reader_signature} {partner.signature if partner else ''}"
