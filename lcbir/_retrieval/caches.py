"""Keeping an `Index` on disk, true to the database. It may be deleted, and is then made again.

The caches are keyed by the versions and the sample that the space was fitted on. Within one key,
the database's generation says whether anything changed, and each image's stamp says what.
"""

import re
import shutil
import threading
from collections.abc import Callable, Container
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np

from lcbir._errors import LcbirError, check_choice, disk_errors
from lcbir._retrieval.index import Index
from lcbir._retrieval.layout import Layout
from lcbir._retrieval.segment import IMAGE, STEPS, Segment
from lcbir._retrieval.shelf import Shelf
from lcbir._retrieval.space import SAMPLE_IMAGES, Space
from lcbir._storage.editions import Edition
from lcbir._storage.store import Store
from lcbir._util.files import content_id
from lcbir._util.progress import Progress, holding
from segmentation.extractors.descriptors import DESCRIPTORS, Descriptor

# Raise this when what is cached changes.
VERSION = 2
STAGE = "Preparing the search"
# Up to this many images an exact scan takes a few tens of milliseconds.
EXACT_IMAGES = 8_000
# Images are prepared a step at a time and saved a run at a time; saved runs merge up to a limit.
STEP_IMAGES, RUN_IMAGES, SEGMENT_IMAGES = 128, 4_096, 65_536
KEPT_LAYOUTS = 1_000
EARLIER_CACHES = re.compile(r"(content|appearance)-(1\.json|1\.part|[0-9a-f]{32})")


class Caches:
    """One index for each descriptor, shared by every thread that has the collection."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._open: dict[str, tuple[str, Index]] = {}
        self._layouts: dict[int, Callable[[int], Layout]] = {}

    def matches(self) -> list[str]:
        """Return the descriptors that a search can match by, the default first."""
        layers = self._store.editions.current().layers
        if not (known := [name for name in DESCRIPTORS if name in layers]):
            raise LcbirError(
                f"This lcbir has none of the collection's descriptors ({', '.join(layers)}): "
                "upgrade lcbir, or run `lcbir redescribe` on the collection."
            )
        return known

    def checked(self, match: str | None) -> str | None:
        """Return a way of matching as settings hold it, which is None for the default."""
        if match is None:
            return None
        check_choice("way of matching", match, DESCRIPTORS)
        if match not in (matches := self.matches()):
            raise LcbirError(
                f"This collection can match by {' or '.join(matches)} only: to match by {match}, "
                f"run `lcbir redescribe{' --features deep' * DESCRIPTORS[match].learned}` on it."
            )
        return None if match == matches[0] else match

    def get(self, match: str | None, progress: Progress) -> Index:
        """Return an index of every image that has the descriptor so far."""
        descriptor = DESCRIPTORS[match or self.matches()[0]]
        with self._lock, disk_errors():
            generation, index = self._open.get(descriptor.name, ("", None))
            if index is None or generation != self._store.generation() or not index.intact:
                with holding(self._store.directory / "cache.lock", STAGE, progress):
                    update = _Update(self._store, descriptor, progress)
                    index = update.run(self._layouts_of(update.edition))
                self._open[descriptor.name] = update.generation, index
            return index

    def _layouts_of(self, edition: Edition) -> Callable[[int], Layout]:
        if edition.number not in self._layouts:
            labels = partial(self._store.descriptors.labels, edition)
            self._layouts = {edition.number: lru_cache(KEPT_LAYOUTS)(lambda n: Layout(labels(n)))}
        return self._layouts[edition.number]


def delete_caches(store: Store, names: Container[str]) -> None:
    """Delete these descriptors' caches and those of format 1, and nothing of anyone else's."""
    folder = store.directory / "cache"
    for path in folder.glob("*"):
        if path.name.removesuffix(".shelf") in names or EARLIER_CACHES.fullmatch(path.name):
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()
    with suppress(OSError):
        folder.rmdir()


class _Update:
    def __init__(self, store: Store, descriptor: Descriptor, progress: Progress) -> None:
        self._store, self._descriptor, self._progress = store, descriptor, progress
        self._sample = store.images.sample(SAMPLE_IMAGES)
        # Read before what it stands for, so that a change meanwhile is caught next time.
        self.generation, self.edition = store.generation(), store.editions.current()
        self._read = partial(store.descriptors.read, self.edition, descriptor.name)
        self._shelf = Shelf(store.directory / "cache" / f"{descriptor.name}.shelf")
        self._versions = [VERSION, SAMPLE_IMAGES, descriptor.dimensions]
        self._notes = dict(self._shelf.notes)
        self._segments: list[Segment] = []

    def run(self, layout: Callable[[int], Layout]) -> Index:
        if self._notes.get("state") == [*self._versions, self.generation]:
            self._load()
        else:
            self._catch_up()
        codes = self._codes() if sum(map(len, self._segments)) > EXACT_IMAGES else None
        self._commit()
        gone = self._notes["gone"]
        return Index(
            self._descriptor, self.edition.number, self._space, self._segments, layout, gone, codes
        )

    def _load(self) -> None:
        self._space = Space.from_bytes(self._shelf.get(self._notes["space"]).bytes)
        self._segments = [
            Segment.read(self._space, self._shelf.get(name), count)
            for name, count in self._notes["segments"]
        ]

    def _catch_up(self) -> None:
        numbers, stamps = self._store.descriptors.stamps(self.edition, self._descriptor.name)
        key = content_id(
            np.append(self._versions, stamps[np.isin(numbers, self._sample)]).tobytes()
        )
        if self._notes.get("key") == key:
            self._load()
        else:
            self._start(key, len(numbers))
        self._notes["state"] = None
        rows = np.concatenate([np.empty(0, IMAGE), *(one.images for one in self._segments)])[::-1]
        held = rows[np.unique(rows["number"], return_index=True)[1]]
        self._extend(numbers[~np.isin(stamps, held["stamp"])].tolist())
        self._notes["gone"] = np.setdiff1d(held["number"], numbers).tolist()
        self._notes["state"] = [*self._versions, self.generation]

    def _start(self, key: str, images: int) -> None:
        self._progress(STAGE, 0, images)
        if not (sample := self._read(self._sample)):
            raise LcbirError(
                f"No photo has its {self._descriptor.name} described yet: wait for the indexing, "
                "or run `lcbir redescribe` on the collection."
            )
        delete_caches(self._store, [])
        self._space = Space.fit(sample, self._descriptor.dimensions)
        self._notes = {"key": key, "space": self._shelf.put([self._space.to_bytes()]).name}

    def _extend(self, numbers: list[int]) -> None:
        for first in range(0, len(numbers), RUN_IMAGES):
            parts = []
            for start in range(first, min(first + RUN_IMAGES, len(numbers)), STEP_IMAGES):
                self._progress(STAGE, start, len(numbers))
                if described := self._read(numbers[start : start + STEP_IMAGES]):
                    parts.append(Segment.prepared(self._space, described))
            # Merging like sizes keeps the files few, and copies each image only a few times.
            while (
                self._segments
                and 0 < len(self._segments[-1]) <= sum(map(len, parts)) < SEGMENT_IMAGES
            ):
                parts.insert(0, self._segments.pop())
            if parts:
                self._segments.append(Segment.written(self._space, self._shelf, parts))
                self._commit()

    def _codes(self) -> Any:
        """Return FAISS's fast-scan codes of the regions: four bits for each pair of dimensions."""
        import faiss

        regions = [segment.regions for segment in self._segments]
        total, width = sum(map(len, regions)), regions[0].shape[1]
        if "codes" in self._notes:
            codes = faiss.deserialize_index(self._shelf.get(self._notes["codes"]).bytes)
        else:
            codes = faiss.IndexPQFastScan(width, width // 2, 4, faiss.METRIC_INNER_PRODUCT)
            some = np.concatenate([rows[:: max(1, total // 4000)] for rows in regions])
            codes.train(some.astype(np.float32) / STEPS)
        if codes.ntotal < total:
            for rows, first in zip(regions, np.cumsum([0, *map(len, regions)]), strict=False):
                for start in range(codes.ntotal - first, len(rows), 65_536):
                    self._progress("Preparing the fast scan", codes.ntotal, total)
                    codes.add(rows[start : start + 65_536].astype(np.float32) / STEPS)
            self._notes["codes"] = self._shelf.put([faiss.serialize_index(codes)]).name
        return codes

    def _commit(self) -> None:
        segments = [(one.blob.name, len(one)) for one in self._segments if one.blob]
        others = [self._notes[name] for name in ("space", "codes") if name in self._notes]
        self._notes["segments"] = segments
        self._shelf.commit(self._notes, [*others, *(name for name, _ in segments)])
