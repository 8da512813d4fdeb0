"""Tagging photos by the sidecars that lie beside them. No photo is opened for writing."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.files import atomic_path, hash_content, load_content, read_bytes
from lcbir._core.paths import display_path, is_allowed
from lcbir._core.progress import Progress
from lcbir._core.reports import TagReport
from lcbir._core.siblings import Siblings, file_extension
from lcbir._core.types import Location, Photo
from lcbir._exchange.xmp import Sidecar
from segmentation.media import EXTENSIONS

NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


@dataclass
class Tagger:
    """A new sidecar is photo.jpg.xmp, or photo.xmp if `short`. Nothing outside `within` changes."""

    keyword: str
    short: bool
    hierarchies: bool
    within: Sequence[Path] | None

    def __post_init__(self) -> None:
        if NOT_XML.search(self.keyword):
            raise LcbirError("The search's name holds a control character: rename it first.")
        self._siblings, self._hidden = cache(Siblings.in_folder), 0

    def run(self, photos: Sequence[Photo], progress: Progress) -> TagReport:
        report = TagReport()
        for done, photo in enumerate(photos):
            progress("Writing keywords", done, len(photos))
            for place in [p for p in photo.locations if os.path.exists(p.path)] or [photo.location]:
                try:
                    self._check(photo, place)
                    changed = [self._tag(sidecar) for sidecar in self._sidecars(place.path)]
                except (LcbirError, OSError) as error:
                    report.skipped.append((place.label, str(getattr(error, "strerror", error))))
                    continue
                report.tagged += any(changed)
                report.unchanged += not any(changed)
        if self._hidden:
            report.notes.append(
                "Sidecars whose keyword hierarchy a photo manager may read instead, unless you "
                f"tag the hierarchies too: {self._hidden:,}."
            )
        return report

    def _check(self, photo: Photo, place: Location) -> None:
        if place.label != display_path(place.path):
            raise LcbirError("it came as an upload or in a zip; add its folder instead")
        if not os.path.exists(place.path):
            raise LcbirError("no such file; check that its drive is connected")
        if not place.unchanged() and hash_content(load_content(place.path)) != photo.id:
            raise LcbirError("it has changed since it was indexed; rescan it")

    def _sidecars(self, photo: Path) -> list[Path]:
        """Return the sidecars that it and its twins have, or else those to make."""
        beside = self._siblings(photo.parent)
        names = [photo.name, *beside.twins(photo.name)]
        if not self.short:
            found = (one for name in names for one in beside.sidecars(name) or [f"{name}.xmp"])
            return list(map(photo.with_name, found))
        others = (one for one in beside.namesakes(photo.name) if one not in names)
        if other := next((one for one in others if file_extension(one) in EXTENSIONS), None):
            raise LcbirError(f"{display_path(other)} would share its sidecar; use full names")
        full = [one for name in names for one in beside.named_xmp(name)]
        short = beside.named_xmp(photo.stem) or [f"{photo.stem}.xmp"]
        return list(map(photo.with_name, full + short))

    def _tag(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        try:
            if not is_allowed(real, self.within):
                raise LcbirError("it is outside the folders that this server may use")
            sidecar = Sidecar(read_bytes(load_content(real)) if real.exists() else b"")
            if changed := sidecar.add(self.keyword, self.hierarchies):
                _write(real, bytes(sidecar))
        except (LcbirError, OSError) as error:
            cause = getattr(error, "strerror", error)
            raise LcbirError(f"{display_path(path.name)} is left as it is: {cause}") from error
        self._hidden += sidecar.hides(self.keyword)
        return changed


def _write(path: Path, data: bytes) -> None:
    with atomic_path(path, durable=path.exists()) as partial:
        partial.write_bytes(data)
        if path.exists():
            if not os.access(path, os.W_OK):
                raise LcbirError("it is read-only")
            shutil.copymode(path, partial)
