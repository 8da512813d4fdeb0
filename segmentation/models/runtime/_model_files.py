"""A network's files: assembled once from its official weights, and stored in the user's cache.

The part "network.onnx" is stored as "network-<its SHA-256>.onnx", so that a file which is damaged
or half written is noticed, and built again. A note beside it spares that check while the file
is unchanged.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from segmentation.models.runtime._download import (
    DownloadProgress,
    ModelUnavailableError,
    WeightsFile,
    compute_checksum,
    get_cache_folder,
    ignore_progress,
    make_disk_error,
)


@dataclass(frozen=True)
class ModelFiles:
    """The files that a network runs from, and how to make them.

    Attributes
    ----------
    name : str
        The start of its folder's name in the cache.
    version : int
        Raise it when a part changes, so that users' caches are rebuilt. A new part needs none.
    sources : sequence of WeightsFile
        The published files that it is made from.
    parts : sequence of str
        The names of the files that it consists of.
    build : callable
        Takes the path of each source, and yields the bytes of each part.
    """

    name: str
    version: int
    sources: Sequence[WeightsFile]
    parts: Sequence[str]
    build: Callable[..., Iterable[bytes]]

    @property
    def folder(self) -> Path:
        """Its folder in the cache, which may not exist yet."""
        return get_cache_folder() / f"{self.name}-{self.sources[0].sha256[:12]}-{self.version}"

    def is_built(self) -> bool:
        """Tell whether all its parts are there and intact."""
        return _find_intact_parts(self.folder, self.parts) is not None

    def prepare(self, progress: DownloadProgress = ignore_progress) -> list[Path]:
        """Return the path of each part, downloading and building unless all are intact."""
        folder = self.folder
        if paths := _find_intact_parts(folder, self.parts):
            return paths
        try:
            source_paths = [source.fetch(progress) for source in self.sources]
            return build_parts(folder, self.parts, lambda: self.build(*source_paths))
        except (OSError, ModelUnavailableError) as error:
            # Another process may have built it meanwhile, and deleted the download.
            if paths := _find_intact_parts(folder, self.parts):
                return paths
            raise (make_disk_error(error) if isinstance(error, OSError) else error) from None


def delete_used_downloads(models: Sequence[ModelFiles]) -> None:
    """Delete the weights from which every one of these models that needs them has been built."""
    for source in (model.sources[0] for model in models):
        users = (model for model in models if model.sources[0].repository == source.repository)
        if source.download_folder.exists() and all(model.is_built() for model in users):
            source.delete_downloads()


def build_parts(
    folder: Path, parts: Sequence[str], build: Callable[[], Iterable[bytes]]
) -> list[Path]:
    """Return the path of each part, calling `build` unless another process has just done so."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "building.lock"):
        if paths := _find_intact_parts(folder, parts):
            return paths
        return [_write_part(folder / part, data) for part, data in zip(parts, build(), strict=True)]


def _find_intact_parts(folder: Path, parts: Sequence[str]) -> list[Path] | None:
    """Return the path of each part, or None if any is missing or damaged."""
    intact = {
        path.stem.partition("-")[0] + path.suffix: path
        for path in folder.glob("[!.]*-*")
        if _is_intact(path)
    }
    return [intact[part] for part in parts] if intact.keys() >= set(parts) else None


def _write_part(part: Path, data: bytes) -> Path:
    path = part.with_stem(f"{part.stem}-{hashlib.sha256(data).hexdigest()}")
    # An intact file is left alone, since another process may be using it.
    if not (path.exists() and _is_intact(path)):
        try:
            path.write_bytes(data)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
    return path


def _is_intact(path: Path) -> bool:
    status, note = path.stat(), path.with_name(f".{path.name}.checked")
    signature = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    with suppress(OSError, ValueError):
        if note.read_text() == signature:
            return True
    is_intact = path.stem.endswith(compute_checksum(path))
    if is_intact:
        with suppress(OSError):  # a cache that takes no writes is checked each time
            note.write_text(signature)
    return is_intact
