"""Giving photos a keyword, and taking it off others, through the sidecars beside them."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import read_limited, stage_atomically
from lcbir._core.paths import display_path, is_allowed
from lcbir._core.private_folders import find_private_folder
from lcbir._core.progress import Progress
from lcbir._core.reports import TagReport
from lcbir._core.siblings import Siblings, get_extension, is_raw
from lcbir._core.sidecars import MAX_SIDECAR_BYTES
from lcbir._core.text import normalize_words
from lcbir._core.types import Location, Photo, hash_clip
from lcbir._exchange.keywords.embedded import copy_embedded_metadata
from lcbir._exchange.keywords.xmp import FLAT, Sidecar
from lcbir._ingest.pairs import compare_files, list_true_twins

# The characters that XML cannot hold, or that no keyword should.
CONTROL_CHARACTERS = re.compile("[\x00-\x1f\ufffe\uffff]")
STAGE = "Writing keywords"

# Each sidecar of a photo, with the photo's files that it speaks for.
SidecarOwners = dict[Path, list[Path]]


def check_keyword(keyword: str) -> str:
    """Return a keyword as it is written, or raise if it cannot be one."""
    if not isinstance(keyword, str) or not re.search(r"[^\s|]", keyword):
        raise LcbirError(f"The keyword is {keyword!r}: give some text.")
    if CONTROL_CHARACTERS.search(keyword):
        raise LcbirError(f"The keyword {keyword!r} holds a control character: give another.")
    return str(normalize_words(keyword))


def _is_read_by_lightroom(name: str) -> bool:
    """Tell whether Lightroom reads a file's sidecar. It does only for a camera's own RAW."""
    return is_raw(name) and get_extension(name) != "dng"


@dataclass
class Tagger:
    """One run of writing a keyword.

    Attributes
    ----------
    keyword : str
        The keyword, as `check_keyword` returns it.
    short_names : bool
        Whether a new sidecar is photo.xmp, as Lightroom needs, and not photo.jpg.xmp.
    allowed : sequence of Path or None
        The only folders that may be written to, if there is such a limit.
    identify : callable
        Returns the number of the stored image that a changed file holds, if it holds one.
    """

    keyword: str
    short_names: bool
    allowed: Sequence[Path] | None
    identify: Callable[[Path], object]
    _report: TagReport = field(default_factory=TagReport, init=False)
    _tagged_sidecars: set[Path] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self._list_folder = cache(Siblings.in_folder)

    def run(
        self, relevant: Sequence[Photo], irrelevant: Sequence[Photo], progress: Progress
    ) -> TagReport:
        """Tag every file of some photos, and untag others. One that fails stops nothing."""
        steps = [(self._tag, photo) for photo in relevant]
        steps += [(self._untag, photo) for photo in irrelevant]
        for done, (change, photo) in enumerate(steps):
            progress(STAGE, done, len(steps))
            existing = [location for location in photo.locations if os.path.exists(location.path)]
            for location in existing or [photo.location]:
                with self._report_errors(location):
                    change(photo, location)
        if count := self._report.not_for_lightroom:
            self._report.notes.append(
                "Lightroom reads only the photo.xmp of a camera's own RAW, and no sidecar of a "
                f"JPEG, TIFF or DNG. Photos whose keyword only other programs will see: {count:,}."
            )
        return self._report

    def _tag(self, photo: Photo, location: Location) -> None:
        self._check_taggable(photo, location)
        sidecars = self._choose_sidecars(location.path)

        def add_keyword(sidecar: Sidecar, owners: Sequence[Path]) -> None:
            # A sidecar with nothing but flat keywords hides the photo's, as an empty one would.
            if sidecar.has_only(FLAT):
                for owner in owners:
                    copy_embedded_metadata(owner, sidecar)
            sidecar.add_keyword(self.keyword)

        changes = [self._edit(path, owners, add_keyword) for path, owners in sidecars.items()]
        self._tagged_sidecars.update(sidecars)
        short_name_owners = (
            owner
            for path, owners in sidecars.items()
            for owner in owners
            if owner.stem == path.stem
        )
        if self.short_names and not any(_is_read_by_lightroom(o.name) for o in short_name_owners):
            self._report.not_for_lightroom += 1
        elif any(changes):
            self._report.tagged += 1
        else:
            self._report.unchanged += 1

    def _untag(self, photo: Photo, location: Location) -> None:
        path = location.path
        siblings = self._list_folder(path.parent)
        names = [path.stem, path.name, *siblings.list_twins(path.name)]
        # Most irrelevant photos never had the keyword, and are spared every other check.
        nearby = (path.with_name(xmp) for name in names for xmp in siblings.list_xmp_files(name))
        if not any(map(self._holds_keyword, nearby)):
            return
        self._check_taggable(photo, location)
        changes = [
            self._edit(sidecar, owners, lambda xmp, _: xmp.remove_keyword(self.keyword))
            for sidecar, owners in self._choose_sidecars(path).items()
            if sidecar.exists() and sidecar not in self._tagged_sidecars
        ]
        self._report.untagged += any(changes)

    def _check_taggable(self, photo: Photo, location: Location) -> None:
        if location.label != display_path(location.path):
            raise LcbirError("it came as an upload or in a zip; add its folder instead")
        if not os.path.exists(location.path):
            raise LcbirError("no such file; check that its drive is connected")
        if folder := find_private_folder(location.path.parent):
            raise LcbirError(
                f"it lies in {display_path(folder)}, which belongs to another program; export the "
                "photo from there, and add that file"
            )
        if location.is_unchanged():
            return
        if photo.frame:
            is_same = hash_clip(location.path) == photo.frame.clip_id
        else:
            is_same = self.identify(location.path) == photo.number
        if not is_same:
            raise LcbirError("it has changed since it was indexed; rescan it")

    def _holds_keyword(self, path: Path) -> bool:
        try:
            sidecar = self._read(path)
        except LcbirError:
            return False
        before = bytes(sidecar)
        sidecar.remove_keyword(self.keyword)
        return bytes(sidecar) != before

    def _choose_sidecars(self, photo: Path) -> SidecarOwners:
        """Return the sidecars that a photo and its twins have, and those to make where none is.

        No file gets a second one, since a manager would read one of the two and miss the other.
        """
        siblings = self._list_folder(photo.parent)
        files = [photo, *list_true_twins(photo, siblings)]
        sidecars: SidecarOwners = {
            photo.with_name(name): [file]
            for file in files
            for name in siblings.list_xmp_files(file.name)
        }
        lacking = [file for file in files if not siblings.list_xmp_files(file.name)]
        short_names = siblings.list_xmp_files(photo.stem)
        needs_short_name = bool(short_names or (self.short_names and lacking))
        others = [photo.with_name(name) for name in siblings.list_namesakes(photo.name)]
        other_pictures = [
            other
            for other in others
            if needs_short_name and other not in files and not compare_files(photo, other)
        ]
        # By custom, a RAW has the short name before any other file of its stem.
        if needs_short_name and (
            not other_pictures or (_has_raw(files) and not _has_raw(other_pictures))
        ):
            names = short_names or [f"{photo.stem}.xmp"]
            return sidecars | {photo.with_name(name): lacking or files for name in names}
        belongs_to_other_raw = _has_raw(other_pictures) and not _has_raw(files)
        if other_pictures and lacking and (self.short_names or not belongs_to_other_raw):
            raise LcbirError(
                f"{display_path(other_pictures[0].name)} is another picture, and would share its "
                "sidecar; rename one of the two"
            )
        return sidecars | {file.with_name(f"{file.name}.xmp"): [file] for file in lacking}

    def _read(self, path: Path) -> Sidecar:
        if not is_allowed(path, self.allowed):
            raise LcbirError("it is outside the folders that this server may use")
        if not path.exists():
            return Sidecar()
        return Sidecar(read_limited(path, MAX_SIDECAR_BYTES, "move it away"))

    def _edit(
        self, path: Path, owners: Sequence[Path], change: Callable[[Sidecar, Sequence[Path]], None]
    ) -> bool:
        """Change one sidecar, and return whether that made it different."""
        try:
            sidecar = self._read(path)
            before = bytes(sidecar)
            change(sidecar, [owner for owner in owners if is_allowed(owner, self.allowed)])
            if bytes(sidecar) == before:
                return False
            _write_sidecar(Path(os.path.realpath(path)), bytes(sidecar))
        except (LcbirError, OSError) as error:
            cause = str(getattr(error, "strerror", error)).rstrip(".")
            raise LcbirError(f"{display_path(path.name)} is left as it is: {cause}") from error
        return True

    @contextmanager
    def _report_errors(self, location: Location) -> Iterator[None]:
        try:
            yield
        except (LcbirError, OSError) as error:
            self._report.skipped.append((location.label, str(getattr(error, "strerror", error))))


def _has_raw(files: Sequence[Path]) -> bool:
    return any(is_raw(file.name) for file in files)


def _write_sidecar(path: Path, data: bytes) -> None:
    with stage_atomically(path, durable=path.exists()) as staged:
        staged.write_bytes(data)
        if path.exists():
            if not os.access(path, os.W_OK):
                raise LcbirError("it is read-only")
            shutil.copymode(path, staged)
