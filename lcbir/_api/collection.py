"""A collection: an indexed set of images, kept in one directory."""

import os
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np

from lcbir._api.dataset import Dataset
from lcbir._api.filters import FilterOptions, make_filter
from lcbir._api.results import Results
from lcbir._api.search import Search
from lcbir._api.validation import (
    Changes,
    Image,
    changed,
    check_search_name,
    identified,
    prepared,
    reference,
)
from lcbir._core.errors import LcbirError, check_choice, disk_errors, list_choices
from lcbir._core.paths import DATABASE, PathLike, collection_directory, data_directory, parse_path
from lcbir._core.progress import Progress, no_progress
from lcbir._core.reports import AddReport, ExportReport, RedescribeReport
from lcbir._core.types import Filter, Photo, Settings, Upload
from lcbir._exchange.archive import SearchArchive
from lcbir._exchange.output import parse_output
from lcbir._index.manager import IndexManager
from lcbir._ingest.add import AddRun
from lcbir._ingest.dates import fill_dates
from lcbir._ingest.external import find_image_number
from lcbir._ingest.extract import can_extract, is_newer, make_feature_version
from lcbir._ingest.redescribe import RedescribeRun
from lcbir._ingest.remove import remove
from lcbir._ingest.repair import repair_image
from lcbir._ingest.words import index_words
from lcbir._objects.embeddings import networks
from lcbir._objects.interactive import InteractiveSegmenter
from lcbir._review.overview import overview
from lcbir._review.paging import Paginator
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions, fetch
from segmentation.extractors import EXTRACTORS
from segmentation.models import SIGLIP, SIGLIP_TEXT


class Collection:
    """Get one with `Collection.open` or `Collection.named`. Threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store, self._indexes, self.directory = store, IndexManager(store), store.directory
        self.id, self.skipped = str(store.database.setting("id")), store.skipped
        # The store must not keep itself open.
        store.descriptors.mend = partial(repair_image, weakref.proxy(store))

    @classmethod
    def open(cls, directory: PathLike, features: str | None = None, *, create: bool = True) -> Self:
        """Open the collection in a directory, making it if it is missing and `create` is true.

        `features` is "deep", "fine" or "classic"; left out, it is the collection's own, and "deep"
        for a new one.
        """
        if features is not None:
            check_choice("kind of features", features, EXTRACTORS)
        directory = Path(directory).expanduser().resolve()
        with disk_errors():
            if not (directory / DATABASE).exists():
                if not create:
                    known = list_choices(directory.name, cls.names())
                    raise LcbirError(
                        f"There is no collection at {directory}: "
                        f"{f'choose one of {known}' if known else 'check the name'}, or make it "
                        "with `lcbir index`."
                    )
                Store.create(
                    directory, make_feature_version(EXTRACTORS[features or next(iter(EXTRACTORS))])
                )
            opened = cls(Store(directory))
        if features not in (None, opened.features):
            raise LcbirError(
                f"{directory} has {opened.features} features, not {features}: leave the features "
                "out, or change them with `lcbir redescribe`."
            )
        return opened

    @classmethod
    def named(cls, name: str, features: str | None = None, *, create: bool = True) -> Self:
        """Open a collection by the name that the app and the command line show."""
        return cls.open(collection_directory(name), features, create=create)

    @staticmethod
    def names() -> list[str]:
        """Return the names of the collections in the data directory."""
        found = (data_directory() / "collections").glob(f"*/{DATABASE}")
        return sorted((path.parent.name for path in found), key=str.casefold)

    def __len__(self) -> int:
        return len(self._store.images.indexed())

    def __repr__(self) -> str:
        return f"Collection.open({str(self.directory)!r})"

    @property
    def features(self) -> str:
        return self._store.feature_versions.current().extractor

    @property
    def sources(self) -> list[Path]:
        """The folders that were added, and that a rescan adds again."""
        return self._store.sources.all()

    def add(
        self,
        paths: Iterable[PathLike | Upload] | PathLike,
        *,
        progress: Progress = no_progress,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
        within: Sequence[Path] | None = None,
    ) -> AddReport:
        """Index the new and changed images among files, folders and zips.

        `progress(stage, done, total)` is called often, and may raise to stop; what is in stays in.
        `device` is "auto", "cpu" or "gpu". The work goes to `workers` processes, by default one a
        core, or to the Dask cluster at the address `scheduler`. With `within`, nothing outside
        those folders is read. A collection from an older extractor is described anew first.
        """
        sources = [one if isinstance(one, Upload) else parse_path(one) for one in _listed(paths)]
        hardware = WorkerOptions(device, scheduler, workers)
        with disk_errors(), self._store.indexing(progress):
            renewed = self._renew(hardware, progress)
            report = AddRun(self._store, hardware, progress).run(sources, within)
        return replace(report, redescribed=renewed)

    def index_words(
        self,
        *,
        progress: Progress = no_progress,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
    ) -> int:
        """Let searches start from words, and return how many images that described; see `add`.

        It downloads a 1.5 GB model once, and needs no originals. A run that was stopped carries on
        when it is called again, and photos that are added later get words too.
        """
        hardware = WorkerOptions(device, scheduler, workers)
        self._check_takes_words()
        with disk_errors():
            fetch([SIGLIP_TEXT] if scheduler else [SIGLIP, SIGLIP_TEXT], progress)
            with self._store.indexing(progress):
                self._check_takes_words()
                self._renew(hardware, progress)
                described = index_words(self._store, hardware, progress)
            self._indexes.tidy()
        return described

    def with_words(self) -> int | None:
        """Return how many photos the words cover, or None if words were never indexed."""
        return self._indexes.coverage.count()

    def redescribe(
        self,
        features: str | None = None,
        *,
        progress: Progress = no_progress,
        device: str = "auto",
        scheduler: str | None = None,
        workers: int | None = None,
    ) -> RedescribeReport:
        """Cut every image anew, with the collection's own `features` or others; see `add`.

        Marks, boxes and searches stay. Searches use the old regions until the last image is done,
        and a run that was stopped carries on when it is called again, with or without `features`.
        """
        latest = self._store.feature_versions.latest()
        if features is None and is_newer(latest):
            raise self._too_new()
        check_choice("kind of features", features := features or latest.extractor, EXTRACTORS)
        hardware = WorkerOptions(device, scheduler, workers)
        with disk_errors(), self._store.indexing(progress):
            report = RedescribeRun(self._store, EXTRACTORS[features]).run(hardware, progress)
            self._indexes.tidy()
        return report

    def remove(
        self,
        images: Iterable[Image] | Image | None = None,
        *,
        folder: PathLike | None = None,
        missing: bool = False,
    ) -> int:
        """Take photos out of rankings and exports, and return how many. No file is touched.

        They are the `images`, those under `folder`, and those whose files are `missing`. Their
        marks go on teaching. A rescan leaves out what was named, until it is added by itself.
        """
        with disk_errors():
            return remove(self._store, map(reference, _listed(images or ())), folder, missing)

    def prepare(self, *, progress: Progress = no_progress) -> None:
        """Bring the search caches up to date now, so that the next ranking need not."""
        if len(self):
            self._indexes.prepare(progress)
            fill_dates(self._store, progress=progress)
            self._store.fingerprints.of(self._store.images.indexed())

    def search(self, name: str, *, create: bool = True) -> Search:
        """Open the search of that name, making it if it is missing and `create` is true."""
        name = check_search_name(name)
        if (saved := self._store.searches.find(name, create)) is None:
            known = list_choices(name, self.searches())
            way_out = f"choose one of {known}" if known else "start one by marking a photo"
            raise LcbirError(f"There is no search {name!r} in this collection: {way_out}.")
        return Search(self._store, self._indexes, saved, name)

    def search_by_id(self, number: int) -> Search:
        """Open a search whatever it is called now."""
        saved = self._store.searches.numbered(number)
        return Search(self._store, self._indexes, saved, saved.name())

    def load_search(
        self, file: PathLike, *, name: str | None = None, progress: Progress = no_progress
    ) -> Search:
        """Return a new search from a file that `Search.save` wrote; see `Search.copy_to`."""
        return self.unpack(SearchArchive.read(parse_path(file)), name, progress)

    def unpack(self, parcel: SearchArchive, name: str | None, progress: Progress) -> Search:
        with disk_errors():
            return self.search_by_id(
                parcel.unpack(self._store, self._indexes, name, progress).number
            )

    def searches(self) -> list[str]:
        """Return the names of the saved searches, the newest first."""
        return self._store.searches.names()

    def results(
        self, marks: Changes, *, progress: Progress = no_progress, **settings: Any
    ) -> Results:
        """Learn from marks and any `words`, and save neither a search nor its outside examples."""
        chosen = changed(self._indexes, Settings(), **settings)
        found = [(image, mark) for image, mark in identified(self._store, marks) if mark]
        index = prepared(self._store, self._indexes, (m for _, m in found), chosen, progress)
        numbered, outsiders = {}, {}
        for spare, (image, mark) in enumerate(found, self._store.images.next_number()):
            if not isinstance(image, int):
                outsiders[spare] = image.record.description
            numbered[image if isinstance(image, int) else spare] = mark
        return Results(self._store, index.including(outsiders), numbered, chosen)

    def export_dataset(
        self,
        out: PathLike,
        format: str,
        searches: Iterable[str | Search] | str | None = None,
        which: str = "marked",
        val: float = 0.2,
        *,
        quick: bool = False,
        overwrite: bool = False,
        progress: Progress = no_progress,
        **only: Unpack[FilterOptions],
    ) -> ExportReport:
        """Write a folder or a .zip that a detector can train on, with a class for each search.

        `format` is "coco", "yolo" or "yolo-seg". `which` is "marked", or "matches" to add those.
        About the share `val` of each class is held out, and photos keep their side in later
        exports. Without `searches` it takes all that can rank, the oldest first. `folder`
        and the dates are as for `Search.rank`.
        """
        dataset = self.dataset(
            searches, which, where=self.narrowed(**only), quick=quick, progress=progress
        )
        return dataset.export(parse_output(out), format, val, overwrite)

    def dataset(
        self,
        searches: Iterable[str | Search] | str | None,
        which: str,
        *,
        where: Filter | None = None,
        quick: bool = False,
        progress: Progress = no_progress,
    ) -> Dataset:
        """Return what `export_dataset` would write."""
        if searches is None:
            searches = [name for name in self.searches()[::-1] if self.search(name).can_rank()]
        names = (one.name if isinstance(one, Search) else one for one in _listed(searches))
        opened = [self.search(name, create=False) for name in names]
        return Dataset(self._store, opened, which, where, quick, progress)

    def why_quick(self, *, progress: Progress = no_progress) -> str | None:
        """Get the model that outlines objects ready, or return why they stay quick pieces."""
        return networks.lacking(self._store, progress)

    def pointer(
        self, photo: Photo, results: Results | None, *, quick: bool
    ) -> InteractiveSegmenter:
        """Return what turns clicks and boxes on a photo into objects."""
        return InteractiveSegmenter(
            self._store, photo, quick, results.heat(photo) if results else None
        )

    def matches(self) -> list[str]:
        """Return the names of the descriptors that a search can match by, the default first."""
        return self._indexes.matches()

    def narrowed(self, **only: Unpack[FilterOptions]) -> Filter:
        """Return the filter that `Search.rank` would make of these arguments."""
        return make_filter(self._store, **only)

    def dates(self) -> tuple[str | None, str | None, int]:
        """Return the first and last day on which photos were taken, and how many have a date."""
        fill_dates(self._store)
        return self._store.images.dates()

    def missing(self) -> int:
        """Return how many photos have no file any more."""
        return sum(photo.missing for photo in self.members())

    def members(self) -> list[Photo]:
        return self._store.images.photos(self._store.images.indexed().tolist())

    def folders(self) -> list[str]:
        """Return the folders that hold photos, as they are shown."""
        return self._store.files.folders()

    def overview(self, size: int, *, where: Filter | None = None, seed: int = 0) -> Paginator:
        """Lay out the photos shuffled, starting with varied ones."""
        numbers = self._store.files.matching(where) if where else self._store.images.indexed()
        order = overview(self._store, self.matches()[0], numbers, seed)
        return Paginator(self._store, size, numbers, lambda count: order[:count])

    def photos(self, images: Iterable[Image]) -> list[Photo]:
        """Return those of the images that are stored here, in the order given."""
        numbers = (find_image_number(self._store, reference(image)) for image in images)
        return self._store.images.photos(number for number in numbers if number)

    def thumbnail(self, photo: Photo) -> bytes:
        """Return a small JPEG of the upright image."""
        return self._store.images.thumbnail(photo.number)

    def regions(self, photo: Photo) -> np.ndarray:
        """Return the region of each pixel of the reduced, upright image."""
        return self._store.descriptors.labels(self._store.feature_versions.current(), photo.number)

    def rename(self, name: str) -> None:
        """Give a named collection another name. Programs that have it open must open it again."""
        if self.directory.parent != (target := collection_directory(name)).parent:
            raise LcbirError(f"{self.directory} is known by its path: rename that folder instead.")
        if target.exists() and not target.samefile(self.directory):
            raise LcbirError(f"There is already a collection {name!r}: choose another name.")
        with disk_errors():
            self._indexes.release()
            self._store.close_idle()
            try:
                self.directory = self.directory.rename(target)
            finally:
                Collection.__init__(self, Store(self.directory))

    def delete(self) -> None:
        """Delete the index, searches and copied files. Files added by path stay where they are."""
        with disk_errors():
            self._store.delete(self._indexes.delete)

    def _renew(self, hardware: WorkerOptions, progress: Progress) -> RedescribeReport | None:
        """Describe the images anew if this lcbir cannot make their like."""
        if is_newer(edition := self._store.feature_versions.current()):
            raise self._too_new()
        if can_extract(edition):
            return None
        return RedescribeRun(self._store, EXTRACTORS[self.features]).run(hardware, progress)

    def _check_takes_words(self) -> None:
        if not self._indexes.coverage.possible():
            raise self._indexes.coverage.error()

    def _too_new(self) -> LcbirError:
        edition = self._store.feature_versions.current()
        return LcbirError(
            f"{self.directory} was described by a later lcbir (extractor {edition.extractor} "
            f"{edition.version}): upgrade lcbir, or name --features in `lcbir redescribe`."
        )


def _listed(given: Any) -> list[Any]:
    one = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
    return [given] if one else list(given)
