"""The pass that adds files, folders and zips."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content, pixel_limit
from lcbir._core.progress import Progress
from lcbir._core.reports import AddReport
from lcbir._core.types import Location, Upload
from lcbir._ingest.extract import ExtractedImage, ImageFile, extract_features, required_models
from lcbir._ingest.file_types import orientation_of, read
from lcbir._ingest.pairs import Pairs
from lcbir._ingest.repair import find_turn, renew
from lcbir._ingest.rescan import Rescan
from lcbir._ingest.scan import Scanner, by_source, labels_of
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.ignored_files import SkipReason
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, TransientReason, WorkItem


@dataclass(frozen=True)
class File:
    found: SourceFile
    id: str
    sent: ImageFile


class AddRun:
    """One run, for which the caller holds the store's indexing lock."""

    def __init__(self, store: Store, hardware: WorkerOptions, progress: Progress) -> None:
        self._store, self._hardware, self._progress = store, hardware, progress
        self._edition, self._report = store.feature_versions.current(), AddReport()
        self._rescan = Rescan(store)
        self._pairs = Pairs(store, self._rescan)

    def run(self, sources: Sequence[Path | Upload], within: Sequence[Path] | None) -> AddReport:
        try:
            self._add(sources, within)
        except BaseException:  # what was not reached keeps its earlier reasons
            with suppress(LcbirError):
                self._note(sources, tried=())
            raise
        self._note(sources, labels_of(sources))
        return self._report

    def _add(self, sources: Sequence[Path | Upload], within: Sequence[Path] | None) -> None:
        store, paths = self._store, [source for source in sources if isinstance(source, Path)]
        store.excluded.discard(paths)
        with ExitStack() as archives:
            finder = Scanner(archives, self._report, within, set(store.excluded.all()))
            changed = self._changed(finder.find(sources))
            store.sources.add(filter(os.path.isdir, paths))
            first, second = self._pairs.by_turn(changed)
            self._index(first)
            failed = {label for label, _ in self._report.skipped}
            self._index(instead := [one for one in second if one.twin and one.twin.label in failed])
            self._report.paired = len(second) - len(instead)
        self._pairs.unite()
        self._report.missing = self._rescan.finish(paths)

    def _changed(self, files: Iterable[SourceFile]) -> list[SourceFile]:
        changed = []
        for count, found in enumerate(files):
            self._progress("Looking for photos", count, 0)
            if self._rescan.is_indexed(found):
                self._pairs.meet(found)
                self._report.duplicates += 1
            elif verdict := self._rescan.verdict(found):
                self._count(found, verdict)
            else:
                self._pairs.meet(found)
                changed.append(found)
        return changed

    def _index(self, files: Sequence[SourceFile]) -> None:
        work = partial(extract_features, edition=self._edition, max_pixels=pixel_limit())
        items, models = map(self._item, files), required_models(self._edition)
        adding = ImagePass("Indexing", items, len(files), work, models, self._commit)
        adding.run(self._hardware, self._progress)

    def _item(self, found: SourceFile) -> WorkItem[File] | None:
        if isinstance(file := self._file(found), SkipReason):
            self._pass_over(found, file)
            return None
        return WorkItem(file, file.sent if self._needs_describing(file) else None, file.sent.held)

    def _file(self, found: SourceFile) -> File | SkipReason:
        if isinstance(content := read(found), SkipReason):
            return content
        try:
            sent = ImageFile(self._hardware.make_sendable(content), orientation_of(found))
            file = File(found, hash_content(sent.content), sent)
        except LcbirError as error:
            return SkipReason("skipped", TransientReason(error))
        removed = found.path and not found.named and self._store.images.is_excluded(file.id)
        return SkipReason("removed", file.id) if removed else file

    def _needs_describing(self, file: File) -> bool:
        if (number := self._store.images.number_of(file.id)) is None:
            return True
        if self._rescan.is_outdated(file.found):
            return True
        # A copy that never had a sidecar says nothing against another's.
        if not (file.sent.orientation or self._rescan.had_sidecar(file.found)):
            return False
        (photo,) = self._store.images.photos([number])
        return find_turn(file.sent.content, photo.orientation, file.sent.orientation) != 1

    def _pass_over(self, found: SourceFile, verdict: SkipReason) -> None:
        self._count(found, verdict)
        if not isinstance(verdict.detail, TransientReason):
            self._rescan.remember(found, verdict)

    def _count(self, found: SourceFile, verdict: SkipReason) -> None:
        if verdict.kind == "skipped":
            self._report.skipped.append((found.label, str(verdict.detail)))
        else:
            setattr(self._report, verdict.kind, getattr(self._report, verdict.kind) + 1)

    def _commit(self, finished: list[tuple[File, ExtractedImage | str | None]]) -> None:
        store, ready = self._store, []
        for file, outcome in finished:
            if isinstance(outcome, str):
                self._pass_over(file.found, SkipReason("skipped", outcome))
            else:
                ready.append((file, outcome, self._place(file)))
        with store.transaction():
            for file, record, place in ready:
                number = self._stored(file, record, place)
                store.images.readmit(file.id)
                joined = store.files.link(number, place)
                self._rescan.met(number)
                self._report.added += joined
                self._report.duplicates += not joined
                if joined and record and record.warning:
                    self._report.warnings.append((place.label, record.warning))

    def _stored(self, file: File, record: ExtractedImage | None, place: Location) -> int:
        if (number := self._store.images.number_of(file.id)) is None:
            assert record  # a known image is not freed while the lock is held
            return record.insert(self._store, self._edition, file.id, place)
        own = self._rescan.had_sidecar(file.found) or self._rescan.is_outdated(file.found)
        if record and (record.orientation or own):
            renew(self._store, self._edition, number, record)
        return number

    def _place(self, file: File) -> Location:
        if file.found.path:
            return Location(file.found.path, file.found.label, file.found.stamp)
        return self._store.originals.keep(file.id, file.sent.content, file.found.label)

    def _note(self, sources: Sequence[Path | Upload], tried: Iterable[str]) -> None:
        with self._store.transaction():
            self._store.skipped.note(by_source(self._report.skipped, sources), tried)
            self._store.skipped.warn(by_source(self._report.warnings, sources))
