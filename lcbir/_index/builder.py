"""Computing an index's files from the database, in steps that each leave the folder valid."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._core.progress import Progress
from lcbir._core.threads import map_in_threads
from lcbir._index.faiss_setup import FaissIndex
from lcbir._index.index_files import IndexFiles
from lcbir._index.ivf_pq import IvfPqIndex
from lcbir._index.manifest import VERSION, Manifest
from lcbir._index.projection import ApproximateScaler, Projection
from lcbir._index.segment import IMAGE_DTYPE, Segment, count_regions
from lcbir._index.snapshot import DatabaseSnapshot
from lcbir._storage.descriptors import ImageVectors

STAGE = "Preparing the search"
# Up to this many images, an exact scan takes a few tens of milliseconds and needs no IVF-PQ index.
EXACT_IMAGES = 8_000
# For more new images than this, it pays to find their regions' neighbours approximately.
APPROXIMATE_IMAGES = 2_000
# One thread projects this many images at a time.
STEP_IMAGES = 128
# The work is saved after each run of this many images, so a kill loses no more than that.
RUN_IMAGES = 4_096
# A segment of this many images is not merged any further.
SEGMENT_IMAGES = 65_536
# Fewer images than this are indexed anew in a moment, so an outgrown index is of no use to them.
SERVING_IMAGES = 1_000


@dataclass
class StoredIndex:
    """An index's folder, and what has been loaded from it or written to it."""

    files: IndexFiles
    manifest: Manifest
    projection: Projection
    segments: list[Segment] = field(default_factory=list)
    ivf_pq: IvfPqIndex | None = None

    @classmethod
    def load(
        cls, files: IndexFiles, manifest: Manifest, loaded_parts: Mapping[str, FaissIndex]
    ) -> Self:
        """Load a verified manifest's files, except IVF-PQ parts that are in `loaded_parts`."""
        with files.open(manifest.projection) as stream:
            projection = Projection.load(stream)
        segments = [Segment.load(files, segment_files) for segment_files in manifest.segments]
        ivf_pq = IvfPqIndex.load(files, manifest.ivf_pq, loaded_parts) if manifest.ivf_pq else None
        return cls(files, manifest, projection, segments, ivf_pq)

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
        self._sample = store.images.list_sample()
        # Read before what it stands for, so that a change meanwhile is caught next time.
        self.generation, self.feature_version = (
            store.read_generation(),
            store.feature_versions.read_current(),
        )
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
        labels = partial(self._store.descriptors.read_labels, self.feature_version)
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
        numbers, stamps = self._store.descriptors.read_signatures(
            self.feature_version, self._descriptor.name
        )
        if not self._joined:
            return numbers, stamps
        worded, theirs = self._store.descriptors.read_signatures(self.feature_version, WORDS.name)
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
    fit = Projection.fit_with_words if snapshot.kind.with_words else Projection.fit
    projection = fit(sample, descriptor.dimensions)
    manifest = Manifest(
        version=VERSION,
        dimensions=descriptor.dimensions,
        sample_hash=snapshot.sample_hash,
        projection=files.write(".npz", projection.save),
    )
    return StoredIndex(files, manifest, projection)


def update_index(stored: StoredIndex, snapshot: DatabaseSnapshot, progress: Progress) -> None:
    """Bring an index up to date with the database, using the projection that it has."""
    if stored.manifest.state != snapshot.state:
        _update_segments(stored, snapshot, progress)
    while stored.needs_ivf_pq_update:
        ivf_pq = stored.ivf_pq
        if ivf_pq is None:
            ivf_pq = IvfPqIndex.train(stored.files, stored.segments)
        stored.ivf_pq = ivf_pq.extend(stored.files, stored.segments, progress)
        stored.commit()
    stored.commit()


def _update_segments(stored: StoredIndex, snapshot: DatabaseSnapshot, progress: Progress) -> None:
    """Append the images that are new or have changed, and note those that were removed."""
    manifest, projection = stored.manifest, stored.projection
    manifest.is_outgrown = is_outgrown(manifest, snapshot)
    manifest.state = None

    changed = _find_changed_images(stored, snapshot)
    # The approximate scaler would make the sample's regions their own neighbours.
    is_approximate = ~np.isin(changed, projection.sample) & (len(changed) > APPROXIMATE_IMAGES)
    _append_images(stored, snapshot, changed[~is_approximate].tolist(), progress)
    if is_approximate.any():
        scaler = ApproximateScaler(projection.scaler)
        _append_images(stored, snapshot, changed[is_approximate].tolist(), progress, scaler)

    indexed = stored.list_images()["number"]
    manifest.removed = np.setdiff1d(indexed, snapshot.images.numbers).tolist()
    manifest.state = snapshot.state


def _find_changed_images(stored: StoredIndex, snapshot: DatabaseSnapshot) -> np.ndarray:
    """Return the numbers of the images whose present vectors the index does not hold."""
    numbers, signatures = snapshot.images
    return np.asarray(numbers[~np.isin(signatures, stored.list_images()["signature"])])


def _append_images(
    stored: StoredIndex,
    snapshot: DatabaseSnapshot,
    numbers: list[int],
    progress: Progress,
    approximate_scaler: ApproximateScaler | None = None,
) -> None:
    """Project images into new segments, and commit after each run of them."""
    project = partial(Segment.project, stored.projection, approximate_scaler=approximate_scaler)
    for run_start in range(0, len(numbers), RUN_IMAGES):
        parts = map_in_threads(project, _read_run(snapshot, numbers, run_start, progress))
        if parts:
            _append_segment(stored, parts)
            stored.commit()


def _read_run(
    snapshot: DatabaseSnapshot, numbers: list[int], run_start: int, progress: Progress
) -> Iterator[list[ImageVectors]]:
    """Yield the vectors of one run of the images, a step at a time."""
    for start in range(run_start, min(run_start + RUN_IMAGES, len(numbers)), STEP_IMAGES):
        progress(STAGE, start, len(numbers))
        if images := snapshot.read_vectors(numbers[start : start + STEP_IMAGES]):
            yield images


def _append_segment(stored: StoredIndex, parts: list[Segment]) -> None:
    """Write the parts as one segment, together with any newest segments that are no larger.

    Merging segments of like sizes keeps the files few, and copies each image only a few times.
    """
    segments = stored.segments
    while segments and 0 < len(segments[-1]) <= sum(map(len, parts)) < SEGMENT_IMAGES:
        parts = [segments.pop(), *parts]
    segments.append(Segment.write(stored.files, parts))
