"""Some images' prepared descriptors, laid end to end for scanning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lcbir._index.index_files import Blob, IndexFiles
from lcbir._index.projection import Projection
from lcbir._index.projection.approximate_scaler import ApproximateScaler
from lcbir._storage.descriptors import ImageVectors

# Each value of a unit vector is stored as a byte.
STEPS = 127
# Blocks of this many images are scored at a time, so that their floats stay in the CPU's cache.
BLOCK_IMAGES = 128
IMAGE = np.dtype([("number", "<i8"), ("stamp", "<i8"), ("size", "<i8")])


@dataclass(frozen=True)
class Segment:
    """Image i has row i of `wholes`, and the next `size` rows of `regions`. `blob` is its file."""

    images: np.ndarray
    wholes: np.ndarray
    regions: np.ndarray
    blob: Blob | None = None

    @classmethod
    def prepared(
        cls,
        space: Projection,
        described: Sequence[ImageVectors],
        rough: ApproximateScaler | None = None,
    ) -> Self:
        bags, wholes = space.embed(described, rough)
        images = np.array([(one.number, one.stamp, len(one.regions)) for one in described], IMAGE)
        return cls(images, _bytes(wholes), _bytes(np.concatenate(bags)))

    @classmethod
    def read(cls, space: Projection, blob: Blob, count: int) -> Self:
        ends = np.cumsum([IMAGE.itemsize, len(space.whole_mean)]) * count
        images, wholes, regions = np.split(blob.bytes, ends)
        return cls(
            images.view(IMAGE).copy(),
            wholes.view(np.int8).reshape(count, -1),
            regions.view(np.int8).reshape(-1, len(space.smoothness)),
            blob,
        )

    @classmethod
    def written(cls, space: Projection, shelf: IndexFiles, parts: Sequence["Segment"]) -> Self:
        """Join segments, in order, into a new file."""
        arrays = [getattr(one, name) for name in ("images", "wholes", "regions") for one in parts]
        return cls.read(space, shelf.put(arrays), sum(map(len, parts)))

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.asarray(np.cumsum(self.images["size"]) - self.images["size"])

    def bag(self, row: int) -> np.ndarray:
        start = self.starts[row]
        end = start + self.images["size"][row]
        return np.asarray(self.regions[start:end] * np.float32(1 / STEPS))

    def best_region_scores(self, direction: np.ndarray, rows: np.ndarray) -> np.ndarray:
        scores = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), BLOCK_IMAGES):
            block = rows[start : start + BLOCK_IMAGES]
            sizes = self.images["size"][block]
            firsts = np.cumsum(sizes) - sizes
            wanted = np.arange(sizes.sum()) + np.repeat(self.starts[block] - firsts, sizes)
            # Unlike BLAS, einsum gives a row the same sum wherever in the block it sits.
            each = np.einsum("ij,j", self.regions.take(wanted, axis=0).astype("f4"), direction)
            scores[start : start + BLOCK_IMAGES] = np.maximum.reduceat(each, firsts)
        return scores / STEPS

    def whole_scores(self, direction: np.ndarray, rows: np.ndarray) -> np.ndarray:
        blocks = np.split(rows, range(8 * BLOCK_IMAGES, len(rows), 8 * BLOCK_IMAGES))
        each = [np.einsum("ij,j", self.wholes[block].astype("f4"), direction) for block in blocks]
        return np.asarray(np.concatenate(each) / STEPS)


def _bytes(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.round(rows * STEPS), np.int8)
