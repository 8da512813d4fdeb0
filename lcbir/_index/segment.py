"""A segment: the projected vectors of a run of images, laid end to end for scanning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lcbir._index.index_files import IndexFiles, is_array_intact, release_pages
from lcbir._index.manifest import SegmentFiles
from lcbir._index.projection import ApproximateScaler, Projection
from lcbir._storage.descriptors import ImageVectors

# Each value of a unit vector is multiplied by this, and stored as a signed byte.
QUANTIZATION_SCALE = 127
# The regions of this many images are scored at a time, so that their floats stay in the CPU cache.
REGION_BLOCK_IMAGES = 128
# The same for whole images, which have only one vector each.
WHOLE_BLOCK_IMAGES = 1024
# The record of one image. Its signature tells which of its stored vectors were projected.
IMAGE_DTYPE = np.dtype([("number", "<i8"), ("signature", "<i8"), ("region_count", "<i8")])


@dataclass(frozen=True)
class Segment:
    """The quantized, projected vectors of some images. An image's `row` is its position here.

    Attributes
    ----------
    images : ndarray of IMAGE_DTYPE, of shape (n_images,)
        The record of each image.
    wholes : ndarray of int8, of shape (n_images, n_whole_dimensions)
        The vector of each whole image.
    regions : ndarray of int8, of shape (n_regions, n_dimensions)
        The regions of the first image, then those of the second, and so on.
    files : SegmentFiles or None
        Where it is stored, if it is.
    """

    images: np.ndarray
    wholes: np.ndarray
    regions: np.ndarray
    files: SegmentFiles | None = None

    @classmethod
    def project(
        cls,
        projection: Projection,
        images: Sequence[ImageVectors],
        approximate_scaler: ApproximateScaler | None = None,
    ) -> Self:
        """Return a segment, in memory, of the projections of some images' stored vectors."""
        bags, wholes = projection.transform(images, approximate_scaler)
        records = [(image.number, image.signature, len(image.regions)) for image in images]
        return cls(np.array(records, IMAGE_DTYPE), quantize(wholes), quantize(np.concatenate(bags)))

    @classmethod
    def load(cls, files: IndexFiles, segment_files: SegmentFiles) -> Self:
        """Return a stored segment."""
        return cls(
            # The records are read without asking `is_intact`, so they must not stay mapped.
            files.load_array(segment_files.images).copy(),
            files.load_array(segment_files.wholes),
            files.load_array(segment_files.regions),
            segment_files,
        )

    @classmethod
    def write(cls, files: IndexFiles, parts: Sequence["Segment"]) -> Self:
        """Store some segments, in order, as one, and return that."""
        segment_files = SegmentFiles(
            images=files.write_concatenated([part.images for part in parts]),
            wholes=files.write_concatenated([part.wholes for part in parts]),
            regions=files.write_concatenated([part.regions for part in parts]),
        )
        return cls.load(files, segment_files)

    def __len__(self) -> int:
        return len(self.images)

    @property
    def is_intact(self) -> bool:
        """Whether the vectors are safe to read, which they are not if a file was truncated."""
        return is_array_intact(self.wholes) and is_array_intact(self.regions)

    def release_pages(self) -> None:
        """Give back the memory that reading the vectors has mapped."""
        release_pages(self.wholes)
        release_pages(self.regions)

    def get_bag(self, row: int) -> np.ndarray:
        """Return the regions of one image, as floats."""
        start = self._region_starts[row]
        return dequantize(self.regions[start : start + self.images["region_count"][row]])

    def score_best_regions(self, direction: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return, for each of these images, the highest product of a region with `direction`."""
        scores = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), REGION_BLOCK_IMAGES):
            block = rows[start : start + REGION_BLOCK_IMAGES]
            counts = self.images["region_count"][block]
            starts_in_block = np.cumsum(counts) - counts
            shifts = np.repeat(self._region_starts[block] - starts_in_block, counts)
            regions = self.regions.take(np.arange(counts.sum()) + shifts, axis=0)
            products = _multiply(regions, direction)
            scores[start : start + len(block)] = np.maximum.reduceat(products, starts_in_block)
        return scores / QUANTIZATION_SCALE

    def score_whole_images(self, direction: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return, for each of these images, the product of its whole vector with `direction`."""
        blocks = np.split(rows, range(WHOLE_BLOCK_IMAGES, len(rows), WHOLE_BLOCK_IMAGES))
        products = [_multiply(self.wholes[block], direction) for block in blocks]
        return np.asarray(np.concatenate(products) / QUANTIZATION_SCALE)

    @cached_property
    def _region_starts(self) -> np.ndarray:
        """The position in `regions` of each image's first region."""
        counts = self.images["region_count"]
        return np.asarray(np.cumsum(counts) - counts)


def count_regions(segments: Sequence[Segment]) -> int:
    """Return how many regions the segments hold in all."""
    return sum(len(segment.regions) for segment in segments)


def quantize(vectors: np.ndarray) -> np.ndarray:
    """Return unit vectors as signed bytes."""
    return np.asarray(np.round(vectors * QUANTIZATION_SCALE), np.int8)


def dequantize(vectors: np.ndarray) -> np.ndarray:
    """Return quantized vectors as floats of about unit length."""
    return np.asarray(vectors * np.float32(1 / QUANTIZATION_SCALE))


def _multiply(quantized: np.ndarray, direction: np.ndarray) -> np.ndarray:
    # Unlike BLAS, einsum gives a row the same sum wherever in the block it sits.
    return np.asarray(np.einsum("ij,j", quantized.astype(np.float32), direction))
