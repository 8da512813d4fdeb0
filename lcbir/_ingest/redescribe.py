"""Extracting every image's features again. The old ones serve until all the new ones are in."""

from contextlib import suppress
from functools import partial

from lcbir._core.errors import LcbirError
from lcbir._core.files import read_pixel_limit
from lcbir._core.progress import Progress
from lcbir._core.reports import RedescribeReport
from lcbir._ingest.extract import (
    ExtractedImage,
    ImageFile,
    StoredImageLoader,
    extract_features,
    list_required_models,
    make_feature_version,
)
from lcbir._ingest.pictures import update_picture
from lcbir._ingest.words import index_words
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, WorkItem
from segmentation.extractors import Extractor
from segmentation.extractors.descriptors import WORDS


class RedescribeRun:
    """One run of `lcbir redescribe`, for which the caller holds the store's indexing lock."""

    def __init__(self, store: Store, extractor: Extractor) -> None:
        self._store = store
        self._old_version = store.feature_versions.read_current()
        wanted = make_feature_version(extractor, self._old_version.descriptors)
        self._new_version = store.feature_versions.begin(wanted)
        self._report = RedescribeReport()
        # The images whose files could not be read or decoded.
        self._unreadable: set[int] = set()

    def run(self, options: WorkerOptions, progress: Progress) -> RedescribeReport:
        """Give every image features of the new version, and then make that version current."""
        work = partial(extract_features, version=self._new_version, max_pixels=read_pixel_limit())
        models = list_required_models(self._new_version)
        # Further rounds take the files that failed to decode, and examples marked meanwhile.
        while pending := self._list_pending_or_switch():
            loader = StoredImageLoader(options)
            items = (self._make_item(number, loader) for number in pending)
            extraction = ImagePass("Describing", items, len(pending), work, models, self._commit)
            extraction.run(options, progress)
        # Words may have been asked for while an earlier run of this was interrupted.
        if WORDS.name in self._new_version.descriptors:
            index_words(self._store, options, progress)
        return self._report

    def _list_pending_or_switch(self) -> list[int]:
        """Return the images still to do. If there are none, the new version takes over."""
        # An image gets its descriptors together, except that words may come later. They sort last.
        descriptor = min(self._new_version.descriptors)
        with self._store.transaction():
            pending = self._store.descriptors.list_pending(self._new_version, descriptor)
            if not pending:
                self._store.feature_versions.switch(self._new_version)
        return pending

    def _make_item(self, number: int, loader: StoredImageLoader) -> WorkItem[int]:
        """Return an image's file as work, or else its thumbnail, or else no work."""
        if number not in self._unreadable:
            with suppress(LcbirError):
                (photo,) = self._store.images.read_photos([number])
                file = loader.load(photo)
                return WorkItem(number, file, file.bytes_in_memory)
        self._unreadable.add(number)
        # Features that were made in the same way from the file are better than a thumbnail's.
        if self._old_version == self._new_version:
            return WorkItem(number, None)
        return WorkItem(number, ImageFile(self._store.images.read_thumbnail(number)))

    def _commit(self, finished: list[tuple[int, ExtractedImage | str | None]]) -> None:
        with self._store.transaction():
            for number, outcome in finished:
                if isinstance(outcome, str):
                    self._handle_failure(number, outcome)
                else:
                    self._store_features(number, outcome)

    def _store_features(self, number: int, extracted: ExtractedImage | None) -> None:
        """Store an image's new features, or with None a copy of its old ones."""
        if extracted is None:
            self._store.descriptors.copy(self._old_version, self._new_version, number)
        else:
            self._store.descriptors.write(self._new_version, number, extracted.features)
        self._report.images += 1
        if extracted is None or number in self._unreadable:
            self._report.without_originals += 1
        else:
            update_picture(self._store, number, extracted)

    def _handle_failure(self, number: int, reason: str) -> None:
        """Have the next round do without an image's file, or raise if this round did already."""
        if number in self._unreadable:
            (photo,) = self._store.images.read_photos([number])
            raise LcbirError(
                f"Neither {photo.location.label} nor its thumbnail can be read ({reason}): restore "
                "the file, or remove the photo, and run this again."
            )
        self._unreadable.add(number)
