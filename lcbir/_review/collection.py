"""A collection as the app uses it."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from lcbir._api.collection import Collection
from lcbir._api.collection_backend import CollectionBackend
from lcbir._api.search_backend import SearchBackend
from lcbir._core.paths import DATABASE
from lcbir._core.progress import Progress
from lcbir._core.reports import AddReport, LabelReport, describe_contents
from lcbir._core.types import Photo, Upload
from lcbir._ingest.external import find_image_number
from lcbir._review.search import DEFAULT_NAME, AppSearch
from lcbir._workers.devices import WorkerOptions

# A search that is named after its words takes this many of their characters.
MAX_NAME_LENGTH = 60


class AppCollection(Collection):
    """The documented `Collection`, with what only the app asks of one.

    Attributes
    ----------
    backend : CollectionBackend
        Its store, its indexes and the networks.
    id : str
        A random name, which no later collection in its directory has.
    """

    def __init__(self, backend: CollectionBackend) -> None:
        super().__init__(backend)
        self.backend = backend
        self.id = str(backend.store.database.read_setting("id"))
        self._database_inode = self._read_database_inode()
        self._is_closed = False

    @property
    def name(self) -> str:
        """The name that the app shows."""
        return self.directory.name

    @property
    def key(self) -> str:
        """What a browser names it by. A later collection of its name has another key."""
        return f"{self.id}/{self.name}"

    def is_gone(self) -> bool:
        """Tell whether it has been deleted or moved, even if another has taken its place."""
        return self._is_closed or self._read_database_inode() != self._database_inode

    def delete(self) -> None:
        """Delete the collection; see `Collection.delete`."""
        super().delete()
        self._is_closed = True  # a later collection's database may be given the same inode

    def rename(self, name: str) -> None:
        """Rename the collection, which must then be opened anew; see `Collection.rename`."""
        super().rename(name)
        self.backend.store.database.close()
        self._is_closed = True

    def search(self, name: str, *, create: bool = True) -> AppSearch:
        """Open a search by its name. A new one is stored at once, so that its page can name it."""
        backend = SearchBackend.open(self.backend, name, create=create)
        backend.saved.store()
        return AppSearch(backend)

    def open_search_by_id(self, search_id: int) -> AppSearch:
        """Open a search, whatever it is called now. It raises `GoneError` if it was deleted."""
        saved = self.backend.store.searches.get(search_id)
        return AppSearch(SearchBackend(self.backend, saved))

    def start_search(self) -> AppSearch:
        """Make a blank search, under the first default name that is free."""
        taken = set(self.searches())
        names = map(DEFAULT_NAME.format, count(1))
        return self.search(next(name for name in names if name not in taken))

    def open_search_for_words(self, words: str, current: AppSearch) -> AppSearch:
        """Open the search that is named after some words, and has those words or nothing.

        If there is none, it is made, or the `current` search takes the name if it is blank.
        """
        stem = words if len(words) <= MAX_NAME_LENGTH else f"{words[:MAX_NAME_LENGTH]}…"
        taken = {name.casefold(): name for name in self.searches()}
        for attempt in count(1):
            name = stem if attempt == 1 else f"{stem} ({attempt})"
            if name.casefold() not in taken:
                break
            search = self.search(taken[name.casefold()])
            has_these_words = (search.words or "").casefold() == words.casefold()
            if has_these_words or not (search.words or search.marks()):
                return search
        if current.is_blank():
            current.rename(name)
        return self.search(name)

    def map_search_ids(self) -> dict[str, int]:
        """Map the name of each search to its id, the newest search first."""
        return {name: self.search(name, create=False).id for name in self.searches()}

    def list_classes(self) -> list[AppSearch]:
        """Return the searches that can rank, the oldest first."""
        return [AppSearch(search) for search in self._open_classes(None)]

    def read_revision(self, names: Sequence[str]) -> str:
        """Return a token that changes with the photos, and with what some searches have saved."""
        searches = map(self.backend.store.searches.open, names)
        states = [(each.read_feedback(), each.read_settings()) for each in searches]
        return f"{self.backend.store.read_generation()} {hash(repr(states))}"

    def import_labels_from(
        self,
        source: Path | Sequence[Upload],
        progress: Progress,
        min_score: float,
        allowed: Sequence[Path] | None,
    ) -> LabelReport:
        """Import labels from a path or from uploads. Nothing outside `allowed` folders is read."""
        return self.backend.import_labels(source, progress, min_score, allowed)

    def add_sources(
        self, sources: Sequence[Path | Upload], progress: Progress, allowed: Sequence[Path] | None
    ) -> AddReport:
        """Index files, folders, zips and uploads. Nothing outside `allowed` folders is read."""
        return self.backend.add(sources, WorkerOptions(self.backend.inference), progress, allowed)

    def count_with_words(self) -> int | None:
        """Return how many photos can be searched by words, or None if none were ever indexed."""
        return self.backend.indexes.coverage.count()

    def count_with_objects(self) -> int:
        """Return how many photos have their candidate boxes."""
        return self.backend.store.candidates.count()

    def list_descriptors(self) -> list[str]:
        """Return the names of the descriptors that a search can match by, the default first."""
        return self.backend.indexes.list_descriptors()

    def has_clips(self) -> bool:
        """Tell whether any clip's frame is stored."""
        return bool(self.backend.store.clips.read_timeline())

    def describe_contents(self) -> str:
        """Return how many photos and clips it has, in words."""
        store = self.backend.store
        timeline, images = store.clips.read_timeline(), store.images.list_indexed()
        n_clips = timeline.count_clips(images) if timeline else 0
        return describe_contents(len(timeline.select_photos(images)), n_clips, "clip")

    def list_folders(self) -> list[str]:
        """Return the folders, uploads and zips that hold photos, as they are displayed."""
        return self.backend.store.files.list_folders()

    def list_filter_folders(self) -> list[str]:
        """Return the folders that hold photos, and those of their parents that leave some out."""
        return self.backend.store.database.read_cached("filter folders", self._find_filter_folders)

    def _find_filter_folders(self) -> list[str]:
        folders = self.list_folders()
        parents = {
            folder[:position]
            for folder in folders
            for position, character in enumerate(folder)
            if character == "/"
        }
        # The folders are sorted, so a parent of the first and the last is a parent of all.
        outermost = folders[:1] + folders[-1:]
        narrower = {
            parent
            for parent in parents
            if not all(f"{folder}/".startswith(f"{parent}/") for folder in outermost)
        }
        return sorted({*folders, *narrower} - {""})

    def list_skipped(self, *, warnings: bool) -> dict[str, list[tuple[str, str]]]:
        """Map each source to (file, reason) for its skipped files, or for those with `warnings`."""
        return self.backend.store.skipped.read_by_source(warnings=warnings)

    def clear_skipped(self, source: str, warnings: bool) -> None:
        """Forget one list of `list_skipped`, which the user has seen."""
        self.backend.store.skipped.clear(source, warnings)

    def find_photo(self, image_id: str) -> Photo:
        """Return the photo that has an id, or raise an `LcbirError` if it is not stored."""
        number = find_image_number(self.backend.store, image_id)
        (photo,) = self.backend.store.images.read_photos([number] if number else [])
        return photo

    def read_thumbnail(self, photo: Photo) -> bytes:
        """Return a small JPEG of the upright photo."""
        return self.backend.store.images.read_thumbnail(photo.number)

    def _read_database_inode(self) -> int | None:
        try:
            return (self.directory / DATABASE).stat().st_ino
        except FileNotFoundError:
            return None
