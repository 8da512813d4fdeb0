"""A collection's directory, and the parts of what it keeps."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from lcbir._core.errors import GoneError, LcbirError
from lcbir._core.filters import Filter
from lcbir._core.paths import DATABASE
from lcbir._core.progress import Progress, hold_lock
from lcbir._storage.database import Database
from lcbir._storage.descriptors import DescriptorTable
from lcbir._storage.feature_versions import FeatureVersion, FeatureVersionTable, statements
from lcbir._storage.files import FileTable, PathSet
from lcbir._storage.fingerprints import FingerprintTable
from lcbir._storage.ignored_files import IgnoredFileTable
from lcbir._storage.images import ImageTable
from lcbir._storage.originals import Originals
from lcbir._storage.searches import SearchTable
from lcbir._storage.skipped_files import SkippedFileTable
from lcbir._storage.splits import SplitTable

INDEXING = "indexing.lock"
LOCKS = "collection.lock", "cache.lock", "rebuild.lock"
OWN_FILES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", *LOCKS)


class Store:
    def __init__(self, directory: Path) -> None:
        self.directory, self.database = directory, Database(directory / DATABASE)
        self.transaction = self.database.transaction
        self.originals = Originals(self.database)
        self.images = ImageTable(self.database, self.originals)
        self.files = FileTable(self.database, self.originals)
        self.sources = PathSet(self.database, self.originals, "sources")
        self.excluded = PathSet(self.database, self.originals, "excluded")
        self.feature_versions = FeatureVersionTable(self.database)
        self.descriptors = DescriptorTable(self.database)
        self.searches = SearchTable(self.database)
        self.fingerprints = FingerprintTable(self.database, self.images.thumbnail)
        self.splits = SplitTable(self.database)
        self.skipped = SkippedFileTable(self.database)
        self.ignored_files = IgnoredFileTable(self.database)

    @staticmethod
    def create(directory: Path, edition: FeatureVersion) -> None:
        current = "INSERT INTO settings SELECT 'edition', max(number) FROM editions", ()
        Database.create(directory / DATABASE, [*statements(edition), current])

    def generation(self) -> str:
        """Return a token that changes whenever the members or their descriptors do."""
        return str(self.database.setting("generation"))

    def find_images(self, where: Filter) -> np.ndarray:
        """Return the numbers of the indexed images that pass a filter, ascending."""
        return self.files.matching(where) if where else self.images.indexed()

    def check_there(self) -> None:
        if not self.database.path.exists():
            raise GoneError("This collection has been deleted or renamed: open another.")

    @contextmanager
    def indexing(self, progress: Progress) -> Iterator[None]:
        """Be the only indexer. Nothing is freed meanwhile, so what it has looked up stays."""
        with hold_lock(self.directory / INDEXING, "Waiting for other indexing to finish", progress):
            self.check_there()
            yield
            self._free()

    def free(self) -> None:
        """Delete what nothing needs any more, or leave that to the indexer if one is at work."""
        with suppress(Timeout), FileLock(self.directory / INDEXING, timeout=0):
            self._free()

    def close_idle(self) -> None:
        """Let go of the files, so that the directory can move."""
        with self._idle():
            self.database.close()

    def delete(self, caches: Callable[[], None]) -> None:
        """Delete the `caches`, the database and the copies, and the directory if left empty."""
        with self._idle():
            caches()
            self.database.close()
            for name in OWN_FILES:
                (self.directory / name).unlink(missing_ok=True)
            self.originals.delete_all()
            with suppress(OSError):  # Windows deletes no file that is open
                (self.directory / INDEXING).unlink()
        with suppress(OSError):
            if not (self.directory / DATABASE).exists():
                (self.directory / INDEXING).unlink(missing_ok=True)
            self.directory.rmdir()

    @contextmanager
    def _idle(self) -> Iterator[None]:
        try:
            with FileLock(self.directory / INDEXING, timeout=1):
                yield
        except Timeout:
            raise LcbirError(
                "Another program is indexing this collection: stop it first."
            ) from None

    def _free(self) -> None:
        self.feature_versions.free()
        self.images.free()
        self.originals.sweep()


def is_collection_file(path: Path) -> bool:
    """Tell whether a path is among the files that any collection keeps for itself."""
    own = {*OWN_FILES, INDEXING, f"{DATABASE}-journal", "originals", "cache"}
    steps = (one for one in (path, *path.parents) if one.name.casefold() in own)
    return any(os.path.exists(one.with_name(DATABASE)) for one in steps)
