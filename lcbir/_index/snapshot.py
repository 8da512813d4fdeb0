"""The kinds of index, and what the database holds for one of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lcbir._core.files import hash_content
from lcbir._index.manifest import DatabaseState
from lcbir._index.projection import concatenate_descriptors
from lcbir._storage.descriptors import ImageVectors
from lcbir._storage.store import Store
from segmentation.extractors.descriptors import WORDS, Descriptor


@dataclass(frozen=True)
class IndexKind:
    """What an index holds: one descriptor, alone or fused with the words descriptor."""

    descriptor: Descriptor
    with_words: bool = False

    @property
    def name(self) -> str:
        """A name such as "content+words"."""
        return f"{self.descriptor.name}+words" if self.with_words else self.descriptor.name


class ImageSignatures(NamedTuple):
    """Images' numbers, ascending, and for each a random value that changes with its vectors."""

    numbers: np.ndarray
    signatures: np.ndarray


class DatabaseSnapshot:
    """One look at what the database holds for one kind of index.

    `state` says cheaply whether anything has changed, and `images` says what. The database is not
    locked meanwhile. The state is read first, so a change that comes later is noticed next time.
    """

    def __init__(self, store: Store, kind: IndexKind) -> None:
        self._store = store
        self.kind = kind
        generation = store.read_generation()
        self.sample = store.images.list_sample()
        self.state = DatabaseState(generation=generation, sample_size=len(self.sample))
        self.feature_version = store.feature_versions.read_current()

    @cached_property
    def images(self) -> ImageSignatures:
        """The images that have every descriptor that the index needs."""
        images = self._read_signatures(self.kind.descriptor)
        if not self.kind.with_words:
            return images
        words = self._read_signatures(WORDS)
        numbers, image_rows, words_rows = np.intersect1d(
            images.numbers, words.numbers, return_indices=True
        )
        signatures = images.signatures[image_rows] ^ words.signatures[words_rows]
        return ImageSignatures(numbers, signatures)

    @cached_property
    def sample_hash(self) -> str:
        """A hash that changes whenever the vectors that a projection would be fitted on do."""
        is_sampled = np.isin(self.images.numbers, self.sample)
        return hash_content(self.images.signatures[is_sampled].tobytes())

    def read_vectors(self, numbers: Iterable[int]) -> list[ImageVectors]:
        """Return the stored vectors of those images that have them, in the order given."""
        images = self._read_descriptor(self.kind.descriptor, numbers)
        if not self.kind.with_words:
            return images
        words = self._read_descriptor(WORDS, [image.number for image in images])
        words_by_number = {image.number: image for image in words}
        return [
            concatenate_descriptors(image, words_by_number[image.number])
            for image in images
            if image.number in words_by_number
        ]

    def _read_signatures(self, descriptor: Descriptor) -> ImageSignatures:
        numbers, signatures = self._store.descriptors.read_signatures(
            self.feature_version, descriptor.name
        )
        return ImageSignatures(numbers, signatures)

    def _read_descriptor(
        self, descriptor: Descriptor, numbers: Iterable[int]
    ) -> list[ImageVectors]:
        return self._store.descriptors.read(self.feature_version, descriptor.name, numbers)
