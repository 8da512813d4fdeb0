"""Indexing clips: one process decodes them, and the workers describe the frames that it keeps."""

import hashlib
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from lcbir._core.files import Content, open_content, read_pixel_limit
from lcbir._core.progress import Progress
from lcbir._core.reports import AddReport
from lcbir._core.types import Location
from lcbir._ingest.clip_decoder import ClipDecoder, ClipStep, StepRequest
from lcbir._ingest.clip_writer import ClipWriter
from lcbir._ingest.extract import (
    WORKING_SIDE,
    DecodedFrame,
    ExtractedImage,
    extract_features,
    list_required_models,
)
from lcbir._ingest.rescan import Rescan
from lcbir._ingest.skip_reasons import read_if_image
from lcbir._ingest.source_files import SourceFile, UnreadableFileError
from lcbir._storage.ignored_files import SkipKind, SkipReason
from lcbir._storage.store import Store
from lcbir._workers.devices import WorkerOptions
from lcbir._workers.passes import ImagePass, WorkItem
from segmentation.video import MAX_CLIP_BYTES, ClipPosition

# Progress is counted in the clips' bytes, as their lengths are unknown until they are opened. From
# this many on it is in megabytes, and before that in kilobytes.
MANY_BYTES = 10**9


@dataclass(eq=False)
class _Entry:
    """A step of a clip, or with `is_frame` one of its frames, which is committed in its turn."""

    writer: ClipWriter
    step: ClipStep
    is_frame: bool = False
    outcome: ExtractedImage | str | None = None


class ClipIndexer:
    """The clips of one run of adding. `skip(file, reason)` hears of each that gives no frame."""

    def __init__(
        self,
        store: Store,
        rescan: Rescan,
        report: AddReport,
        skip: Callable[[SourceFile, SkipReason], None],
    ) -> None:
        self._store = store
        self._rescan = rescan
        self._report = report
        self._skip = skip
        self._version = store.feature_versions.read_current()
        self._uncommitted: deque[_Entry] = deque()
        # The clips that this run has met, each with what went wrong, which holds for its copies.
        self._problems: dict[str, SkipReason | None] = {}
        self._bytes_of_finished = 0
        self._bytes_of_current = 0

    def run(self, files: Sequence[SourceFile], options: WorkerOptions, progress: Progress) -> None:
        """Index clips, each from where an earlier run left it. The photos must be in already."""
        self._index(files, options, progress)
        self._index(self._list_unfinished_copies(), options, progress)

    def _index(
        self, files: Sequence[SourceFile], options: WorkerOptions, progress: Progress
    ) -> None:
        if not files:
            return
        self._bytes_of_finished = 0
        total = sum(file.size for file in files)
        unit, size = ("MB", 10**6) if total >= MANY_BYTES else ("kB", 10**3)

        def report_bytes(stage: str, *_: int) -> None:
            progress(
                stage, (self._bytes_of_finished + self._bytes_of_current) // size, total // size
            )

        stage = f"Indexing clips ({unit})"
        work = partial(extract_features, version=self._version, max_pixels=read_pixel_limit())
        models = list_required_models(self._version)
        with closing(ClipDecoder()) as decoder:
            items = (
                item
                for file in files
                for item in self._read(file, decoder, partial(report_bytes, stage))
            )
            ImagePass(stage, items, None, work, models, self._commit).run(options, report_bytes)

    def _read(
        self, file: SourceFile, decoder: ClipDecoder, keep_alive: Callable[[], None]
    ) -> Iterator[WorkItem[_Entry] | None]:
        writer = self._open(file, keep_alive)
        if isinstance(writer, SkipReason):
            self._bytes_of_finished += file.size
            self._skip(file, writer)
            return
        stored = self._store.clips.find(writer.clip_id)
        is_copy = writer.clip_id in self._problems
        self._problems.setdefault(writer.clip_id, None)
        # A photo may come after its clip. That then gives way to it, unless it has been marked.
        still = None if stored and self._is_marked(writer.clip_id) else self._read_still(file)
        if is_copy or (stored and stored.is_finished and not still):
            yield self._make_item(writer, ClipStep(ClipPosition(), is_last=True))
            return
        position = ClipPosition(stored.read_until, stored.last_kept) if stored else ClipPosition()
        for step in decoder.read(StepRequest(writer.location.path, WORKING_SIDE, position, still)):
            if step is None:
                yield None
                continue
            kept, step = step.kept, replace(step, kept=[])
            for position, picture in kept:
                at_frame = replace(
                    step, position=position, is_last=False, is_at_end=False, problem=None
                )
                yield self._make_item(writer, at_frame, DecodedFrame(picture))
            yield self._make_item(writer, step)

    def _open(self, file: SourceFile, keep_alive: Callable[[], None]) -> ClipWriter | SkipReason:
        """Hash a clip, and copy it into the collection unless it stays where it is."""
        if file.size > MAX_CLIP_BYTES:
            return SkipReason(SkipKind.FAILED, "over the limit of 1 TB; cut it into parts")

        def read_chunks() -> Iterator[bytes]:
            for chunk in file.read_chunks():
                keep_alive()
                yield chunk

        try:
            digest = hashlib.sha256()
            for chunk in read_chunks():
                digest.update(chunk)
            clip_id = digest.hexdigest()
            if file.path is None:
                location = self._store.originals.save_clip(clip_id, read_chunks(), file.label)
            else:
                location = Location(file.path, file.label, file.signature)
        except UnreadableFileError as error:
            return SkipReason(SkipKind.FAILED, str(error), is_transient=True)
        if file.path and not file.is_named and self._store.images.is_excluded(clip_id):
            return SkipReason(SkipKind.REMOVED, clip_id)
        sets_date = bool(file.sidecar or file.takeout) or self._rescan.had_sidecar(file)
        return ClipWriter(self._store, self._version, file, clip_id, location, sets_date)

    def _is_marked(self, clip_id: str) -> bool:
        frames = set(self._store.clips.list_frames(clip_id))
        return not frames.isdisjoint(self._store.images.list_marked())

    def _list_unfinished_copies(self) -> list[SourceFile]:
        """Return the clips from zips and uploads that an earlier run left. No scan finds them."""
        store = self._store
        runs = store.clips.read_timeline().group(store.clips.list_unfinished_frames())
        return [
            SourceFile(label, partial(open_content, path), path.stat().st_size, path, path)
            for frame in store.images.read_photos(first for first, *_ in runs)
            for path, label in [(frame.location.path, frame.location.label)]
            if frame.frame and frame.frame.clip_id not in self._problems
            if not (frame.location.signature or frame.missing)
        ]

    def _read_still(self, file: SourceFile) -> Content | None:
        """Return the photo of a clip's name, if the collection has taken that in or removed it."""
        still = file.still
        if still is None or any(label == still.label for label, _ in self._report.skipped):
            return None
        if file.is_named and still.path and not self._store.files.find_number(still.path):
            return None
        content = read_if_image(still)
        return None if isinstance(content, SkipReason) else content

    def _make_item(
        self, writer: ClipWriter, step: ClipStep, frame: DecodedFrame | None = None
    ) -> WorkItem[_Entry]:
        entry = _Entry(writer, step, is_frame=frame is not None)
        self._uncommitted.append(entry)
        return WorkItem(entry, frame, frame.bytes_in_memory if frame else 0)

    def _commit(self, finished: list[tuple[_Entry, ExtractedImage | str | None]]) -> None:
        """Store the entries up to the first frame that the workers still have."""
        for entry, outcome in finished:
            entry.outcome = outcome
        waiting = self._uncommitted
        with self._store.transaction():
            while waiting and (waiting[0].outcome or not waiting[0].is_frame):
                self._store_entry(waiting.popleft())

    def _store_entry(self, entry: _Entry) -> None:
        writer, step = entry.writer, entry.step
        step.problem = step.problem or self._problems[writer.clip_id]
        if step.problem and step.problem.kind is SkipKind.LIVE_PHOTO:
            self._store.files.unlink([writer.location.path])
        else:
            writer.write(step, entry.outcome)
        if step.is_last:
            self._problems[writer.clip_id] = writer.problem or step.problem
            self._count(writer, writer.problem or step.problem)
            self._bytes_of_finished += writer.file.size
        share = min(step.position.read_until / (step.duration or math.inf), 1)
        self._bytes_of_current = 0 if step.is_last else int(share * writer.file.size)

    def _count(self, writer: ClipWriter, problem: SkipReason | None) -> None:
        """Put a clip that has ended into the report."""
        frames = self._store.clips.list_frames(writer.clip_id)
        if not frames or (problem and problem.kind is SkipKind.LIVE_PHOTO):
            assert problem
            self._skip(writer.file, problem)
            return
        for number in frames:
            self._rescan.visit_image(number)
        if writer.has_added:
            self._report.added += 1
            self._report.clips += 1
        else:
            self._report.duplicates += 1
        if problem:
            self._report.warnings.append((writer.location.label, problem.detail))
