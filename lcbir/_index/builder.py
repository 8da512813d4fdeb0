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
    def needs_ivf_pq_update(self) -> bool:
        """Whether it is large enough for an IVF-PQ index, and has regions that are in none."""
        if sum(map(len, self.segments)) <= EXACT_IMAGES:
            return False
        return self.ivf_pq is None or len(self.ivf_pq) < count_regions(self.segments)

    def list_images(self) -> np.ndarray:
        """Return each image's newest record in the segments, as an array of `IMAGE_DTYPE`."""
        records = [np.empty(0, IMAGE_DTYPE), *(segment.images for segment in self.segments)]
        newest_first = np.concatenate(records)[::-1]
        _, rows = np.unique(newest_first["number"], return_index=True)
        return np.asarray(newest_first[rows])

    def commit(self) -> None:
        """Make the present segments and IVF-PQ index those that the folder holds."""
        self.manifest.segments = [segment.files for segment in self.segments if segment.files]
        self.manifest.ivf_pq = [part.file for part in self.ivf_pq.parts] if self.ivf_pq else []
        self.files.commit(self.manifest)


def is_outgrown(manifest: Manifest, snapshot: DatabaseSnapshot) -> bool:
    """Tell whether a projection that was fitted now would differ from the manifest's."""
    if manifest.state == snapshot.state:
        return manifest.is_outgrown
    return manifest.sample_hash != snapshot.sample_hash


def is_worth_updating(stored: StoredIndex, snapshot: DatabaseSnapshot) -> bool:
    """Tell whether a ranking should use this index's projection, and not wait for a new one."""
    if stored.manifest.state == snapshot.state or not is_outgrown(stored.manifest, snapshot):
        return True
    image_count = len(snapshot.images.numbers)
    unchanged_count = image_count - len(_find_changed_images(stored, snapshot))
    return unchanged_count >= max(SERVING_IMAGES, image_count / 2)


def start_index(files: IndexFiles, snapshot: DatabaseSnapshot, progress: Progress) -> StoredIndex:
    """Fit a projection on the collection's sample, and return an index with no images yet."""
    descriptor = snapshot.kind.descriptor
    progress(STAGE, 0, len(snapshot.images.numbers))
    sample = snapshot.read_vectors(snapshot.sample)
    if not sample:
        raise LcbirError(
            f"No photo has its {descriptor.name} descriptor yet: wait for the indexing, "
            "or run `lcbir redescribe` on the collection."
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
