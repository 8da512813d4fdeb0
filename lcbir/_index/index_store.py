"""The indexes in a directory's `cache` folder: opening, updating, rebuilding and deleting them."""

import shutil
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from filelock import FileLock, Timeout

from lcbir._core.errors import StaleError
from lcbir._core.progress import Progress, hold_lock, no_progress
from lcbir._index import builder
from lcbir._index.builder import StoredIndex
from lcbir._index.faiss_setup import FaissIndex
from lcbir._index.index import Index, RegionReader
from lcbir._index.index_files import IndexFiles
from lcbir._index.manifest import Manifest
from lcbir._index.snapshot import DatabaseSnapshot, IndexKind
from lcbir._storage.migrations.old_caches import delete_old_caches
from lcbir._storage.store import CACHE_LOCK, LOCKS, REBUILD_LOCK, Store

# An index is in a folder such as `content.index`. It is rebuilt in `content.next-index`.
CURRENT_SUFFIX = ".index"
NEXT_SUFFIX = ".next-index"


@dataclass(frozen=True)
class OpenedIndex:
    """An index that holds every image of one `generation` of the database.

    It `is_outgrown` if its projection was fitted on an earlier sample. It can still be searched.
    """

    index: Index
    generation: str
    is_outgrown: bool


class IndexStore:
    """The indexes of a collection, stored under `root`. Threads and processes may share them."""

    def __init__(self, store: Store, root: Path) -> None:
        self._store = store
        self._root = root
        self._cache_folder = root / "cache"
        # The IVF-PQ parts that some index is using, by file name. They are not read a second time.
        self._loaded_parts: WeakValueDictionary[str, FaissIndex] = WeakValueDictionary()

    def has(self, kind: IndexKind) -> bool:
        """Tell whether an index of this kind was ever built. It may be out of date or damaged."""
        return self._locate(kind, CURRENT_SUFFIX).exists()

    def open(self, kind: IndexKind) -> OpenedIndex | None:
        """Return the stored index, or None if it is missing, damaged or in need of an update.

        This only reads, so it works on a read-only disk. It needs no lock, since files never
        change: at worst another process deletes one first, and the answer is None.
        """
        snapshot = DatabaseSnapshot(self._store, kind)
        files = IndexFiles(self._locate(kind, CURRENT_SUFFIX))
        manifest = _read_manifest(files, kind)
        if manifest is None or manifest.state != snapshot.state:
            return None
        try:
            # Touched files are left to `update`, which can record that it has verified them.
            stored = None if files.has_touched_files(manifest) else self._load(files, manifest)
        except OSError:
            return None
        if stored is None or stored.needs_ivf_pq_update:
            return None
        return self._make_index(stored, snapshot)

    def update(self, kind: IndexKind, progress: Progress) -> OpenedIndex | None:
        """Take the changed images into the stored index, with the projection that it has.

        Return None if the index is missing or damaged, or if so little of it is still of use that
        it is better to wait for a rebuild. An update that was stopped carries on.
        """
        files = IndexFiles(self._locate(kind, CURRENT_SUFFIX))
        with self._lock(CACHE_LOCK, progress):
            snapshot = DatabaseSnapshot(self._store, kind)
            stored = self._load(files, _read_manifest(files, kind))
            if stored is None or not builder.is_worth_updating(stored, snapshot):
                return None
            return self._finish(stored, snapshot, progress)

    def rebuild(self, kind: IndexKind, progress: Progress) -> OpenedIndex:
        """Fit a new projection, and index every image with it.

        The new index is built beside the current one, which others can use until it is replaced. A
        rebuild that was stopped carries on. If the current projection is the one that would be
        fitted, as when another process has just rebuilt it, the index is only updated.
        """
        files = IndexFiles(self._locate(kind, CURRENT_SUFFIX))
        next_files = IndexFiles(self._locate(kind, NEXT_SUFFIX))
        with self._lock(REBUILD_LOCK, progress):
            delete_old_caches(self._cache_folder)
            with self._lock(CACHE_LOCK, progress):
                snapshot = DatabaseSnapshot(self._store, kind)
                if stored := self._load_unless_outgrown(files, snapshot):
                    return self._finish(stored, snapshot, progress)

            manifest = self._build_next(next_files, kind, progress)

            with self._lock(CACHE_LOCK, progress):
                files.take_over(next_files, manifest)
                stored = self._load(files, manifest)
                if stored is None:
                    raise StaleError("The search index was damaged while in use: rank again.")
                # The collection may have changed during the rebuild.
                return self._finish(stored, DatabaseSnapshot(self._store, kind), progress)

    def delete_others(self, kinds: Collection[IndexKind]) -> None:
        """Delete the indexes of all other kinds, but no rebuild that someone may be working on."""
        with suppress(Timeout), FileLock(self._root / REBUILD_LOCK, timeout=0):
            self._delete_folders(NEXT_SUFFIX, keep=kinds)
        with self._lock(CACHE_LOCK, no_progress):
            self._delete_folders(CURRENT_SUFFIX, keep=kinds)

    def delete_all(self) -> None:
        """Delete every index and any earlier release's caches, but no file of the user's."""
        delete_old_caches(self._cache_folder)
        self._delete_folders(NEXT_SUFFIX)
        self._delete_folders(CURRENT_SUFFIX)
        with suppress(OSError):  # it stays if it is not empty
            self._cache_folder.rmdir()

    def delete_leftovers(self) -> None:
        """Delete all that a rebuild has written where its collection used to be."""
        self.delete_all()
        with suppress(OSError):
            for name in LOCKS:
                (self._root / name).unlink(missing_ok=True)
            self._root.rmdir()

    def _locate(self, kind: IndexKind, suffix: str) -> Path:
        return self._cache_folder / f"{kind.name}{suffix}"

    def _lock(self, name: str, progress: Progress) -> AbstractContextManager[None]:
        return hold_lock(self._root / name, builder.STAGE, progress)

    def _load(self, files: IndexFiles, manifest: Manifest | None) -> StoredIndex | None:
        """Load an index, or return None if it is missing or damaged."""
        if manifest is None or not files.verify(manifest):
            return None
        return StoredIndex.load(files, manifest, self._loaded_parts)

    def _load_unless_outgrown(
        self, files: IndexFiles, snapshot: DatabaseSnapshot
    ) -> StoredIndex | None:
        manifest = _read_manifest(files, snapshot.kind)
        if manifest is None or builder.is_outgrown(manifest, snapshot):
            return None
        return self._load(files, manifest)

    def _build_next(self, files: IndexFiles, kind: IndexKind, progress: Progress) -> Manifest:
        """Start or resume the next index, and finish it.

        Only the manifest is returned, as Windows would not move files that are still mapped.
        """
        snapshot = DatabaseSnapshot(self._store, kind)
        stored = self._load_unless_outgrown(files, snapshot)
        if stored is None:
            stored = builder.start_index(files, snapshot, progress)
        builder.update_index(stored, snapshot, progress)
        return stored.manifest

    def _finish(
        self, stored: StoredIndex, snapshot: DatabaseSnapshot, progress: Progress
    ) -> OpenedIndex:
        """Bring a loaded index up to date, and return it ready to be searched."""
        builder.update_index(stored, snapshot, progress)
        return self._make_index(stored, snapshot)

    def _make_index(self, stored: StoredIndex, snapshot: DatabaseSnapshot) -> OpenedIndex:
        if stored.ivf_pq is not None:
            self._loaded_parts.update({part.file.name: part.index for part in stored.ivf_pq.parts})
        index = Index(
            descriptor=snapshot.kind.descriptor,
            feature_version=snapshot.feature_version.number,
            projection=stored.projection,
            segments=stored.segments,
            reader=RegionReader(self._store, snapshot.feature_version),
            removed=stored.manifest.removed,
            ivf_pq=stored.ivf_pq,
        )
        return OpenedIndex(index, snapshot.state.generation, stored.manifest.is_outgrown)

    def _delete_folders(self, suffix: str, keep: Collection[IndexKind] = ()) -> None:
        folders_to_keep = {self._locate(kind, suffix) for kind in keep}
        for folder in set(self._cache_folder.glob(f"*{suffix}")) - folders_to_keep:
            shutil.rmtree(folder, ignore_errors=True)  # a plain file of such a name stays


def _read_manifest(files: IndexFiles, kind: IndexKind) -> Manifest | None:
    """Return a folder's manifest, or None if it has none that suits this kind of index."""
    manifest = files.read_manifest()
    if manifest is None or manifest.dimensions != kind.descriptor.dimensions:
        return None
    return manifest
