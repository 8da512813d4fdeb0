"""Keeping an `Index` on disk and up to date. Everything here may be deleted, and is then rebuilt.

A manifest names a folder and the valid length and checksum of each file in it. Files only grow,
and the manifest is replaced last, so neither a reader nor a crash meets half an update.
"""

import json
import shutil
import threading
import uuid
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from lcbir._errors import LcbirError, check_choice, disk_errors
from lcbir._retrieval.highlight import Layout
from lcbir._retrieval.index import STEPS, Index, quantise
from lcbir._retrieval.space import Space
from lcbir._storage.images import Store
from lcbir._values import Progress
from mil._bags import Stack

# Raise this when what is cached changes.
VERSION = 1
# A small collection is refitted at every change; a larger one when it has grown by this factor.
ALWAYS_REFIT, GROWTH = 300, 1.25
# Up to this many images an exact scan takes a few tens of milliseconds.
EXACT_IMAGES = 8_000
STEP_IMAGES, KEPT_LAYOUTS = 128, 1_000
# A larger file is trusted while its modification time is unchanged, and is mapped, not read.
SMALL_BYTES = 8_000_000


@dataclass
class Manifest:
    """`files` maps a name to its length, CRC-32 and modification time."""

    folder: str
    fitted_members: int
    images: int = 0
    last_id: str = ""
    files: dict[str, tuple[int, int, int]] = field(default_factory=dict)

    def fits(self, members: int) -> bool:
        grown = members > GROWTH * self.fitted_members
        return members == self.fitted_members or not (members <= ALWAYS_REFIT or grown)


class Caches:
    """One index for each way of matching, shared by every thread that has the collection."""

    def __init__(self, store: Store, features: str) -> None:
        self._store = store
        self.matches = ("content", "appearance") if features == "deep" else ("appearance",)
        self._folder = store.directory / "cache"
        self._layout = lru_cache(KEPT_LAYOUTS)(lambda number: Layout(store.labels(number)))
        self._lock = threading.Lock()
        self._open: dict[str, tuple[Manifest, Index]] = {}

    def get(self, match: str | None, progress: Progress) -> Index:
        """Return an index that holds every image stored so far."""
        match = match or self.matches[0]
        check_choice("way of matching", match, ("content", "appearance"))
        if match not in self.matches:
            raise LcbirError(
                "A classic collection can match by appearance only: to match by content, index "
                "the photos into a collection with deep features."
            )
        with self._lock, disk_errors():
            member = self._store.membership()
            members, images = int(member.sum()), len(member) - 1
            held = self._open.get(match)
            if not held or held[0].images < images or not held[0].fits(members):
                self._folder.mkdir(exist_ok=True)
                with FileLock(self._store.directory / "cache.lock"):
                    self._open[match] = self._update(match, members, images, progress)
            return self._open[match][1]

    def _update(
        self, match: str, members: int, images: int, progress: Progress
    ) -> tuple[Manifest, Index]:
        path = self._folder / f"{match}-{VERSION}.json"
        manifest = self._read(path)
        if manifest is None or not manifest.fits(members):
            progress("Preparing the search", 0, images)
            manifest = Manifest(f"{match}-{uuid.uuid4().hex}", members)
            (self._folder / manifest.folder).mkdir()
            Space.fit(self._store, match).save(self._folder / manifest.folder / "space.npz")
            self._register(manifest, "space.npz")
        space = Space.load(self._folder / manifest.folder / "space.npz", match)
        images = max(images, int(space.sample.max()))  # indexing may have gone on meanwhile
        while manifest.images < images:
            progress("Preparing the search", manifest.images, images)
            self._append(manifest, space, min(images, manifest.images + STEP_IMAGES))
            self._write(path, manifest)
        regions = Stack(
            self._array(manifest, "regions", np.int8).reshape(-1, len(space.smoothness)),
            self._array(manifest, "sizes", np.uint8).astype(int),
        )
        wholes = self._array(manifest, "wholes", np.float32).reshape(manifest.images, -1)
        large = manifest.images > EXACT_IMAGES
        codes = self._codes(manifest, regions.instances, progress) if large else None
        self._write(path, manifest)
        self._sweep(match, manifest)
        return manifest, Index(space, regions, wholes, self._layout, codes)

    def _read(self, path: Path) -> Manifest | None:
        """Return the manifest if its files are whole and describe this very database."""
        try:
            manifest = Manifest(**json.loads(path.read_bytes()))
            ours = self._store.number_of(manifest.last_id) == manifest.images
            whole = all(self._is_whole(manifest, name) for name in manifest.files)
            return manifest if ours and whole else None
        except (OSError, ValueError, TypeError):
            return None

    def _is_whole(self, manifest: Manifest, name: str) -> bool:
        length, checksum, modified = manifest.files[name]
        path = self._folder / manifest.folder / name
        status = path.stat()
        if length > SMALL_BYTES and (status.st_size, status.st_mtime_ns) == (length, modified):
            return True
        manifest.files[name] = length, checksum, status.st_mtime_ns
        return zlib.crc32(np.memmap(path, mode="r", shape=length).data) == checksum

    def _write(self, path: Path, manifest: Manifest) -> None:
        text = json.dumps(asdict(manifest)).encode()
        if not path.exists() or path.read_bytes() != text:
            path.with_suffix(".part").write_bytes(text)
            path.with_suffix(".part").replace(path)

    def _register(self, manifest: Manifest, name: str) -> None:
        path = self._folder / manifest.folder / name
        status = path.stat()
        manifest.files[name] = status.st_size, zlib.crc32(path.read_bytes()), status.st_mtime_ns

    def _append(self, manifest: Manifest, space: Space, last: int) -> None:
        bags, wholes = space.embed(self._store, range(manifest.images + 1, last + 1))
        sizes = np.array([len(bag) for bag in bags], np.uint8)
        parts = {"regions": quantise(np.concatenate(bags)), "sizes": sizes, "wholes": wholes}
        for name, array in parts.items():
            length, checksum, _ = manifest.files.get(name, (0, 0, 0))
            path, data = self._folder / manifest.folder / name, array.tobytes()
            with path.open("r+b" if length else "wb") as file:
                file.seek(length)
                file.write(data)
            modified = path.stat().st_mtime_ns
            manifest.files[name] = length + len(data), zlib.crc32(data, checksum), modified
        manifest.images, manifest.last_id = last, self._store.photos([last])[0].id

    def _array(self, manifest: Manifest, name: str, kind: type[np.generic]) -> np.ndarray:
        path, length = self._folder / manifest.folder / name, manifest.files[name][0]
        raw = np.memmap(path, mode="r", shape=length)
        return (np.array(raw) if length <= SMALL_BYTES else np.asarray(raw)).view(kind)

    def _codes(self, manifest: Manifest, rows: np.ndarray, progress: Progress) -> Any:
        """Return FAISS's fast-scan codes of the regions: four bits for each pair of dimensions."""
        import faiss

        folder, name = self._folder / manifest.folder, f"codes-{manifest.images}"
        if name not in manifest.files:
            if earlier := next((n for n in manifest.files if n.startswith("codes")), None):
                codes = faiss.read_index(str(folder / earlier))
                del manifest.files[earlier]
            else:
                width = rows.shape[1]
                codes = faiss.IndexPQFastScan(width, width // 2, 4, faiss.METRIC_INNER_PRODUCT)
                codes.train(rows[:: max(1, len(rows) // 4000)].astype(np.float32) / STEPS)
            for start in range(codes.ntotal, len(rows), 65_536):
                progress("Preparing the fast scan", start, len(rows))
                codes.add(rows[start : start + 65_536].astype(np.float32) / STEPS)
            faiss.serialize_index(codes).tofile(folder / name)
            self._register(manifest, name)
        return faiss.read_index(str(folder / name))

    def _sweep(self, match: str, manifest: Manifest) -> None:
        """Remove what earlier states left; Windows refuses while another process has it open."""
        for path in self._folder.glob(f"{match}-*/"):
            if path.name != manifest.folder:
                shutil.rmtree(path, ignore_errors=True)
        for path in (self._folder / manifest.folder).iterdir():
            if path.name not in manifest.files:
                with suppress(OSError):
                    path.unlink()
