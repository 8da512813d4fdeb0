"""Adding files, folders and zips to a collection, which for a known folder is a rescan."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content, open_content, read_pixel_limit
from lcbir._core.progress import Progress
from lcbir._core.reports import AddReport
from lcbir._core.sidecars import OutsideMetadata
from lcbir._core.types import Location, Upload
from lcbir._ingest.clips import ClipIndexer
from lcbir._ingest.edits import EditFinder
from lcbir._ingest.extract import ExtractedImage, ImageFile, extract_features, list_required_models
from lcbir._ingest.order import spread_runs
from lcbir._ingest.pairs import RawPairs
from lcbir._ingest.pictures import find_turn, update_edited_image, update_image
from lcbir._ingest.rescan import Rescan
from lcbir._ingest.scan import Scanner, attribute_to_sources, list_source_labels
from lcbir._ingest.skip_reasons import holds_clip, read_if_image
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.ignored_files import SkipKind, SkipReason
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, TransientReason, WorkItem
from segmentation.media import read_date_taken


@dataclass(frozen=True)
class _LoadedFile:
    """A file that has been read and looks like an image, with the hash of its content."""

    source: SourceFile
    image_id: str
    image: ImageFile
    outside: OutsideMetadata


class AddRun:
    """One run of adding, for which the caller holds the store's indexing lock."""

    def __init__(self, store: Store, options: WorkerOptions, progress: Progress) -> None:
        self._store = store
        self._options = options
        self._progress = progress
        self._version = store.feature_versions.read_current()
        self._report = AddReport()
        self._rescan = Rescan(store)
        self._pairs = RawPairs(store, self._rescan, options)
        self._edits = EditFinder(store)
        self._clips: list[SourceFile] = []

    def run(self, sources: Sequence[Path | Upload], allowed: Sequence[Path] | None) -> AddReport:
        """Index the sources, reading nothing outside the `allowed` folders if any are given."""
        try:
            self._add(sources, allowed)
        except BaseException:
            # The files that were not reached keep the reasons that they were skipped for earlier.
            with suppress(LcbirError):
                self._save_problems(sources, finished_labels=())
            raise
        self._save_problems(sources, list_source_labels(sources))
        return self._report

    def _add(self, sources: Sequence[Path | Upload], allowed: Sequence[Path] | None) -> None:
        store = self._store
        paths = [source for source in sources if isinstance(source, Path)]
        store.excluded_folders.discard(paths)
        with ExitStack() as at_end:
            excluded = set(store.excluded_folders.read_all())
            scanner = Scanner(at_end, self._report, allowed, excluded)
            changed = self._select_changed(scanner.find_files(sources))
            # The files are indexed out of order, yet a backup should not name its original's photo.
            labels = [file.label for file in changed]
            at_end.callback(store.files.order_copies, store.files.find_last_row(), labels)
            store.sources.add(filter(os.path.isdir, paths))
            preferred, reserves = self._pairs.split(changed, self._progress)
            self._index(preferred)
            failed = {label for label, _ in self._report.skipped}
            substitutes = []
            for file in reserves:
                if file.twin and file.twin.label in failed:
                    substitutes.append(file)
                else:
                    self._skip_as_paired(file)
            self._index(substitutes)
            indexer = ClipIndexer(store, self._rescan, self._report, self._skip)
            indexer.run(self._clips, self._options, self._progress)
        self._pairs.merge_separate_halves()
        self._report.dropped = self._rescan.drop_passed_over(scanner.passed_over)
        self._report.missing = self._rescan.finish(paths)

    def _select_changed(self, files: Iterable[SourceFile]) -> list[SourceFile]:
        """Return the files that must be read, and count the others in the report."""
        changed = []
        for count, file in enumerate(files):
            self._progress("Looking for photos", count, 0)
            self._rescan.visit(file)
            if self._rescan.is_indexed_and_unchanged(file):
                self._pairs.visit(file)
                self._report.duplicates += 1
            elif reason := self._rescan.recall_skip_reason(file):
                self._count_skipped(file, reason)
            else:
                self._pairs.visit(file)
                changed.append(file)
        return changed

    def _index(self, files: Sequence[SourceFile]) -> None:
        """Read the files, have the workers extract the new images' features, and store them."""
        work = partial(extract_features, version=self._version, max_pixels=read_pixel_limit())
        runs = spread_runs(files)
        items = (self._make_item(file, file is not run[-1]) for run in runs for file in run)
        models = list_required_models(self._version)
        indexing = ImagePass("Indexing", items, len(files), work, models, self._commit)
        indexing.run(self._options, self._progress)

    def _make_item(self, file: SourceFile, joins_next: bool) -> WorkItem[_LoadedFile] | None:
        loaded = self._load(file)
        if isinstance(loaded, SkipReason):
            if holds_clip(file):
                self._clips.append(file)
            else:
                self._skip(file, loaded)
            return None
        payload = loaded.image if self._needs_extraction(loaded) else None
        return WorkItem(loaded, payload, loaded.image.bytes_in_memory, joins_next)

    def _load(self, file: SourceFile) -> _LoadedFile | SkipReason:
        content = read_if_image(file)
        if isinstance(content, SkipReason):
            return content
        outside = file.read_outside_metadata()
        try:
            image = ImageFile(self._options.make_sendable(content), outside.orientation)
            image_id = hash_content(image.content)
        except LcbirError as error:
            return SkipReason(SkipKind.FAILED, str(error), is_transient=True)
        if self._stays_removed(file, image_id):
            return SkipReason(SkipKind.REMOVED, image_id)
        return _LoadedFile(file, image_id, image, outside)

    def _stays_removed(self, file: SourceFile, image_id: str) -> bool:
        """Tell whether a photo was removed. It comes back if the user names or sends it."""
        return bool(file.path) and not file.is_named and self._store.images.is_excluded(image_id)

    def _needs_extraction(self, loaded: _LoadedFile) -> bool:
        """Tell whether the image is new, or its sidecar may now turn it another way."""
        number = self._store.images.find_number(loaded.image_id)
        if number is None:
            return True
        if not self._decides_orientation(loaded):
            return False
        (photo,) = self._store.images.read_photos([number])
        return find_turn(loaded.image.content, photo.orientation, loaded.image.orientation) != 1

    def _decides_orientation(self, loaded: _LoadedFile) -> bool:
        """Tell whether a file has or had a sidecar. A copy without never overrules another's."""
        return bool(loaded.image.orientation) or self._rescan.had_sidecar(loaded.source)

    def _skip(self, file: SourceFile, reason: SkipReason) -> None:
        self._count_skipped(file, reason)
        if not reason.is_transient:
            self._rescan.remember_skip_reason(file, reason)

    def _skip_as_paired(self, file: SourceFile) -> None:
        """Leave a file to its twin. The date in its sidecar serves a twin that has no sidecar."""
        self._skip(file, SkipReason(SkipKind.PAIRED))
        twin = file.twin
        if file.sidecar and twin and twin.path and not twin.sidecar:
            number = self._store.files.find_number(twin.path)
            outside = file.read_outside_metadata()
            for photo in self._store.images.read_photos([number] if number else []):
                self._store.images.set_dates({photo.number: outside.choose_date(photo.taken)})

    def _count_skipped(self, file: SourceFile, reason: SkipReason) -> None:
        match reason.kind:
            case SkipKind.FAILED:
                self._report.skipped.append((file.label, reason.detail))
            case SkipKind.VIDEO:
                self._report.unsupported += 1
            case SkipKind.SIDECAR:
                self._report.sidecars += 1
            case SkipKind.NOT_AN_IMAGE:
                self._report.ignored += 1
            case SkipKind.REMOVED:
                self._report.removed += 1
            case SkipKind.PAIRED:
                self._report.paired += 1
            case SkipKind.LIVE_PHOTO:
                self._report.live_photos += 1

    def _commit(self, finished: list[tuple[_LoadedFile, ExtractedImage | str | None]]) -> None:
        """Store a batch. Copies are written first, so that the transaction stays short."""
        ready = []
        for loaded, outcome in finished:
            if isinstance(outcome, str):
                is_transient = isinstance(outcome, TransientReason)
                self._skip(loaded.source, SkipReason(SkipKind.FAILED, str(outcome), is_transient))
            else:
                ready.append((loaded, outcome, self._locate_or_copy(loaded)))
        with self._store.transaction():
            for loaded, extracted, location in ready:
                self._store_file(loaded, extracted, location)

    def _locate_or_copy(self, loaded: _LoadedFile) -> Location:
        """Return where a file will stay: in its folder, or else copied into the collection."""
        file = loaded.source
        if file.path:
            return Location(file.path, file.label, file.signature)
        return self._store.originals.save_copy(loaded.image_id, loaded.image.content, file.label)

    def _store_file(
        self, loaded: _LoadedFile, extracted: ExtractedImage | None, location: Location
    ) -> None:
        store = self._store
        number = store.images.find_number(loaded.image_id)
        if number is None:
            assert extracted  # a known image is not deleted while the lock is held
            number = self._store_new_content(loaded, extracted, location)
            if number is None:
                return
        else:
            self._update_known_image(loaded, extracted, number)
        store.images.readmit(number)
        is_added = store.files.link(number, location)
        self._rescan.visit_image(number)
        if not is_added:
            self._report.duplicates += 1
            return
        self._report.added += 1
        if extracted and extracted.warning:
            self._report.warnings.append((location.label, extracted.warning))

    def _store_new_content(
        self, loaded: _LoadedFile, extracted: ExtractedImage, location: Location
    ) -> int | None:
        """Return the number of a new image, or of the edited one, unless that was removed."""
        store = self._store
        extracted = replace(extracted, taken=loaded.outside.choose_date(extracted.taken))
        edited = self._edits.find(loaded.source.path, extracted)
        if edited is None:
            return extracted.insert(store, self._version, loaded.image_id, location)
        if self._stays_removed(loaded.source, edited.photo.id):
            self._skip(loaded.source, SkipReason(SkipKind.REMOVED, edited.photo.id))
            return None
        number = edited.photo.number
        store.images.change_id(number, loaded.image_id)
        if edited.is_copy:  # its hash is only one more by which the image is known
            store.images.change_id(number, edited.photo.id)
            return number
        store.images.set_dates({number: extracted.taken})
        update_edited_image(store, self._version, edited, extracted)
        return number

    def _update_known_image(
        self, loaded: _LoadedFile, extracted: ExtractedImage | None, number: int
    ) -> None:
        """Store what a file's sidecars now say of an image whose content is known."""
        store, file = self._store, loaded.source
        if extracted and self._decides_orientation(loaded):
            update_image(store, self._version, number, extracted)
        (photo,) = store.images.read_photos([number])
        if photo.id != loaded.image_id and [file.path] == [each.path for each in photo.locations]:
            store.images.change_id(number, loaded.image_id)  # its edit was taken back
        # A copy that has no sidecar never overrules another's.
        if file.sidecar or file.takeout or self._rescan.had_sidecar(file) or not photo.taken:
            with suppress(OSError), open_content(loaded.image.content) as content:
                taken = loaded.outside.choose_date(read_date_taken(content))
                if taken or self._rescan.had_sidecar(file):
                    store.images.set_dates({number: taken})

    def _save_problems(
        self, sources: Sequence[Path | Upload], finished_labels: Iterable[str]
    ) -> None:
        """Store this run's problems, in place of the earlier ones under the finished labels."""
        skipped = self._store.skipped
        with self._store.transaction():
            skipped.forget(finished_labels)
            skipped.add(attribute_to_sources(self._report.skipped, sources))
            skipped.add(attribute_to_sources(self._report.warnings, sources), warnings=True)
