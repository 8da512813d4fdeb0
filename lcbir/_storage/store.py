"""A collection's directory, and the parts of what it stores."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from lcbir._core.ascending import select_among
from lcbir._core.errors import GoneError, LcbirError
from lcbir._core.filters import Filter
from lcbir._core.paths import DATABASE
from lcbir._core.private_folders import is_clutter
from lcbir._core.progress import Progress, hold_lock
from lcbir._storage.candidates import CandidateTable
from lcbir._storage.clips import ClipTable
from lcbir._storage.connections import Statement
from lcbir._storage.database import Database
from lcbir._storage.descriptors import DescriptorTable
from lcbir._storage.feature_versions import (
    FeatureVersion,
    FeatureVersionTable,
    make_insert_statements,
)
from lcbir._storage.files import FileTable, PathSet
from lcbir._storage.fingerprints import FingerprintTable
from lcbir._storage.ignored_files import IgnoredFileTable
from lcbir._storage.images import ImageTable
from lcbir._storage.originals import Originals
from lcbir._storage.searches.saved_search import SearchTable
from lcbir._storage.skipped_files import SkippedFileTable
from lcbir._storage.splits import SplitTable

# The lock file of whoever adds images or extracts features.
INDEXING_LOCK = "indexing.lock"
# Whoever writes to the search index that is in use holds this lock.
CACHE_LOCK = "cache.lock"
# Whoever builds the next search index holds this lock. It is always taken before the other.
REBUILD_LOCK = "rebuild.lock"
# The first of these is held while the database is created or upgraded.
LOCKS = ("collection.lock", CACHE_LOCK, REBUILD_LOCK)
DATABASE_FILES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm")
# Every name that a collection uses in its directory.
RESERVED_NAMES = frozenset(
    {*DATABASE_FILES, f"{DATABASE}-journal", *LOCKS, INDEXING_LOCK, "originals", "cache"}
)
# How long a rename or a deletion waits for an indexer to finish, before it gives up.
IDLE_TIMEOUT_SECONDS = 1


class Store:
    """An open collection's stored data. Threads may share it.

    Attributes
    ----------
    images, files, originals
        The distinct images, the files that hold them, and the copies that the collection keeps.
    clips
        Which images are the kept frames of clips.
    feature_versions, descriptors, fingerprints, candidates
        What was extracted from the images.
    searches, splits
        The user's searches and marks, and the splits of the data sets made from them.
    sources, excluded_folders
        The folders that a rescan looks in, and those within them that it leaves out.
    skipped, ignored_files
        The problems with files that the user is shown, and the files that a rescan need not read.
    """

    def __init__(self, database: Database) -> None:
        self.directory = database.path.parent
        self.database = database
        self.transaction = self.database.transaction
        self.originals = Originals(self.database)
        self.images = ImageTable(self.database, self.originals)
        self.files = FileTable(self.database, self.originals)
        self.clips = ClipTable(self.database, self.originals)
        self.feature_versions = FeatureVersionTable(self.database)
        self.descriptors = DescriptorTable(self.database)
        self.fingerprints = FingerprintTable(self.database, self.images.read_thumbnail)
        self.candidates = CandidateTable(self.database)
        self.searches = SearchTable(self.database)
        self.splits = SplitTable(self.database)
        self.sources = PathSet(self.database, self.originals, "sources")
        self.excluded_folders = PathSet(self.database, self.originals, "excluded_folders")
        self.skipped = SkippedFileTable(self.database)
        self.ignored_files = IgnoredFileTable(self.database)

    @classmethod
    def open(cls, directory: Path) -> Self:
        """Open a collection that exists."""
        return cls(Database.open(directory / DATABASE))

    @classmethod
    def open_for_counting(cls, directory: Path) -> Self:
        """Open a collection only to count what it holds. It is not upgraded."""
        return cls(Database.open_for_counting(directory / DATABASE))

    @classmethod
    def start(cls, directory: Path, version: FeatureVersion) -> Self:
        """Return an empty collection with features of that version. Its first write stores it."""
        _check_free(directory)
        make_current = Statement(
            "INSERT INTO settings SELECT 'feature_version', max(number) FROM feature_versions"
        )
        first_rows = [*make_insert_statements(version), make_current]
        return cls(Database.start(directory / DATABASE, first_rows))

    def read_generation(self) -> str:
        """Return a token that changes with the indexed images, their files or their descriptors."""
        return str(self.database.read_setting("generation"))

    def find_images(self, where: Filter) -> np.ndarray:
        """Return the numbers of the indexed images that pass a filter, ascending and read-only."""

        def read() -> np.ndarray:
            passing = []
            if where.folder or where.name:
                passing.append(self.files.find_images(where.folder, where.name))
            if where.needs_dates:
                passing.append(self.images.find_taken(where.since, where.until))
            if where.added_since:
                passing.append(self.images.find_added(where.added_since))
            return reduce(select_among, passing) if passing else self.images.list_indexed()

        return self.database.read_cached(where, read) if where else self.images.list_indexed()

    def check_exists(self) -> None:
        """Raise if another program has deleted or renamed the collection."""
        if self.database.is_stored and not self.database.path.exists():
            raise GoneError("This collection has been deleted or renamed: open another.")

    @contextmanager
    def lock_for_indexing(self, progress: Progress) -> Iterator[None]:
        """Hold the lock that allows one indexer at a time. No image is deleted while it is held."""
        self.database.store()
        lock = self.directory / INDEXING_LOCK
        with hold_lock(lock, "Waiting for other indexing to finish", progress):
            self.check_exists()
            yield
            self._delete_unused_rows_and_copies()

    def delete_unused(self) -> None:
        """Delete what nothing needs any more, or leave that to the indexer if one is at work."""
        if not self.database.is_stored:
            return
        with suppress(Timeout), FileLock(self.directory / INDEXING_LOCK, timeout=0):
            self._delete_unused_rows_and_copies()

    def close_if_idle(self) -> None:
        """Close the database, so that the directory can move. Raise if an indexer is at work."""
        with self._lock_out_indexers():
            self.database.close()

    def delete(self, delete_caches: Callable[[], None]) -> None:
        """Delete the caches, the database and the copies, and the directory if left empty."""
        if not self.database.is_stored:
            self.database.close()
            return
        lock = self.directory / INDEXING_LOCK
        with self._lock_out_indexers():
            delete_caches()
            self.database.close()
            for name in (*DATABASE_FILES, *LOCKS):
                (self.directory / name).unlink(missing_ok=True)
            self.originals.delete_all()
            with suppress(OSError):  # Windows deletes no file that is open
                lock.unlink()
        with suppress(OSError):
            # If a database is there again, the lock belongs to a new collection.
            if not (self.directory / DATABASE).exists():
                lock.unlink(missing_ok=True)
            self.directory.rmdir()

    @contextmanager
    def _lock_out_indexers(self) -> Iterator[None]:
        try:
            with FileLock(self.directory / INDEXING_LOCK, timeout=IDLE_TIMEOUT_SECONDS):
                yield
        except Timeout:
            raise LcbirError(
                "Another program is indexing this collection: stop it first."
            ) from None

    def _delete_unused_rows_and_copies(self) -> None:
        self.feature_versions.delete_unused()
        self.images.delete_unused()
        self.originals.delete_unused()


def _check_free(directory: Path) -> None:
    """Raise if a new collection would share its directory with the user's files."""
    if not os.path.lexists(directory):
        return
    if not directory.is_dir():
        raise LcbirError(f"{directory} is a file: name a new or empty folder for the collection.")
    names = {name for name in os.listdir(directory) if not is_clutter(name)}
    # A lock shows that the other reserved names were left by a collection, or are being made.
    if names and not (names <= RESERVED_NAMES and names & {*LOCKS, INDEXING_LOCK}):
        raise LcbirError(
            f"{directory} holds other files, and is no collection: name a new or empty folder "
            "for the collection, and add this one to it if it has the photos."
        )


def is_collection_file(path: Path) -> bool:
    """Tell whether a path is among the files that any collection keeps for itself."""
    return any(
        step.name.casefold() in RESERVED_NAMES and os.path.exists(step.with_name(DATABASE))
        for step in (path, *path.parents)
    )
