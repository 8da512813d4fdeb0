"""A network's files: assembled once from its official weights, and kept in the user's cache."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from segmentation.models._download import Progress, Source, checksum


@dataclass(frozen=True)
class Model:
    """`build(*files of the sources)` yields the `parts`. Raise `version` when they change."""

    name: str
    version: int
    sources: Sequence[Source]
    parts: Sequence[str]
    build: Callable[..., Iterable[bytes]]

    @property
    def folder(self) -> Path:
        home = Path(os.environ.get("LCBIR_CACHE") or user_cache_path("lcbir", appauthor=False))
        return home / f"{self.name}-{self.sources[0].sha256[:12]}-{self.version}"

    def prepare(self, progress: Progress = lambda done, total: None) -> list[Path]:
        """Return the parts' files, building them if one is not whole."""
        if found := self._whole(folder := self.folder):
            return found
        files = [source.fetch(progress) for source in self.sources]
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "building.lock"):
            return self._whole(folder) or [
                _keep(folder / part, data)
                for part, data in zip(self.parts, self.build(*files), strict=True)
            ]

    def _whole(self, folder: Path) -> list[Path]:
        """A file's name holds its checksum, so one that is damaged or half written is noticed."""
        found = {
            path.stem.partition("-")[0] + path.suffix: path
            for path in folder.glob("*-*")
            if path.stem.endswith(checksum(path))
        }
        return [found[part] for part in self.parts] if found.keys() >= set(self.parts) else []


def _keep(part: Path, data: bytes) -> Path:
    path = part.with_stem(f"{part.stem}-{hashlib.sha256(data).hexdigest()}")
    if not (path.exists() and path.stem.endswith(checksum(path))):  # a whole one may be in use
        path.write_bytes(data)
    return path
