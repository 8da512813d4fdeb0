"""Storing one clip's frames as they arrive."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from lcbir._core.sidecars import OutsideMetadata
from lcbir._core.types import Location
from lcbir._ingest.clip_decoder import ClipStep
from lcbir._ingest.extract import ExtractedImage
from lcbir._ingest.source_files import SourceFile
from lcbir._storage.clips import make_frame_id
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.ignored_files import SkipKind, SkipReason
from lcbir._storage.store import Store


@dataclass
class ClipWriter:
    """One file's clip on its way into a collection. The caller of `write` holds a transaction.

    Attributes
    ----------
    file, clip_id, location
        The file, the hash of its content, and where it stays.
    sets_date : bool
        Whether it has or had a sidecar. A copy without one never overrules another's date.
    has_added : bool
        Whether it has brought any frame that the collection lacked.
    problem : SkipReason or None
        Why a frame could not be described. The clip then stays unfinished from that frame on.
    """

    store: Store
    version: FeatureVersion
    file: SourceFile
    clip_id: str
    location: Location
    sets_date: bool
    has_added: bool = field(default=False, init=False)
    problem: SkipReason | None = field(default=None, init=False)
    _has_claimed_path: bool = field(default=False, init=False)

    def write(self, step: ClipStep, frame: ExtractedImage | str | None) -> None:
        """Store how far a step has read, with the frame that was kept there, if one was."""
        clips = self.store.clips
        if isinstance(frame, str):
            self.problem = self.problem or SkipReason(SkipKind.FAILED, frame, is_transient=True)
        read_until, last_kept = step.position
        if not self.problem and last_kept is not None:
            if isinstance(frame, ExtractedImage):
                self._add_frame(frame, last_kept, step.taken)
            clips.advance(self.clip_id, read_until)
        if step.is_last and (stored := clips.find(self.clip_id)):
            if step.is_at_end and not self.problem:
                clips.finish(self.clip_id)
            self._link_all_frames(stored.taken)

    @cached_property
    def _outside(self) -> OutsideMetadata:
        return self.file.read_outside_metadata()

    def _add_frame(self, frame: ExtractedImage, time: float, taken: datetime | None) -> None:
        store, frame_id = self.store, make_frame_id(self.clip_id, time)
        self._claim_path()
        known = store.images.find_number(frame_id)
        number = known or self._find_before_edit(frame, time)
        is_edited = number != known
        if number is None:
            frame = replace(frame, taken=self._outside.choose_date(taken))
            number = frame.insert(store, self.version, frame_id, self.location)
        else:
            store.images.change_id(number, frame_id)
            store.images.set_dates({number: self._outside.choose_date(taken)})
        store.clips.add_frame(self.clip_id, taken, number, time)
        self.has_added |= store.files.add(number, self.location) and not is_edited

    def _find_before_edit(self, frame: ExtractedImage, time: float) -> int | None:
        """Return the same frame as the file held it before its metadata was edited."""
        earlier = self.store.clips.list_replaced_frames(self.location.path, time)
        read_thumbnail = self.store.images.read_thumbnail
        return next((each for each in earlier if read_thumbnail(each) == frame.thumbnail), None)

    def _claim_path(self) -> None:
        """Let go of whatever else the file held, and give it the frames that are stored already."""
        if self._has_claimed_path:
            return
        self._has_claimed_path = True
        store, path = self.store, self.location.path
        frames = store.clips.list_frames(self.clip_id)
        if store.files.find_number(path) not in frames:
            store.files.unlink([path], "replaced")
        for number in frames:
            self.has_added |= store.files.add(number, self.location)

    def _link_all_frames(self, taken: datetime | None) -> None:
        """Give every file of the clip all of its frames, and those their date."""
        store = self.store
        self._claim_path()
        frames = store.clips.list_frames(self.clip_id)
        store.images.readmit(frames[0])
        (first,) = store.images.read_photos(frames[:1])
        for location in first.locations:
            for number in frames if location != self.location else ():
                store.files.add(number, location)
        if self.sets_date or not first.taken:
            store.images.set_dates(dict.fromkeys(frames, self._outside.choose_date(taken)))
