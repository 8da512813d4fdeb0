"""A network's files: assembled once from its official weights, and kept in the user's cache."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from segmentation.models.runtime._download import Progress, WeightsFile, checksum, ignore_progress


@dataclass(frozen=True)
class ModelFiles:
    """`build(*files of the sources)` yields the `parts`. Raise `version` when they change."""

    name: str
    version: int
    sources: Sequence[WeightsFile]
    parts: Sequence[str]
    build: Callable[..., Iterable[bytes]]

    @property
    def folder(self) -> Path:
        home = Path(os.environ.get("LCBIR_CACHE") or user_cache_path("lcbir", appauthor=False))
        return home / f"{self.name}-{self.sources[0].sha256[:12]}-{self.version}"

    def prepare(self, progress: Progress = ignore_progress) -> list[Path]:
        """Return the parts' files, building them if one is not whole."""
        if found := _whole(folder := self.folder, self.parts):
            return found
        files = [source.fetch(progress) for source in self.sources]
        return built(folder, self.parts, lambda: self.build(*files))


def built(folder: Path, parts: Sequence[str], build: Callable[[], Iterable[bytes]]) -> list[Path]:
    """Return the parts' files, which `build` yields unless another process has just made them."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "building.lock"):
        return _whole(folder, parts) or [
            _keep(folder / part, data) for part, data in zip(parts, build(), strict=True)
        ]


def _whole(folder: Path, parts: Sequence[str]) -> list[Path]:
    """A file's name holds its checksum, so one that is damaged or half written is noticed."""
    found = {
        path.stem.partition("-")[0] + path.suffix: path
        for path in folder.glob("*-*")
        if path.stem.endswith(checksum(path))
    }
    return [found[part] for part in parts] if found.keys() >= set(parts) else []


def _keep(part: Path, data: bytes) -> Path:
    path = part.with_stem(f"{part.stem}-{hashlib.sha256(data).hexdigest()}")
    if not (path.exists() and path.stem.endswith(checksum(path))):  # a whole one may be in use
        path.write_bytes(data)
    return path
