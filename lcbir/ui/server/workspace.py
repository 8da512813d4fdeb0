"""The server's collections, each open once for all tabs, and the indexing that runs on them."""

import threading
from collections.abc import Sequence
from pathlib import Path

from lcbir._api.collection_backend import CollectionBackend
from lcbir._core.errors import GoneError, LcbirError
from lcbir._core.paths import DATABASE, get_collection_directory
from lcbir._core.progress import Progress
from lcbir._core.reports import AddReport, pluralize
from lcbir._core.types import Upload
from lcbir._review.collection import AppCollection
from lcbir.ui.server.access import list_allowed_folders
from lcbir.ui.server.jobs import JobRegistry
from lcbir.ui.server.uploads import UploadStore, discard_uploads
from segmentation.models import Inference


class Workspace:
    """The collections in the data directory. The key of a collection's jobs is its directory."""

    def __init__(self, inference: Inference, jobs: JobRegistry, uploads: UploadStore) -> None:
        self._inference = inference
        self._jobs = jobs
        self._uploads = uploads
        self._open_collections: dict[Path, AppCollection] = {}
        # The present key of each earlier one. An id alone would also lead to a backup.
        self._renamed_keys: dict[str, str] = {}
        self._lock = threading.Lock()

    def open(self, name_or_key: str) -> AppCollection:
        """Return a collection, or raise `GoneError`.

        Its key follows it through `rename`, and opens no later collection of its own name.
        """
        with self._lock:
            wanted_id, _, name = self._renamed_keys.get(name_or_key, name_or_key).rpartition("/")
            collection = self._open_named(name) if self.has(name) else None
        if collection is None or wanted_id not in ("", collection.id):
            raise GoneError(f"The collection {name!r} is not there any more: choose another.")
        return collection

    def has(self, name: str) -> bool:
        """Tell whether there is a collection of that name."""
        return (get_collection_directory(name) / DATABASE).exists()

    def create(self, name: str, features: str) -> AppCollection:
        """Make an empty collection, under a name that no other has."""
        if not name.strip():
            raise LcbirError("The collection needs a name: type one.")
        if self.has(name):
            raise LcbirError(f"There is already a collection {name!r}: choose another name.")
        directory = get_collection_directory(name)
        backend = CollectionBackend.open(directory, self._inference, features, create=True)
        backend.store.database.store()
        return self.open(name)

    def rename(self, collection: AppCollection, name: str) -> AppCollection:
        """Give a collection another name, and return it as it is opened under that."""
        collection = self.open(collection.key)
        if self._jobs.list_running(collection.directory):
            raise LcbirError("This collection is being indexed: wait for that, or cancel it.")
        if name != collection.name:
            directory, key = collection.directory, collection.key
            with self._lock:
                collection.rename(name)
                del self._open_collections[get_collection_directory(directory.name)]
                earlier = [old for old, new in self._renamed_keys.items() if new == key]
                self._renamed_keys |= dict.fromkeys([key, *earlier], collection.key)
                self._renamed_keys.pop(collection.key, None)
            self._jobs.forget_finished(directory)
            self._uploads.redirect(key, collection.key)
        return self.open(collection.key)

    def delete(self, collection: AppCollection) -> None:
        """Stop a collection's jobs, and delete it with the uploads that wait for it."""
        collection = self.open(
            collection.key
        )  # it raises, where it would delete a later one of its name
        while running := self._jobs.list_running(collection.directory):
            for job in running:
                job.cancel()
            running[0].ended.wait()
        self._jobs.forget_finished(collection.directory)
        with self._lock:
            self._open_collections.pop(collection.directory, None)
            collection.delete()
        discard_uploads(self._uploads.list_waiting(collection.key))

    def start_adding(
        self,
        collection: AppCollection,
        sources: Sequence[Path | Upload],
        *,
        with_words: bool = False,
    ) -> None:
        """Index in the background. Uploads stay in their batch until that has finished."""
        allowed = list_allowed_folders()
        uploads = [source for source in sources if isinstance(source, Upload)]

        def add(progress: Progress) -> AddReport:
            with self._uploads.indexing(uploads):
                report = collection.add_sources(sources, progress, allowed)
            if with_words:
                collection.index_words(progress=progress)
            collection.prepare(progress=progress)
            return report

        self._jobs.start(collection.directory, add)

    def start_indexing_words(self, collection: AppCollection) -> None:
        """Make a collection searchable by words, in the background."""

        def index_words(progress: Progress) -> str:
            collection.index_words(progress=progress)
            collection.prepare(progress=progress)
            return "Words are on: type what you are looking for on the Search page."

        self._jobs.start(collection.directory, index_words)

    def start_indexing_objects(self, collection: AppCollection) -> None:
        """Find the candidate boxes of all of a collection's photos, in the background."""

        def index_objects(progress: Progress) -> str:
            collection.index_objects(progress=progress)
            if lacking := len(collection) - collection.count_with_objects():
                photos = pluralize(lacking, "photo")
                return f"Objects are ready, except in {photos} whose files could not be read."
            return "Objects are ready: no search has to wait for them now."

        self._jobs.start(collection.directory, index_objects)

    def start_changing_features(self, collection: AppCollection, features: str) -> None:
        """Extract another kind of features from every photo, in the background."""

        def change_features(progress: Progress) -> str:
            report = collection.redescribe(features, progress=progress)
            collection.prepare(progress=progress)
            return str(report)

        self._jobs.start(collection.directory, change_features)

    def _open_named(self, name: str) -> AppCollection:
        directory = get_collection_directory(name)
        collection = self._open_collections.get(directory)
        if collection is None or collection.is_gone():
            backend = CollectionBackend.open(directory.resolve(), self._inference, create=False)
            collection = self._open_collections[directory] = AppCollection(backend)
        return collection
