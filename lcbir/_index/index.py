"""One descriptor of a collection, prepared and ready to be scored."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lcbir._index.ivf_pq import IvfPqIndex
from lcbir._index.projection import Projection
from lcbir._index.projection.fusion import concatenate_descriptors
from lcbir._index.region_map import RegionMap
from lcbir._index.segment import STEPS, Segment
from lcbir._storage.descriptors import ImageFeatures, ImageVectors, unpack_labels
from segmentation.extractors.descriptors import WORDS, Descriptor

BACKGROUND_IMAGES = 128
ImageNumbers = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Index:
    """An image is its last row in `segments`, unless it is `gone`.

    Only large collections have `codes`.
    `words` reads an image's regions' words as they are stored, which is exact, and slow for many.
    """

    descriptor: Descriptor
    feature_version: int
    projection: Projection
    segments: Sequence[Segment]
    region_map: Callable[[int], RegionMap]
    words: Callable[[int], np.ndarray | None]
    gone: Sequence[int] = ()
    ivf_pq: IvfPqIndex | None = None

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def intact(self) -> bool:
        return all(segment.blob.intact for segment in self.segments if segment.blob)

    @cached_property
    def rows(self) -> np.ndarray:
        """At each image's number, its row among all the segments, or -1."""
        rows = np.full(self._numbers.max(initial=0) + 1, -1)
        np.maximum.at(rows, self._numbers, np.arange(len(self._numbers)))
        rows[list(self.gone)] = -1
        return rows

    def has(self, numbers: ImageNumbers) -> np.ndarray:
        numbers = np.asarray(numbers, int)
        return np.asarray((numbers < len(self.rows)) & (self.rows.take(numbers, mode="clip") >= 0))

    def among(self, numbers: np.ndarray, but: Iterable[int]) -> np.ndarray:
        """Return those of the numbers that it has, `but` for some."""
        wanted, unwanted = np.append(self._present, False), np.fromiter(but, int)
        wanted.put(unwanted, False, mode="clip")
        return np.asarray(numbers[wanted.take(numbers, mode="clip")])

    def including(self, outsiders: Mapping[int, ImageFeatures]) -> "Index":
        """Return an index that also holds images which are not stored, under unused numbers."""
        if not outsiders:
            return self
        described = [self._described(number, one) for number, one in outsiders.items()]
        layouts = {
            number: RegionMap(unpack_labels(one.labels)) for number, one in outsiders.items()
        }
        return replace(
            self,
            segments=[*self.segments, Segment.prepared(self.projection, described)],
            region_map=lambda number: layouts.get(number) or self.region_map(number),
            words=lambda n: (
                _layer(n, outsiders[n], WORDS.name).regions if n in outsiders else self.words(n)
            ),
        )

    def bags(self, numbers: ImageNumbers) -> list[np.ndarray]:
        found = {
            int(i): segment.bag(row)
            for segment, where, rows in self._locate(numbers)
            for i, row in zip(where, rows, strict=True)
        }
        return [found[i] for i in range(len(numbers))]

    def wholes(self, numbers: ImageNumbers) -> np.ndarray:
        wholes = np.empty((len(numbers), len(self.projection.whole_mean)), np.float32)
        for segment, where, rows in self._locate(numbers):
            wholes[where] = segment.wholes[rows] / STEPS
        return wholes

    @cached_property
    def background(self) -> dict[int, np.ndarray]:
        """The bags of a fixed draw of images, which stand for the collection in every fit."""
        numbers = self.sample[:BACKGROUND_IMAGES]
        return dict(zip(numbers.tolist(), self.bags(numbers), strict=True))

    @cached_property
    def sample(self) -> np.ndarray:
        return np.asarray(self.projection.sample[self.has(self.projection.sample)])

    def best_region_scores(self, direction: np.ndarray, numbers: ImageNumbers) -> np.ndarray:
        """Return each image's highest product of a region with `direction`, exactly."""
        scores = np.empty(len(numbers), np.float32)
        for segment, where, rows in self._locate(numbers):
            scores[where] = segment.best_region_scores(direction, rows)
        return scores

    def whole_scores(self, direction: np.ndarray, numbers: ImageNumbers) -> np.ndarray:
        scores = np.empty(len(numbers), np.float32)
        for segment, where, rows in self._locate(numbers):
            scores[where] = segment.whole_scores(direction, rows)
        return scores

    def approximate_best(
        self, direction: np.ndarray, regions: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the images that hold about the top `regions` regions, and their rough scores."""
        assert self.ivf_pq
        found, scores = self.ivf_pq.best(direction, regions)
        owners = self._numbers[np.searchsorted(self._region_ends, found, "right")]
        numbers, first = np.unique(owners, return_index=True)
        return numbers, scores[first]

    @cached_property
    def _present(self) -> np.ndarray:
        return self.rows >= 0

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.concatenate([segment.images["number"] for segment in self.segments])

    @cached_property
    def _region_ends(self) -> np.ndarray:
        return np.cumsum(np.concatenate([segment.images["size"] for segment in self.segments]))

    def _described(self, number: int, image: ImageFeatures) -> ImageVectors:
        own = _layer(number, image, self.descriptor.name)
        return (
            concatenate_descriptors(own, _layer(number, image, WORDS.name))
            if self.projection.fusion
            else own
        )

    def _locate(self, numbers: ImageNumbers) -> Iterator[tuple[Segment, np.ndarray, np.ndarray]]:
        """Yield each segment that has some of the images, which they are, and their rows in it."""
        rows, first = self.rows[np.asarray(numbers, int)], 0
        for segment in self.segments:
            if len(where := np.flatnonzero((rows >= first) & (rows < first + len(segment)))):
                if segment.blob:
                    segment.blob.check()
                yield segment, where, rows[where] - first
            first += len(segment)


def _layer(number: int, image: ImageFeatures, name: str) -> ImageVectors:
    return ImageVectors(number, 0, *image.descriptors[name].unpack(image.count))
