"""Joining a descriptor with the words descriptor, so that one scan serves marks and words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lcbir._storage.descriptors import ImageVectors
from segmentation.extractors.descriptors import WORDS
from segmentation.vectors import normalize

# The width of the words descriptor, and how many dimensions it adds to a prepared region.
WIDTH, ADDED = 768, 192


def concatenate_descriptors(own: ImageVectors, words: ImageVectors) -> ImageVectors:
    """The stamp changes when either one's does."""
    regions, wholes = np.hstack([own.regions, words.regions]), (own.whole, words.whole)
    return ImageVectors(
        own.number, own.stamp ^ words.stamp, regions, np.hstack([*map(normalize, wholes)])
    )


@dataclass(frozen=True)
class FeatureFusion:
    """Whitens each half of images that are `concatenate_descriptors`, so that both count alike.

    `reading` maps a text's vector to the direction among prepared regions that gives about the
    same products as it has with their words. It is known only once the sample is prepared.
    """

    region_mean: np.ndarray
    whole_mean: np.ndarray
    own_axes: np.ndarray
    words_axes: np.ndarray
    reading: np.ndarray

    @classmethod
    def fit(cls, sample: Sequence[ImageVectors], dimensions: int) -> Self:
        from mil import GraphScaler

        regions = np.concatenate([one.regions for one in sample])
        own, words = (
            GraphScaler(n_components=count).fit([half]).components_
            for half, count in zip(_halves(regions), (dimensions, WORDS.dimensions), strict=True)
        )
        whole_mean = np.mean([one.whole for one in sample], axis=0)
        return cls(regions.mean(axis=0), whole_mean, own, words, np.empty(0))

    def join(self, image: ImageVectors) -> ImageVectors:
        whole = np.hstack([*map(normalize, _halves(image.whole - self.whole_mean))])
        return replace(image, regions=self.join_regions(image.regions), whole=whole)

    def join_regions(self, regions: np.ndarray) -> np.ndarray:
        own, words = _halves(regions - self.region_mean)
        return np.hstack([normalize(own @ self.own_axes), normalize(words @ self.words_axes)])

    def reading_from(self, sample: Sequence[ImageVectors], bags: Sequence[np.ndarray]) -> Self:
        """Fit `reading` by ridge regression, from the sample and its prepared bags."""
        prepared = np.concatenate(bags)
        _, words = _halves(np.concatenate([one.regions for one in sample]) - self.region_mean)
        products = prepared.T @ prepared
        products += (products.diagonal().mean() + 1e-6) * np.eye(len(products), dtype=np.float32)
        return replace(self, reading=np.linalg.solve(products, prepared.T @ words))

    def whole_direction(self, text: np.ndarray) -> np.ndarray:
        """Return the direction among prepared whole images that a text's vector names."""
        return np.append(np.zeros(len(self.whole_mean) - WIDTH, np.float32), text)


def _halves(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, [-WIDTH], axis=-1)
