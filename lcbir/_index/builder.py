"""Keeping an `Index` on disk, true to the database. It may be deleted, and is then made again.

A shelf is keyed by the versions and the sample that its space was fitted on. The database's
generation says whether anything changed, and each image's stamp says what.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._core.files import hash_content
from lcbir._core.progress import Progress
from lcbir._core.threads import map_in_threads
from lcbir._index.index import Index
from lcbir._index.index_files import IndexFiles
from lcbir._index.ivf_pq import IvfPqIndex, regions_in
from lcbir._index.projection import Projection
from lcbir._index.projection.approximate_scaler import ApproximateScaler
from lcbir._index.projection.fusion import concatenate_descriptors
from lcbir._index.region_map import RegionMap
from lcbir._index.segment import IMAGE, Segment
from lcbir._storage.descriptors import ImageVectors
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import WORDS, Descriptor

# Raise this when what is cached changes.
VERSION = 4
STAGE = "Preparing the search"
# Up to this many images an exact scan takes a few tens of milliseconds.
EXACT_IMAGES = 8_000
# For more images than this at once, it pays to find their regions' neighbours roughly.
ROUGH_IMAGES = 2_000
# Images are prepared a step at a time and saved a run at a time; saved runs merge up to a limit.
STEP_IMAGES, RUN_IMAGES, SEGMENT_IMAGES = 128, 4_096, 65_536
# Fewer images than this are prepared anew in a moment, so an outgrown shelf is of no use to them.
SERVING_IMAGES = 1_000
# An index keeps what it has read of so many images, as the next round asks for most of it again.
KEPT_LAYOUTS, KEPT_WORDS = 1_000, 128


@dataclass(frozen=True)
class IndexKind:
    """What an index holds: one descriptor, perhaps `joined` with the words."""

    descriptor: Descriptor
    joined: bool = False

    @property
    def shelf(self) -> str:
        return f"{self.descriptor.name}{'+words' * self.joined}.shelf"

    @property
    def next_shelf(self) -> str:
        return f"next-{self.shelf}"


class IndexBuilder:
    """One look at the database, and the work that brings a shelf up to it."""

    def __init__(
        self, store: Store, kind: IndexKind, shelf: IndexFiles, progress: Progress
    ) -> None:
        self._store, self._progress = store, progress
        self._descriptor, self._joined = kind.descriptor, kind.joined
        self._sample = store.images.sample()
        # Read before what it stands for, so that a change meanwhile is caught next time.
        self.generation, self.feature_version = store.generation(), store.feature_versions.current()
        self._state = [self.generation, len(self._sample)]
        self._words = partial(store.descriptors.read, self.feature_version, WORDS.name)
        self._shelf, self._versions = shelf, [VERSION, kind.descriptor.dimensions]
        self._notes = dict(shelf.notes) if shelf.notes.get("versions") == self._versions else {}
        self._segments: list[Segment] = []
        if self._notes:
            self._load()

    @cached_property
    def outgrown(self) -> bool:
        """Whether the shelf lacks the space that would be fitted now."""
        if self._is_current:
            return bool(self._notes["outgrown"])
        return not self._notes or self._notes["key"] != self._key

    def serves(self) -> bool:
        """Tell whether a ranking should use the shelf's space, rather than wait for a new one."""
        if not self._notes:
            return False
        if not self.outgrown or self._is_current:
            return True
        images = len(self._stamps[0])
        return images - len(self._lacking) >= max(SERVING_IMAGES, images / 2)

    def renew(self) -> None:
        """Start afresh if it is outgrown, and then catch up."""
        if self.outgrown:
            self._start()
        self._catch_up()

    def index(self) -> Index:
        """Catch up in the space that it has."""
        codes, words = self._catch_up(), self._words
        labels = partial(self._store.descriptors.labels, self.feature_version)
        return Index(
            self._descriptor,
            self.feature_version.number,
            self._space,
            self._segments,
            lru_cache(KEPT_LAYOUTS)(lambda number: RegionMap(labels(number))),
            lru_cache(KEPT_WORDS)(lambda n: next((one.regions for one in words([n])), None)),
            self._notes["gone"],
            codes,
        )

    @property
    def _is_current(self) -> bool:
        return self._notes.get("state") == self._state

    @cached_property
    def _key(self) -> str:
        numbers, stamps = self._stamps
        return hash_content(stamps[np.isin(numbers, self._sample)].tobytes())

    @property
    def _held(self) -> np.ndarray:
        rows = np.concatenate([np.empty(0, IMAGE), *(one.images for one in self._segments)])[::-1]
        return np.asarray(rows[np.unique(rows["number"], return_index=True)[1]])

    @cached_property
    def _lacking(self) -> np.ndarray:
        numbers, stamps = self._stamps
        return np.asarray(numbers[~np.isin(stamps, self._held["stamp"])])

    @cached_property
    def _stamps(self) -> tuple[np.ndarray, np.ndarray]:
        numbers, stamps = self._store.descriptors.stamps(
            self.feature_version, self._descriptor.name
        )
        if not self._joined:
            return numbers, stamps
        worded, theirs = self._store.descriptors.stamps(self.feature_version, WORDS.name)
        both, i, j = np.intersect1d(numbers, worded, return_indices=True)
        return both, stamps[i] ^ theirs[j]

    def _read(self, numbers: Iterable[int]) -> list[ImageVectors]:
        own = self._store.descriptors.read(self.feature_version, self._descriptor.name, numbers)
        if not self._joined:
            return own
        words = {one.number: one for one in self._words(one.number for one in own)}
        return [
            concatenate_descriptors(one, words[one.number]) for one in own if one.number in words
        ]

    def _load(self) -> None:
        self._space = Projection.from_bytes(self._shelf.get(self._notes["space"]).bytes)
        self._segments = [
            Segment.read(self._space, self._shelf.get(name), count)
            for name, count in self._notes["segments"]
        ]

    def _catch_up(self) -> IvfPqIndex | None:
        if not self._is_current:
            self._notes |= {"outgrown": self.outgrown, "state": None}
            lacking = self._lacking
            rough = ~np.isin(lacking, self._space.sample) & (len(lacking) > ROUGH_IMAGES)
            self._extend(lacking[~rough].tolist())
            if rough.any():
                self._extend(lacking[rough].tolist(), ApproximateScaler(self._space.scaler))
            self._notes["gone"] = np.setdiff1d(self._held["number"], self._stamps[0]).tolist()
            self._notes["state"] = self._state
        codes = self._codes() if sum(map(len, self._segments)) > EXACT_IMAGES else None
        self._commit()
        return codes

    def _start(self) -> None:
        self._progress(STAGE, 0, len(self._stamps[0]))
        if not (sample := self._read(self._sample)):
            raise LcbirError(
                f"No photo has its {self._descriptor.name} described yet: wait for the indexing, "
                "or run `lcbir redescribe` on the collection."
            )
        fit = Projection.fit_joined if self._joined else Projection.fit
        self._space, self._segments = fit(sample, self._descriptor.dimensions), []
        space = self._shelf.put([self._space.to_bytes()]).name
        self._notes = {"versions": self._versions, "key": self._key, "space": space}
        self.outgrown = False

    def _extend(self, numbers: list[int], rough: ApproximateScaler | None = None) -> None:
        for first in range(0, len(numbers), RUN_IMAGES):
            steps = self._steps(numbers, first)
            parts = map_in_threads(partial(Segment.prepared, self._space, rough=rough), steps)
            # Merging like sizes keeps the files few, and copies each image only a few times.
            while (
                self._segments
                and 0 < len(self._segments[-1]) <= sum(map(len, parts)) < SEGMENT_IMAGES
            ):
                parts.insert(0, self._segments.pop())
            if parts:
                self._segments.append(Segment.written(self._space, self._shelf, parts))
                self._commit()

    def _steps(self, numbers: list[int], first: int) -> Iterator[list[ImageVectors]]:
        for start in range(first, min(first + RUN_IMAGES, len(numbers)), STEP_IMAGES):
            self._progress(STAGE, start, len(numbers))
            if described := self._read(numbers[start : start + STEP_IMAGES]):
                yield described

    def _codes(self) -> IvfPqIndex:
        codes = (
            IvfPqIndex.read(self._shelf, self._notes["codes"])
            if "codes" in self._notes
            else IvfPqIndex.trained(self._shelf, self._segments)
        )
        while len(codes) < regions_in(self._segments):
            codes = codes.extended(self._shelf, self._segments, self._progress)
            self._notes["codes"] = list(codes.parts)
            self._commit()
        return codes

    def _commit(self) -> None:
        segments = [(one.blob.name, len(one)) for one in self._segments if one.blob]
        others = [self._notes["space"], *self._notes.get("codes", [])]
        self._notes["segments"] = segments
        self._shelf.commit(self._notes, [*others, *(name for name, _ in segments)])
