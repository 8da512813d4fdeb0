"""The index that a ranking uses: one descriptor of a collection, projected and ready to score."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cachedmethod

from lcbir._core.errors import StaleError
from lcbir._index.ivf_pq import IvfPqIndex
from lcbir._index.projection import Projection, concatenate_descriptors
from lcbir._index.region_map import RegionMap
from lcbir._index.segment import QUANTIZATION_SCALE, Segment
from lcbir._storage.descriptors import ImageFeatures, ImageVectors, unpack_labels
from lcbir._storage.feature_versions import FeatureVersion
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import WORDS, Descriptor

# This many images of the sample stand for the collection in every fit.
BACKGROUND_IMAGES = 128
# The region maps of this many images stay in memory, as the next round asks for most of them again.
CACHED_REGION_MAPS = 1_000
# The same for their stored descriptors, of up to 75 kB. One part of the words reads about 200.
CACHED_DESCRIPTORS = 512
# The system maps up to 2 MB round each row that is read, so soon all the vectors are in memory. An
# index with more bytes of them than this unmaps them after each read, which makes a round slower.
MAX_MAPPED_BYTES = 1_500_000_000

ImageNumbers = Sequence[int] | np.ndarray


class RegionReader:
    """Reads, and caches, what the segments do not hold about an image's regions."""

    def __init__(self, store: Store, feature_version: FeatureVersion) -> None:
        self._descriptors = store.descriptors
        self._feature_version = feature_version
        self._lock = threading.Lock()
        self._region_maps: LRUCache[Any, RegionMap] = LRUCache(CACHED_REGION_MAPS)
        self._stored: LRUCache[Any, ImageVectors] = LRUCache(CACHED_DESCRIPTORS)

    @cachedmethod(attrgetter("_region_maps"), lock=attrgetter("_lock"))
    def read_region_map(self, number: int) -> RegionMap:
        """Return where an image's regions lie."""
        return RegionMap(self._descriptors.read_labels(self._feature_version, number))

    @cachedmethod(attrgetter("_stored"), lock=attrgetter("_lock"))
    def read_stored(self, number: int, descriptor: str) -> ImageVectors:
        """Return one of an image's descriptors."""
        for image in self._descriptors.read(self._feature_version, descriptor, [number]):
            return image
        raise StaleError("That image has been removed, or given new features: rank again.")


class SegmentRows(NamedTuple):
    """Those of some images that one segment holds: their `positions` in the request, and `rows`."""

    segment: Segment
    positions: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class Index:
    """The projected vectors of a collection's images, by the images' numbers. It never changes.

    Attributes
    ----------
    descriptor : Descriptor
        The descriptor that it holds. If the projection has a fusion, it holds the words too.
    feature_version : int
        The number of the feature version that the vectors belong to.
    projection : Projection
        What turned the stored vectors into these.
    segments : sequence of Segment
        The vectors. An image that has changed is there more than once, and its last row counts.
    reader : RegionReader
        Reads the region maps and the stored descriptors from the database.
    removed : sequence of int
        The images that are in the segments, but no longer count.
    ivf_pq : IvfPqIndex or None
        The approximate index of the regions, which only a large collection has.
    external : mapping of int to ImageFeatures
        The images that are in no database, by their numbers. See `include_external`.
    """

    descriptor: Descriptor
    feature_version: int
    projection: Projection
    segments: Sequence[Segment]
    reader: RegionReader
    removed: Sequence[int] = ()
    ivf_pq: IvfPqIndex | None = None
    external: Mapping[int, ImageFeatures] = field(default_factory=dict)

    def __len__(self) -> int:
        """Return the number of rows, which includes those of changed and removed images."""
        return len(self._numbers)

    @property
    def is_intact(self) -> bool:
        """Whether none of its mapped files has been truncated."""
        return all(segment.is_intact for segment in self.segments)

    @cached_property
    def rows(self) -> np.ndarray:
        """At each image's number, its row among all the segments, or -1 if it has none."""
        rows = np.full(self._numbers.max(initial=0) + 1, -1)
        np.maximum.at(rows, self._numbers, np.arange(len(self._numbers)))
        rows[list(self.removed)] = -1
        return rows

    @cached_property
    def sample(self) -> np.ndarray:
        """The images that the projection was fitted on, less any that have since been removed."""
        return np.asarray(self.projection.sample[self.has(self.projection.sample)])

    @cached_property
    def background(self) -> dict[int, np.ndarray]:
        """The bags, by number, of a fixed draw of images that stand for the collection in a fit."""
        numbers = self.sample[:BACKGROUND_IMAGES]
        return dict(zip(numbers.tolist(), self.get_bags(numbers), strict=True))

    def has(self, numbers: ImageNumbers) -> np.ndarray:
        """Return, for each image, whether the index holds it."""
        numbers = np.asarray(numbers, int)
        return np.asarray((numbers < len(self.rows)) & (self.rows.take(numbers, mode="clip") >= 0))

    def select_indexed(self, numbers: np.ndarray, excluded: Iterable[int]) -> np.ndarray:
        """Return those of the images that the index holds and that are not `excluded`."""
        # Numbers beyond the last image's are clipped to the extra entry.
        is_selected = np.append(self._is_indexed, False)
        is_selected.put(np.fromiter(excluded, int), False, mode="clip")
        return np.asarray(numbers[is_selected.take(numbers, mode="clip")])

    def include_external(self, images: Mapping[int, ImageFeatures]) -> "Index":
        """Return an index that also holds images which are not stored, under unused numbers."""
        if not images:
            return self
        vectors = [self._unpack_external(number, image) for number, image in images.items()]
        return replace(
            self,
            segments=[*self.segments, Segment.project(self.projection, vectors)],
            external={**self.external, **images},
        )

    def get_bags(self, numbers: ImageNumbers) -> list[np.ndarray]:
        """Return each image's projected regions, of shape (n_regions, n_dimensions)."""
        bags = {
            int(position): segment.get_bag(row)
            for segment, positions, rows in self._locate(numbers)
            for position, row in zip(positions, rows, strict=True)
        }
        return [bags[position] for position in range(len(numbers))]

    def get_whole_vectors(self, numbers: ImageNumbers) -> np.ndarray:
        """Return the projected vector of each whole image, one in each row."""
        wholes = np.empty((len(numbers), len(self.projection.whole_mean)), np.float32)
        for segment, positions, rows in self._locate(numbers):
            wholes[positions] = segment.wholes[rows] / QUANTIZATION_SCALE
        return wholes

    def read_region_map(self, number: int) -> RegionMap:
        """Return where an image's regions lie."""
        if number in self.external:
            return self._external_region_maps[number]
        return self.reader.read_region_map(number)

    def read_stored(self, number: int, descriptor: Descriptor) -> ImageVectors:
        """Return one of an image's descriptors.

        It is as stored and not projected, which is exact, but slow for many images.
        """
        if number in self.external:
            return _unpack_descriptor(number, self.external[number], descriptor)
        return self.reader.read_stored(number, descriptor.name)

    def score_best_regions(self, direction: np.ndarray, numbers: ImageNumbers) -> np.ndarray:
        """Return each image's highest product of a region with `direction`, exactly."""
        scores = np.empty(len(numbers), np.float32)
        for segment, positions, rows in self._locate(numbers):
            scores[positions] = segment.score_best_regions(direction, rows)
        return scores

    def score_whole_images(self, direction: np.ndarray, numbers: ImageNumbers) -> np.ndarray:
        """Return the product of each whole image's vector with `direction`."""
        scores = np.empty(len(numbers), np.float32)
        for segment, positions, rows in self._locate(numbers):
            scores[positions] = segment.score_whole_images(direction, rows)
        return scores

    def search_approximately(
        self, direction: np.ndarray, region_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the images that hold about the best `region_count` regions, and their scores.

        The numbers are ascending, and may include removed images. A score is an estimate for the
        image's best region. The index must have an `ivf_pq`.
        """
        assert self.ivf_pq
        region_ids, scores = self.ivf_pq.search(direction, region_count)
        owners = self._numbers[np.searchsorted(self._region_ends, region_ids, "right")]
        numbers, first_positions = np.unique(owners, return_index=True)
        return numbers, scores[first_positions]

    @cached_property
    def _is_indexed(self) -> np.ndarray:
        return self.rows >= 0

    @cached_property
    def _numbers(self) -> np.ndarray:
        """The number of the image in each row."""
        return np.concatenate([segment.images["number"] for segment in self.segments])

    @cached_property
    def _vector_bytes(self) -> int:
        return sum(segment.wholes.nbytes + segment.regions.nbytes for segment in self.segments)

    @cached_property
    def _region_ends(self) -> np.ndarray:
        """For each row, the id that follows those of its regions."""
        counts = [segment.images["region_count"] for segment in self.segments]
        return np.cumsum(np.concatenate(counts))

    @cached_property
    def _external_region_maps(self) -> dict[int, RegionMap]:
        return {
            number: RegionMap(unpack_labels(image.labels))
            for number, image in self.external.items()
        }

    def _unpack_external(self, number: int, image: ImageFeatures) -> ImageVectors:
        """Return the vectors of an external image that the projection takes."""
        vectors = _unpack_descriptor(number, image, self.descriptor)
        if self.projection.fusion is None:
            return vectors
        return concatenate_descriptors(vectors, _unpack_descriptor(number, image, WORDS))

    def _locate(self, numbers: ImageNumbers) -> Iterator[SegmentRows]:
        """Yield each segment that holds some of the images, once it is known to be safe to read."""
        rows = self.rows[np.asarray(numbers, int)]
        first_row = 0
        for segment in self.segments:
            positions = np.flatnonzero((rows >= first_row) & (rows < first_row + len(segment)))
            if len(positions):
                if not segment.is_intact:
                    raise StaleError("The search index was damaged while in use: rank again.")
                yield SegmentRows(segment, positions, rows[positions] - first_row)
                if self._vector_bytes > MAX_MAPPED_BYTES:
                    segment.release_pages()
            first_row += len(segment)


def _unpack_descriptor(number: int, image: ImageFeatures, descriptor: Descriptor) -> ImageVectors:
    regions, whole = image.descriptors[descriptor.name].unpack(image.count)
    return ImageVectors(number, 0, regions, whole)  # only stored images have a signature
