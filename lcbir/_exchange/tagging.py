"""Tagging photos through the XMP sidecars that lie beside them. No photo is opened for writing."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content, load_content, read_bytes, stage_atomically
from lcbir._core.paths import display_path, is_allowed
from lcbir._core.progress import Progress
from lcbir._core.reports import TagReport
from lcbir._core.siblings import Siblings, get_extension
from lcbir._core.types import Location, Photo
from lcbir._exchange.xmp import Sidecar
from segmentation.media import EXTENSIONS

# The characters that XML cannot hold, or that no keyword should.
CONTROL_CHARACTERS = re.compile("[\x00-\x1f\ufffe\uffff]")


@dataclass
class Tagger:
    """Writes one keyword into the sidecars of photos.

    Attributes
    ----------
    keyword : str
        The keyword.
    short_names : bool
        Whether a new sidecar is photo.xmp, and not photo.jpg.xmp.
    hierarchies : bool
        Whether to add the keyword to a sidecar's hierarchical keywords too.
    allowed : sequence of Path or None
        The only folders that may be written to, if there is such a limit.
    """

    keyword: str
    short_names: bool
    hierarchies: bool
    allowed: Sequence[Path] | None

    def __post_init__(self) -> None:
        if CONTROL_CHARACTERS.search(self.keyword):
            raise LcbirError("The search's name holds a control character: rename it first.")
        self._list_folder = cache(Siblings.in_folder)
        self._hidden_count = 0

    def run(self, photos: Sequence[Photo], progress: Progress) -> TagReport:
        """Tag every file of these photos. One that fails is reported, and stops nothing."""
        report = TagReport()
        for done, photo in enumerate(photos):
            progress("Writing keywords", done, len(photos))
            existing = [location for location in photo.locations if os.path.exists(location.path)]
            for location in existing or [photo.location]:
                try:
                    _check_taggable(photo, location)
                    changes = [self._tag(path) for path in self._find_sidecars(location.path)]
                except (LcbirError, OSError) as error:
                    report.skipped.append((location.label, str(getattr(error, "strerror", error))))
                    continue
                report.tagged += any(changes)
                report.unchanged += not any(changes)
        if self._hidden_count:
            report.notes.append(
                "Sidecars whose keyword hierarchy a photo manager may read instead, unless you "
                f"tag the hierarchies too: {self._hidden_count:,}."
            )
        return report

    def _find_sidecars(self, photo: Path) -> list[Path]:
        """Return the sidecars that a photo and its twins have, or else those to make."""
        siblings = self._list_folder(photo.parent)
        names = [photo.name, *siblings.list_twins(photo.name)]
        if not self.short_names:
            return [
                photo.with_name(sidecar)
                for name in names
                for sidecar in siblings.list_sidecars(name) or [f"{name}.xmp"]
            ]
        for other in siblings.list_namesakes(photo.name):
            if other not in names and get_extension(other) in EXTENSIONS:
                raise LcbirError(f"{display_path(other)} would share its sidecar; use full names")
        full = [sidecar for name in names for sidecar in siblings.list_xmp_files(name)]
        short = siblings.list_xmp_files(photo.stem) or [f"{photo.stem}.xmp"]
        return [photo.with_name(sidecar) for sidecar in full + short]

    def _tag(self, path: Path) -> bool:
        """Add the keyword to one sidecar, and return whether that changed it."""
        real = Path(os.path.realpath(path))
        try:
            if not is_allowed(real, self.allowed):
                raise LcbirError("it is outside the folders that this server may use")
            sidecar = Sidecar(read_bytes(load_content(real)) if real.exists() else b"")
            changed = sidecar.add_keyword(self.keyword, self.hierarchies)
            if changed:
                _write_sidecar(real, bytes(sidecar))
        except (LcbirError, OSError) as error:
            cause = getattr(error, "strerror", error)
            raise LcbirError(f"{display_path(path.name)} is left as it is: {cause}") from error
        self._hidden_count += sidecar.hides(self.keyword)
        return changed


def _check_taggable(photo: Photo, location: Location) -> None:
    if location.label != display_path(location.path):
        raise LcbirError("it came as an upload or in a zip; add its folder instead")
    if not os.path.exists(location.path):
        raise LcbirError("no such file; check that its drive is connected")
    if not location.is_unchanged() and hash_content(load_content(location.path)) != photo.id:
        raise LcbirError("it has changed since it was indexed; rescan it")


def _write_sidecar(path: Path, data: bytes) -> None:
    with stage_atomically(path, durable=path.exists()) as staged:
        staged.write_bytes(data)
        if path.exists():
            if not os.access(path, os.W_OK):
                raise LcbirError("it is read-only")
            shutil.copymode(path, staged)
