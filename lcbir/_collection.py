"""A collection: an indexed set of images, kept in one directory."""

import os
import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock, Timeout

from lcbir._errors import LcbirError, check_choice, disk_errors
from lcbir._indexing.add import LOCK, Indexer
from lcbir._indexing.records import EXTRACTORS
from lcbir._search import Search
from lcbir._storage.database import Database
from lcbir._storage.images import Store
from lcbir._util.paths import DATABASE, PathLike, collection_directory, typed_path
from lcbir._values import Progress, Report, quiet

if TYPE_CHECKING:
    from lcbir._retrieval.caches import Caches


class Collection:
    """Get one with `Collection.open` or `Collection.named`. Threads may share it."""

    def __init__(self, store: Store, features: str) -> None:
        self._store = store
        self.features = features
        self.directory = store.directory

    @classmethod
    def open(cls, directory: PathLike, features: str | None = None, *, create: bool = True) -> Self:
        """Open the collection in a directory, making it if it is missing and `create` is true.

        `features` is "deep" or "classic"; left out, it is the collection's own, and "deep" for a
        new one.
        """
        if features is not None:
            check_choice("kind of features", features, EXTRACTORS)
        path = Path(directory).expanduser().resolve() / DATABASE
        with disk_errors():
            if not path.exists():
                if not create:
                    raise LcbirError(
                        f"There is no collection at {path.parent}: check the name, or make it "
                        "with `lcbir index`."
                    )
                Database.create(path, {"extractor": EXTRACTORS[features or "deep"]})
        database = Database(path)
        extractor = database.value("SELECT value FROM settings WHERE name = 'extractor'")
        own = next((kind for kind, name in EXTRACTORS.items() if name == extractor), None)
        if own is None:
            raise LcbirError(
                f"{path.parent} was indexed by the extractor {extractor!r}, which this lcbir does "
                "not have: upgrade lcbir, or index the photos into a new collection."
            )
        if features not in (None, own):
            raise LcbirError(
                f"{path.parent} has {own} features, not {features}: leave the features out, or "
                "index the photos into a new collection."
            )
        return cls(Store(database), own)

    @classmethod
    def named(cls, name: str, features: str | None = None, *, create: bool = True) -> Self:
        """Open a collection by the name that the app and the command line show."""
        return cls.open(collection_directory(name), features, create=create)

    def __len__(self) -> int:
        return int(self._store.membership().sum())

    def __repr__(self) -> str:
        return f"Collection.open({str(self.directory)!r})"

    def add(
        self,
        paths: Iterable[PathLike] | PathLike,
        *,
        progress: Progress = quiet,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
    ) -> Report:
        """Index the new and changed images among files, folders and zips.

        `progress(stage, done, total)` is called often, and may raise to stop; what is in stays in.
        `device` is "auto", "cpu" or "gpu". The work goes to `workers` processes, by default one a
        core, or to the Dask cluster at the address `scheduler`.
        """
        paths = [paths] if isinstance(paths, str | os.PathLike) else paths
        sources = [(typed_path(path), None) for path in paths]
        with disk_errors():
            indexer = Indexer(self._store, self.features, progress)
            return indexer.run(sources, device=device, scheduler=scheduler, workers=workers)

    def prepare(self, *, progress: Progress = quiet) -> None:
        """Bring the search caches up to date now, so that the next ranking need not."""
        if len(self):
            self._caches.get(None, progress)

    def search(self, name: str, *, create: bool = True) -> Search:
        """Open the search of that name, making it if it is missing and `create` is true."""
        return Search._named(self, name, create)

    def searches(self) -> list[str]:
        """Return the names of the saved searches, the newest first."""
        rows = self._store.database.rows("SELECT name FROM searches ORDER BY number DESC")
        return [name for (name,) in rows]

    @cached_property
    def _caches(self) -> "Caches":
        from lcbir._retrieval.caches import Caches

        return Caches(self._store, self.features)

    def _delete(self) -> None:
        """Remove the index, searches and copied files. Files added by path stay where they are."""
        try:
            with FileLock(self.directory / LOCK, timeout=1):
                self._store.database.close()
        except Timeout:
            raise LcbirError(
                "Another program is indexing this collection: stop it first."
            ) from None
        with disk_errors():
            for folder in ("cache", "originals"):
                shutil.rmtree(self.directory / folder, ignore_errors=True)
            for file in (*self.directory.glob(f"{DATABASE}*"), *self.directory.glob("*.lock")):
                file.unlink()
            if not any(self.directory.iterdir()):
                self.directory.rmdir()
