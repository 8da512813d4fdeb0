"""The pass that cuts every image anew. The old regions serve until all the new ones are in."""

from contextlib import suppress
from functools import partial

from lcbir._core.errors import LcbirError
from lcbir._core.files import pixel_limit
from lcbir._core.progress import Progress
from lcbir._core.reports import RedescribeReport
from lcbir._ingest.extract import (
    ExtractedImage,
    ImageFile,
    extract_features,
    make_feature_version,
    required_models,
)
from lcbir._ingest.repair import repicture
from lcbir._ingest.words import index_words
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, WorkItem
from segmentation.extractors import Extractor
from segmentation.extractors.descriptors import WORDS


class RedescribeRun:
    """One run, for which the caller holds the store's indexing lock."""

    def __init__(self, store: Store, extractor: Extractor) -> None:
        self._store, self._old, self._report = (
            store,
            store.feature_versions.current(),
            RedescribeReport(),
        )
        self._edition = store.feature_versions.begin(
            make_feature_version(extractor, self._old.descriptors)
        )
        self._unreadable: set[int] = set()

    def run(self, hardware: WorkerOptions, progress: Progress) -> RedescribeReport:
        work = partial(extract_features, edition=self._edition, max_pixels=pixel_limit())
        models = required_models(self._edition)
        # Further rounds take the files that failed to decode, and examples marked meanwhile.
        while pending := self._switch_if_done():
            items = (self._item(number, hardware) for number in pending)
            ImagePass("Describing", items, len(pending), work, models, self._commit).run(
                hardware, progress
            )
        if WORDS.name in self._edition.descriptors:  # they may have been asked for since it began
            index_words(self._store, hardware, progress)
        return self._report

    def _switch_if_done(self) -> list[int]:
        """Return the images still to do; with none, the new edition takes over."""
        with self._store.transaction():
            pending = self._store.descriptors.pending(self._edition, min(self._edition.descriptors))
            if not pending:
                self._store.feature_versions.switch(self._edition)
        return pending

    def _item(self, number: int, hardware: WorkerOptions) -> WorkItem[int]:
        if number not in self._unreadable:
            with suppress(LcbirError):
                (photo,) = self._store.images.photos([number])
                sent = ImageFile(hardware.make_sendable(photo.original()), photo.orientation)
                return WorkItem(number, sent, sent.held)
        self._unreadable.add(number)
        # Regions that were cut in the same way from the file are better than a thumbnail's.
        alike = self._old == self._edition
        return WorkItem(number, None if alike else ImageFile(self._store.images.thumbnail(number)))

    def _commit(self, finished: list[tuple[int, ExtractedImage | str | None]]) -> None:
        with self._store.transaction():
            for number, outcome in finished:
                if outcome is None:
                    self._store.descriptors.copy(self._old, self._edition, number)
                    self._report.images += 1
                    self._report.without_originals += 1
                elif isinstance(outcome, ExtractedImage):
                    self._store.descriptors.write(self._edition, number, outcome.description)
                    self._report.images += 1
                    if number in self._unreadable:
                        self._report.without_originals += 1
                    else:
                        repicture(self._store, number, outcome)
                elif number in self._unreadable:
                    label = self._store.images.photos([number])[0].location.label
                    raise LcbirError(
                        f"Neither {label} nor its thumbnail can be read ({outcome}): restore the "
                        "file, or remove the photo, and run this again."
                    )
                else:
                    self._unreadable.add(number)
