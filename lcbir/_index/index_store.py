"""A directory's shelves. Each is rebuilt beside the one in use, which it replaces when whole."""

import re
import shutil
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lcbir._core.progress import Progress, hold_lock, no_progress
from lcbir._index.builder import STAGE, IndexBuilder, IndexKind
from lcbir._index.index import Index
from lcbir._index.index_files import IndexFiles
from lcbir._storage.store import LOCKS, Store

EARLIER_CACHES = re.compile(r"(content|appearance)-(1\.json|1\.part|[0-9a-f]{32})")


@dataclass(frozen=True)
class Opened:
    """An index of the database's `generation`. One that is `outgrown` awaits a rebuild."""

    index: Index
    generation: str
    outgrown: bool


class IndexStore:
    """`cache.lock` guards the shelves in use, and `rebuild.lock`, taken first, the next ones."""

    def __init__(self, store: Store, root: Path) -> None:
        self._store, self._root, self._folder = store, root, root / "cache"

    def has(self, kind: IndexKind) -> bool:
        return (self._folder / kind.shelf).exists()

    def open(self, kind: IndexKind, progress: Progress) -> Opened | None:
        """Bring a shelf up to date, unless it is worth waiting for a rebuild."""
        with hold_lock(self._root / "cache.lock", STAGE, progress):
            update = self._update(kind, kind.shelf, progress)
            return _opened(update) if update.serves() else None

    def rebuild(self, kind: IndexKind, progress: Progress) -> Opened:
        """Fit a new space, unless someone just has. A rebuild that was stopped carries on."""
        with hold_lock(self._root / "rebuild.lock", STAGE, progress):
            self._delete(EARLIER_CACHES.fullmatch)
            with hold_lock(self._root / "cache.lock", STAGE, progress):
                if not (update := self._update(kind, kind.shelf, progress)).outgrown:
                    return _opened(update)
            self._update(kind, kind.next_shelf, progress).renew()
            with hold_lock(self._root / "cache.lock", STAGE, progress):
                IndexFiles(self._folder / kind.next_shelf).move_to(self._folder / kind.shelf)
                return _opened(self._update(kind, kind.shelf, progress))

    def keep(self, kinds: set[IndexKind]) -> None:
        """Delete the other kinds' shelves."""
        with hold_lock(self._root / "cache.lock", STAGE, no_progress):
            self.delete({name for kind in kinds for name in (kind.shelf, kind.next_shelf)})

    def delete(self, kept: Container[str] = ()) -> None:
        """Delete format 1's caches and the shelves not `kept`, and nothing else."""
        self._delete(EARLIER_CACHES.fullmatch)
        self._delete(lambda name: name.endswith(".shelf") and name not in kept)

    def leave(self) -> None:
        """Delete all that a rebuild has written where its collection used to be."""
        self.delete()
        with suppress(OSError):
            for name in LOCKS:
                (self._root / name).unlink(missing_ok=True)
            self._root.rmdir()

    def _update(self, kind: IndexKind, name: str, progress: Progress) -> IndexBuilder:
        return IndexBuilder(self._store, kind, IndexFiles(self._folder / name), progress)

    def _delete(self, doomed: Callable[[str], object]) -> None:
        for path in self._folder.glob("*"):
            if doomed(path.name):
                shutil.rmtree(path, ignore_errors=True)
                with suppress(OSError):
                    path.unlink()
        with suppress(OSError):
            self._folder.rmdir()


def _opened(update: IndexBuilder) -> Opened:
    return Opened(update.index(), update.generation, update.outgrown)
