"""What a collection knows of the files that an indexing run meets, and of those it does not."""

import os
from collections.abc import Sequence
from pathlib import Path

from lcbir._core.files import pixel_limit
from lcbir._core.types import Location
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.ignored_files import SkipReason
from lcbir._storage.store import Store

# Raise this when lcbir reads files that it did not, so that rescans try them again.
READER = 1
# A migration ends the stamps of the files that must be read again with this.
OUTDATED = " outdated"


class Rescan:
    def __init__(self, store: Store) -> None:
        self._store, self._terms = store, f"{READER} {pixel_limit()}"
        self._indexed, self._passed = store.files.all(), store.ignored_files.all()
        self._unmet = {*self._indexed, *self._passed}
        self._new: dict[str, tuple[str, SkipReason]] = {}
        self._images: set[int] = set()
        self._outdated: list[str] = []

    def is_indexed(self, found: SourceFile) -> bool:
        """Meet a file, and tell whether it is unchanged since it gave a photo."""
        self._unmet.discard(path := str(found.path))
        number, stamp = self._indexed.get(path, (0, None))
        self.met(number)
        return stamp == found.stamp

    def met(self, image: int) -> None:
        self._images.add(image)

    def verdict(self, found: SourceFile) -> SkipReason | None:
        """Return why a file gave no photo, if that still holds. One that is named is tried anew."""
        stamp, verdict = self._passed.get(str(found.path), (None, None))
        if verdict is None:
            return None
        back = verdict.kind == "removed" and not self._store.images.is_excluded(verdict.detail)
        if stamp == self._stamp(found) and not (found.named or back):
            return verdict
        self._outdated.append(str(found.path))
        return None

    def remember(self, found: SourceFile, verdict: SkipReason) -> None:
        """Keep why a file gave no photo. Whatever photo it held before is no longer there."""
        if found.path and not found.named:
            self._new[str(found.path)] = self._stamp(found), verdict
        _, stamp = self._indexed.get(str(found.path), (0, None))
        if found.path and stamp and not Location(found.path, "", stamp).unchanged():
            self._store.files.unlink([found.path], "replaced")

    def had_sidecar(self, found: SourceFile) -> bool:
        return " " in self._stored_stamp(found).removesuffix(OUTDATED)

    def is_outdated(self, found: SourceFile) -> bool:
        """Tell whether an earlier lcbir may have misread the file."""
        return self._stored_stamp(found).endswith(OUTDATED)

    def gave_photo(self, found: SourceFile) -> bool:
        return str(found.path) in self._indexed

    def was_removed(self, found: SourceFile) -> bool:
        return self._passed.get(str(found.path), ("", SkipReason("")))[1].kind == "removed"

    def finish(self, roots: Sequence[Path]) -> int:
        """Forget the old paths of moved files, and count the images that are nowhere now."""
        store, inside = self._store, tuple(os.path.join(root, "") for root in roots)
        unmet = {path for path in self._unmet if path.startswith(inside)}
        store.ignored_files.change(self._new, [*self._outdated, *(unmet & self._passed.keys())])
        gone = {
            Path(path): number
            for path in self._unmet & self._indexed.keys()
            if ((number := self._indexed[path][0]) in self._images or path in unmet)
            and not os.path.exists(path)
        }
        elsewhere = set(gone.values()) - self._images
        lost = {photo.number for photo in store.images.photos(elsewhere) if photo.missing}
        store.files.unlink((path for path, n in gone.items() if n not in lost), "replaced")
        return len(lost)

    def _stored_stamp(self, found: SourceFile) -> str:
        return self._indexed.get(str(found.path), (0, ""))[1]

    def _stamp(self, found: SourceFile) -> str:
        return f"{found.stamp} {self._terms}"
