"""A collection: an indexed set of images, kept in one directory."""

from collections.abc import Iterable
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Self

from lcbir._api.collection_backend import CollectionBackend
from lcbir._api.hit import Hits, ImageReference, list_hits, to_clip_part, to_path_or_id
from lcbir._api.search import Search
from lcbir._api.search_backend import SearchBackend
from lcbir._api.validation import (
    Day,
    as_list,
    check_limit,
    parse_filter,
    parse_gap,
    parse_threshold,
)
from lcbir._core.errors import LcbirError, check_choice, translate_disk_errors
from lcbir._core.filters import ORDERS
from lcbir._core.paths import PathLike, get_collection_directory, list_collections, parse_path
from lcbir._core.progress import Progress, no_progress
from lcbir._core.reports import (
    AddReport,
    CollectionSummary,
    ExportReport,
    LabelReport,
    RedescribeReport,
    SearchSummary,
)
from lcbir._core.types import MIN_DETECTION_SCORE, Mark, Settings
from lcbir._exchange.archive import open_archive
from lcbir._exchange.counts import Counts, check_groupings, sum_counts
from lcbir._exchange.export import (
    DATASET_SELECTIONS,
    ExportClass,
    SelectionOptions,
    get_format,
)
from lcbir._exchange.export.split import VALIDATION_SHARE
from lcbir._exchange.output import parse_output
from lcbir._ingest.remove import remove
from lcbir._workers.devices import WorkerOptions
from segmentation.models import get_default_inference


def open_backend(directory: PathLike, features: str | None, *, create: bool) -> CollectionBackend:
    """Open a collection's back end on the networks that this process's collections share."""
    directory = Path(directory).expanduser().resolve()
    return CollectionBackend.open(directory, get_default_inference(), features, create=create)


class Collection:
    """An indexed set of images, with its saved searches. `len` counts the images.

    Get one from `Collection.named` or `Collection.open`. Threads may share it.

    Examples
    --------
    .. code-block:: python

        collection = Collection.named("birds")
        print(collection.add(["photos/", "more.zip"]))
        collection.index_words()
        search = collection.search("kingfishers")
        search.words = "a kingfisher"
        hits = search.rank(limit=10)
    """

    def __init__(self, backend: CollectionBackend) -> None:
        self._backend = backend

    def __len__(self) -> int:
        return len(self._backend.store.images.list_indexed())

    def __repr__(self) -> str:
        return f"Collection.open({str(self.directory)!r})"

    @classmethod
    def open(cls, directory: PathLike, features: str | None = None, *, create: bool = True) -> Self:
        """Open the collection in a directory.

        Parameters
        ----------
        directory : path
            Where the collection keeps its index and its searches.
        features : {"deep", "fine", "classic"}, optional
            How images are split into regions and described. By default it is the collection's
            own, and "deep" for a new one. Naming others than its own is an error.
        create : bool
            Whether to start the collection if it is missing. Its directory must then be new or
            empty, and nothing is stored until there is something to store.

        Returns
        -------
        Collection
        """
        return cls(open_backend(directory, features, create=create))

    @classmethod
    def named(cls, name: str, features: str | None = None, *, create: bool = True) -> Self:
        """Open a collection in the data directory, by the name that the app and commands show.

        Parameters
        ----------
        name : str
            The collection's name.
        features, create
            See `open`.

        Returns
        -------
        Collection
        """
        return cls.open(get_collection_directory(name), features, create=create)

    @staticmethod
    def names() -> list[str]:
        """Return the names of the collections in the data directory.

        Returns
        -------
        list of str
            The names, in alphabetical order.
        """
        return list_collections()

    @classmethod
    def read_summaries(cls, directory: PathLike) -> tuple[CollectionSummary, list[SearchSummary]]:
        """Say what a collection holds, and change nothing. One in an earlier format stays in it.

        Parameters
        ----------
        directory : path
            The collection's directory.

        Returns
        -------
        summary : CollectionSummary
            As `summary` would return it.
        searches : list of SearchSummary
            The summary of each search, the newest first.
        """
        directory = Path(directory).expanduser().resolve()
        backend = CollectionBackend.open_for_counting(directory, get_default_inference())
        with closing(backend.store.database):
            collection = Collection(backend)
            searches = [collection.search(name).summary() for name in collection.searches()]
            return collection.summary(), searches

    @property
    def directory(self) -> Path:
        """The directory that holds the collection's index and searches."""
        return self._backend.store.directory

    @property
    def features(self) -> str:
        """The kind of features in use: "deep", "fine" or "classic"."""
        return self._backend.features

    @property
    def sources(self) -> list[Path]:
        """The folders that were added. Adding them again rescans them."""
        return self._backend.store.sources.read_all()

    def add(
        self,
        paths: Iterable[PathLike] | PathLike,
        *,
        progress: Progress = no_progress,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
    ) -> AddReport:
        """Index the new and changed images among some files, folders and zips.

        A collection from an older extractor gets new features first, as by `redescribe`.

        Parameters
        ----------
        paths : path or iterable of path
            Image files, folders and zips. Folders are read in place, with their subfolders.
        progress : callable, optional
            Called often as `progress(stage, done, total)`, where `total` is 0 while unknown. It
            may raise to stop the work; what is finished stays.
        device : {"auto", "cpu", "gpu"}
            Where the networks run. "auto" takes a GPU if there is one that works.
        scheduler : str, optional
            The address of a Dask scheduler, whose workers then do the work.
        workers : int, optional
            How many local processes do the work. By default there is one for each core.

        Returns
        -------
        AddReport
            How many files were added, and which were skipped and why.
        """
        options = WorkerOptions(self._backend.inference, device, scheduler, workers)
        return self._backend.add([parse_path(path) for path in as_list(paths)], options, progress)

    def index_words(
        self,
        *,
        progress: Progress = no_progress,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
    ) -> int:
        """Let searches start from words.

        It downloads a 1.5 GB model once, and needs no original files. A run that was stopped
        carries on when it is called again, and photos that are added later get words too.

        Parameters
        ----------
        progress, device, scheduler, workers
            See `add`.

        Returns
        -------
        int
            How many images it indexed.
        """
        options = WorkerOptions(self._backend.inference, device, scheduler, workers)
        return self._backend.index_words(options, progress)

    def index_objects(
        self,
        *,
        progress: Progress = no_progress,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
    ) -> int:
        """Find every photo's candidate boxes now, so that they join the rankings.

        Searches can then count things, rank small ones better, and need not wait for objects.
        Without this, a photo gets its candidates when its objects are first wanted. It downloads a
        613 MB model once. Call it again to carry on a run that was stopped, or after adding photos.

        Parameters
        ----------
        progress, device, scheduler, workers
            See `add`.

        Returns
        -------
        int
            How many images it indexed.

        Warns
        -----
        UserWarning
            If some photos' files cannot be read. They are left for the next run.
        """
        options = WorkerOptions(self._backend.inference, device, scheduler, workers)
        return self._backend.index_objects(options, progress)

    def redescribe(
        self,
        features: str | None = None,
        *,
        progress: Progress = no_progress,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
    ) -> RedescribeReport:
        """Extract every image's regions and descriptors again. Marks, boxes and searches stay.

        Searches use the old features until the last image is done. A run that was stopped carries
        on when it is called again, with or without `features`.

        Parameters
        ----------
        features : {"deep", "fine", "classic"}, optional
            By default, the collection's own.
        progress, device, scheduler, workers
            See `add`.

        Returns
        -------
        RedescribeReport
            How many images were done.
        """
        options = WorkerOptions(self._backend.inference, device, scheduler, workers)
        return self._backend.redescribe(features, options, progress)

    def remove(
        self,
        images: Iterable[ImageReference] | ImageReference | None = None,
        *,
        folder: PathLike | None = None,
        missing: bool = False,
    ) -> int:
        """Take photos out of rankings and exports. No file is touched, and their marks still count.

        A rescan leaves out what was named here, until it is added by itself.

        Parameters
        ----------
        images : path, Hit or str, or an iterable of them, optional
            Photos, each by its path, its hit or its id.
        folder : path, optional
            Remove all photos under this folder, or from this zip or upload.
        missing : bool
            Remove the photos whose files are gone. Connect all drives first.

        Returns
        -------
        int
            How many photos were removed.
        """
        references = map(to_path_or_id, as_list(images or ()))
        with translate_disk_errors():
            return remove(self._backend.store, references, folder, missing)

    def prepare(self, *, progress: Progress = no_progress) -> None:
        """Bring the search index up to date now, so that the next ranking need not.

        It first repairs what was found damaged, and completes an upgrade from an older format.

        Parameters
        ----------
        progress : callable, optional
            See `add`.
        """
        if len(self):
            self._backend.maintain(progress)
            self._backend.run_maintained(lambda: self._backend.indexes.prepare(progress), progress)

    def suggest_words(self, limit: int = 8, *, progress: Progress = no_progress) -> list[str]:
        """Name things that the photos show, as words to search by. It needs `index_words` first.

        Parameters
        ----------
        limit : int
            The most names to return.
        progress : callable, optional
            See `add`. The search index may have to be built.

        Returns
        -------
        list of str
            English nouns, with those that a sample of the photos shows most often first.
        """
        check_limit(limit)
        return self._backend.suggest_words(limit, progress)

    def search(self, name: str, *, create: bool = True) -> Search:
        """Open a saved search.

        Parameters
        ----------
        name : str
            The search's name, of 1 to 200 characters.
        create : bool
            Whether to start the search if it is missing. It is stored with its first words or mark.

        Returns
        -------
        Search
        """
        return Search(SearchBackend.open(self._backend, name, create=create))

    def searches(self) -> list[str]:
        """Return the names of the saved searches.

        Returns
        -------
        list of str
            The names, the newest search first.
        """
        return self._backend.store.searches.list_names()

    def load_search(
        self, file: PathLike, *, name: str | None = None, progress: Progress = no_progress
    ) -> Search:
        """Make a new search from a file that `Search.save` wrote.

        Parameters
        ----------
        file : path
            The .lcbir file.
        name, progress
            See `Search.copy_to`.

        Returns
        -------
        Search
            The new search.
        """
        with open_archive(parse_path(file)) as archive:
            return Search(SearchBackend.unpack(self._backend, archive, name, progress))

    def rank(
        self,
        words: str | None = None,
        relevant: Iterable[ImageReference] = (),
        irrelevant: Iterable[ImageReference] = (),
        *,
        method: str | None = None,
        limit: int | None = 48,
        match: str | None = None,
        threshold: float | None = None,
        folder: PathLike | None = None,
        since: Day = None,
        until: Day = None,
        added_since: Day = None,
        min_count: int | None = None,
        max_count: int | None = None,
        order: str = "score",
        progress: Progress = no_progress,
    ) -> Hits:
        """Rank the images once, and save neither a search nor its examples.

        Parameters
        ----------
        words : str, optional
            What is wanted; see `Search.words`.
        relevant, irrelevant : iterable of path, Hit or str
            Images that show the thing, and images that do not. They may be outside the collection.
        method : str, optional
            See `Search.rank`. By default it is "auto".
        threshold : float, optional
            See `Search.threshold`.
        limit, match, folder, since, until, added_since, min_count, max_count, order, progress
            See `Search.rank`.

        Returns
        -------
        Hits
            A list of `Hit`, the best first, without the images that were given.
        """
        check_limit(limit)
        check_choice("order", order, ORDERS)
        backend = self._backend
        where = parse_filter(backend.store, folder, since, until, added_since, min_count, max_count)
        settings = backend.derive_settings(
            Settings(),
            words=words,
            method=method or Settings.method,
            match=match,
            threshold=parse_threshold(threshold),
        )
        marks = [(to_clip_part(image), Mark(True)) for image in as_list(relevant)]
        marks += [(to_clip_part(image), Mark(False)) for image in as_list(irrelevant)]

        def find_hits() -> Hits:
            ranking = backend.rank_unsaved(marks, settings, progress)
            return list_hits(backend, ranking, limit, where, order)

        return backend.run_maintained(find_hits, progress, where)

    def export_dataset(
        self,
        out: PathLike,
        format: str,
        searches: Iterable[str | Search] | str | Search | None = None,
        which: str = "marked",
        val: float = VALIDATION_SHARE,
        *,
        keep_unchecked: bool = False,
        quick: bool = False,
        overwrite: bool = False,
        folder: PathLike | None = None,
        since: Day = None,
        until: Day = None,
        added_since: Day = None,
        progress: Progress = no_progress,
    ) -> ExportReport:
        """Write a data set that a detector can train on, with a class for each search.

        An object that several classes claim goes to the best, unless one class contains the other.

        Parameters
        ----------
        out : path
            The new folder, or the .zip, to write.
        format : {"coco", "yolo", "yolo-seg"}
            The layout of the labels.
        searches : iterable of str or Search, optional
            The classes, in order. By default they are all searches that have a relevant mark, and
            with "matches" all that can rank, the oldest first.
        which : {"marked", "matches"}
            The marked photos, or those and the unmarked matches.
        val : float
            About this share of each class is held out for validation. Photos keep their split in
            later exports. Near-duplicates stay together, as do frames taken seconds apart.
        keep_unchecked : bool
            Keep the photos that match a class and have no box of it. By default they are held back.
        quick, overwrite
            See `Search.export`.
        folder, since, until, added_since
            See `Search.rank`.
        progress : callable, optional
            See `add`.

        Returns
        -------
        ExportReport
            What was written, and what to check before training on it.
        """
        backend, export_format = self._backend, get_format(format, datasets_only=True)
        check_choice("selection", which, DATASET_SELECTIONS)
        where = parse_filter(backend.store, folder, since, until, added_since)
        options = SelectionOptions(
            which, where=where, for_training=True, keeps_unchecked=keep_unchecked
        )
        classes = self._open_classes(searches)
        if searches is None and which == "marked":
            classes = [search for search in classes if search.has_relevant_mark()]

        def make_classes(progress: Progress) -> list[ExportClass]:
            return [search.make_dataset_class(which, progress) for search in classes]

        return backend.export(
            make_classes,
            options,
            export_format,
            parse_output(out),
            val=val,
            quick=quick,
            overwrite=overwrite,
            progress=progress,
        )

    def count(
        self,
        searches: Iterable[str | Search] | str | Search | None = None,
        *,
        by: Iterable[str] | str | None = None,
        gap: float = 30,
        folder: PathLike | None = None,
        since: Day = None,
        until: Day = None,
        added_since: Day = None,
        progress: Progress = no_progress,
    ) -> Counts:
        """Count the objects of some searches, in the relevant photos and the matches.

        An object that several claim is counted for the best, unless one class contains the other.
        A photo that is not complete takes a second or so, unless `index_objects` has been called.

        Parameters
        ----------
        searches : iterable of str or Search, optional
            The classes. By default, all searches that can rank, the oldest first.
        by : {"event", "folder", "day", "hour"} or an iterable of them, optional
            Sum the counts. An event counts as its fullest photo, and an hour is one of the day.
        gap : float
            An event is a run of photos in one folder with no pause of more minutes than this.
        folder, since, until, added_since
            See `Search.rank`.
        progress : callable, optional
            See `add`.

        Returns
        -------
        Counts
            Without `by`, a row for each photo and class that it holds, with the keys "path",
            "folder", "taken", "event", "class", "count", "score" and "source". The source is
            "confirmed" if the photo is complete for that class, and otherwise "predicted".
        """
        backend, groupings = self._backend, as_list(by or ())
        check_groupings(groupings)
        where = parse_filter(backend.store, folder, since, until, added_since)
        classes = list({each.saved.number: each for each in self._open_classes(searches)}.values())
        if not classes:
            raise LcbirError("There is nothing to count: give a search words or a relevant mark.")

        def make_classes(progress: Progress) -> list[ExportClass]:
            return [search.make_dataset_class("matches", progress) for search in classes]

        counts = backend.count(make_classes, where, parse_gap(gap), progress)
        return sum_counts(counts, groupings) if groupings else counts

    def import_labels(
        self,
        path: PathLike,
        *,
        min_score: float = MIN_DETECTION_SCORE,
        progress: Progress = no_progress,
    ) -> LabelReport:
        """Import labels or a detector's output for photos of this collection, whole or not at all.

        Each class becomes a search, or adds to the one of its name. Labels become confirmed
        objects, and detections become proposals. Nothing that the user has marked or drawn is
        overwritten. One `Search.undo`, in any of those searches, takes the import back.

        Parameters
        ----------
        path : path
            A data set's folder or zip, or its file of labels. It may be COCO, YOLO, Pascal VOC,
            CVAT for images, MegaDetector's JSON or an lcbir data set.
        min_score : float
            Detections with a lower confidence are left out.
        progress : callable, optional
            See `add`.

        Returns
        -------
        LabelReport
            What was imported, and what was skipped and why.
        """
        if not (isinstance(min_score, int | float) and 0 <= min_score <= 1):
            raise LcbirError(f"The lowest score is {min_score!r}: give a number from 0 to 1.")
        return self._backend.import_labels(parse_path(path), progress, min_score)

    def copy_searches(
        self,
        collection: "Collection",
        searches: Iterable[str | Search] | str | Search | None = None,
        *,
        progress: Progress = no_progress,
    ) -> list[Search]:
        """Copy several searches to another collection, all or none, as `Search.copy_to` does one.

        Parameters
        ----------
        collection : Collection
            Where to copy them.
        searches : iterable of str or Search, optional
            By default, all that have words or a relevant mark.
        progress : callable, optional
            See `add`.

        Returns
        -------
        list of Search
            The new searches.
        """
        originals = list(map(Search, self._open_classes(searches)))
        if searches is None:  # detections are about this collection's photos alone
            originals = [
                each
                for each in originals
                if each.words or any(mark.relevant for mark in each.marks())
            ]
        if not originals:
            raise LcbirError("There is no search to copy: give one words or a relevant mark.")
        copies: list[Search] = []
        try:
            copies.extend(search.copy_to(collection, progress=progress) for search in originals)
        except BaseException:
            for copy in copies:
                copy.delete()
            raise
        return copies

    def summary(self) -> CollectionSummary:
        """Return what the collection holds.

        Returns
        -------
        CollectionSummary
            Its counts of photos and searches, and the range of its photos' dates.
        """
        images = self._backend.store.images
        first_day, last_day, dated = images.summarize_dates()
        timeline, indexed = self._backend.store.clips.read_timeline(), images.list_indexed()
        return CollectionSummary(
            name=self.directory.name,
            photos=len(self),
            features=self.features,
            with_words=self._backend.indexes.coverage.count(),
            searches=self.searches(),
            dated=dated,
            first_day=date.fromisoformat(first_day) if first_day else None,
            last_day=date.fromisoformat(last_day) if last_day else None,
            with_objects=self._backend.store.candidates.count(),
            unread_dates=images.count_unread_dates(),
            clips=timeline.count_clips(indexed),
            frames=int(timeline.has(indexed).sum()),
        )

    def missing(self) -> list[Path]:
        """Look for the photos whose files are gone, which `remove(missing=True)` would take out.

        Returns
        -------
        list of Path
            Where each was last seen.
        """
        images = self._backend.store.images
        photos = images.read_photos(images.list_indexed().tolist())
        return list(dict.fromkeys(photo.location.path for photo in photos if photo.missing))

    def rename(self, name: str) -> None:
        """Give a collection in the data directory another name.

        Other programs that have it open must open it again.

        Parameters
        ----------
        name : str
            A name that no other collection has, and that can name a folder on any system.
        """
        target = get_collection_directory(name)
        if self.directory.parent != target.parent:
            raise LcbirError(f"{self.directory} is known by its path: rename that folder instead.")
        if target.exists() and not target.samefile(self.directory):
            raise LcbirError(f"There is already a collection {name!r}: choose another name.")
        self._backend.move(target)

    def delete(self) -> None:
        """Delete the index, the searches and the copies of uploads and zips.

        Files that were added by their paths stay where they are.
        """
        with translate_disk_errors():
            self._backend.store.delete(self._backend.indexes.delete)

    def _open_classes(
        self, searches: Iterable[str | Search] | str | Search | None
    ) -> list[SearchBackend]:
        """Open the named searches, or else all that can rank, the oldest first."""
        if searches is None:
            names = self.searches()[::-1]
        else:
            names = [each.name if isinstance(each, Search) else each for each in as_list(searches)]
        opened = [SearchBackend.open(self._backend, name, create=False) for name in names]
        return [search for search in opened if searches is not None or search.can_rank()]
