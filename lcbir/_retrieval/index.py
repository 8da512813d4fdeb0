"""A collection's prepared descriptors, laid out for scanning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lcbir._retrieval.highlight import Layout
from lcbir._retrieval.space import Space
from mil._bags import Stack

# Each value of a unit vector is stored as a byte.
STEPS = 127
# Blocks of this many images are scored at a time, so that their floats stay in the CPU's cache.
BLOCK_IMAGES = 128
BACKGROUND_IMAGES = 128


def quantise(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.round(rows * STEPS), dtype=np.int8)


@dataclass(frozen=True)
class Index:
    """Image n is bag n - 1 of `regions` and row n - 1 of `wholes`.

    `codes` is a FAISS index over the same regions, which only large collections have.
    """

    space: Space
    regions: Stack
    wholes: np.ndarray
    layout: Callable[[int], Layout]
    codes: Any = None

    def __len__(self) -> int:
        return len(self.regions)

    def bags(self, numbers: Sequence[int] | np.ndarray) -> list[np.ndarray]:
        stack = self._gather(np.asarray(numbers, dtype=int))
        return stack.split(stack.instances * np.float32(1 / STEPS))

    @cached_property
    def background(self) -> dict[int, np.ndarray]:
        """The bags of a fixed draw of images, which stand for the collection in every fit."""
        numbers = self.space.sample[:BACKGROUND_IMAGES]
        return dict(zip(numbers.tolist(), self.bags(numbers), strict=True))

    def best_region_scores(self, direction: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return each image's highest product of a region with `direction`, exactly."""
        scores = np.empty(len(numbers), np.float32)
        for start in range(0, len(numbers), BLOCK_IMAGES):
            block = slice(start, start + BLOCK_IMAGES)
            stack = self._gather(numbers[block])
            # Unlike BLAS, einsum gives a row the same sum wherever in the block it sits.
            scores[block] = stack.max(np.einsum("ij,j", stack.instances.astype("f4"), direction))
        return scores / STEPS

    def rough_best(self, direction: np.ndarray, regions: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the images that hold about the top `regions` regions, and their rough scores."""
        scores, rows = (found[0] for found in self.codes.search(direction[None], regions))
        owners = np.searchsorted(self.regions.starts, rows[rows >= 0], "right")
        numbers, first = np.unique(owners, return_index=True)
        return numbers, scores[first]

    def _gather(self, numbers: np.ndarray) -> Stack:
        sizes = self.regions.sizes[numbers - 1].astype(int)
        shifts = self.regions.starts[numbers - 1] - (np.cumsum(sizes) - sizes)
        rows = np.arange(sizes.sum()) + np.repeat(shifts, sizes)
        return Stack(self.regions.instances.take(rows, axis=0), sizes)
