"""Fusing a descriptor with the words descriptor, so that one scan serves both marks and words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lcbir._storage.descriptors import ImageVectors
from segmentation.extractors.descriptors import WORDS
from segmentation.vectors import normalize

# The length of a stored words descriptor, and of a text's vector.
WORDS_WIDTH = 768
# How many more dimensions a projected region has when the words are fused in.
EXTRA_DIMENSIONS = 192
# About a best image's cosine with a text, over its distance from the mean of the images.
MEAN_CORRECTION = 0.4


def concatenate_descriptors(image: ImageVectors, words: ImageVectors) -> ImageVectors:
    """Return an image's vectors with its words beside them. The signature changes with either."""
    regions = np.hstack([image.regions, words.regions])
    whole = np.hstack([normalize(image.whole), normalize(words.whole)])
    return ImageVectors(image.number, image.signature ^ words.signature, regions, whole)


@dataclass(frozen=True)
class FeatureFusion:
    """Whitens the two halves of concatenated descriptors apart, so that both count alike.

    Attributes
    ----------
    region_mean, whole_mean : ndarray
        The means of the sample's concatenated regions, and of its whole images.
    descriptor_axes, words_axes : ndarray
        The whitening matrix of each half.
    text_to_regions : ndarray of shape (n_dimensions, WORDS_WIDTH)
        Maps a text's vector to a direction among projected regions. The regions' products with that
        direction are about those of their words with the text. It is empty until
        `fit_text_mapping`, which needs the finished projection.
    """

    region_mean: np.ndarray
    whole_mean: np.ndarray
    descriptor_axes: np.ndarray
    words_axes: np.ndarray
    text_to_regions: np.ndarray

    @classmethod
    def fit(cls, sample: Sequence[ImageVectors], dimensions: int) -> Self:
        """Fit the whitening of each half, keeping `dimensions` of the first."""
        regions = np.concatenate([image.regions for image in sample])
        descriptor_half, words_half = _split_halves(regions)
        return cls(
            region_mean=regions.mean(axis=0),
            whole_mean=np.mean([image.whole for image in sample], axis=0),
            descriptor_axes=_fit_whitening(descriptor_half, dimensions),
            words_axes=_fit_whitening(words_half, WORDS.dimensions),
            text_to_regions=np.empty(0),
        )

    def fit_text_mapping(self, sample: Sequence[ImageVectors], bags: Sequence[np.ndarray]) -> Self:
        """Return a copy with `text_to_regions`: a ridge regression from `bags` to their words."""
        projected = np.concatenate(bags)
        regions = np.concatenate([image.regions for image in sample])
        _, words = _split_halves(regions - self.region_mean)
        gram = projected.T @ projected
        ridge = gram.diagonal().mean() + 1e-6
        gram += ridge * np.eye(len(gram), dtype=np.float32)
        return replace(self, text_to_regions=np.linalg.solve(gram, projected.T @ words))

    def fuse(self, image: ImageVectors) -> ImageVectors:
        """Return an image's concatenated vectors, centred and with each half of unit length."""
        whole_halves = _split_halves(image.whole - self.whole_mean)
        whole = np.hstack([normalize(half) for half in whole_halves])
        return replace(image, regions=self.fuse_regions(image.regions), whole=whole)

    def fuse_regions(self, regions: np.ndarray) -> np.ndarray:
        """Return concatenated regions with each half whitened and of unit length."""
        descriptor_half, words_half = _split_halves(regions - self.region_mean)
        return np.hstack(
            [
                normalize(descriptor_half @ self.descriptor_axes),
                normalize(words_half @ self.words_axes),
            ]
        )

    def make_whole_direction(self, text_vector: np.ndarray) -> np.ndarray:
        """Return the direction among projected whole images that a text's vector stands for."""
        return np.append(np.zeros(len(self.whole_mean) - WORDS_WIDTH, np.float32), text_vector)

    def make_uncentred_direction(self, text_vector: np.ndarray) -> np.ndarray:
        """Return a direction that ranks the best whole images about as their stored vectors would.

        Centring and normalising them flatters those that lie near the mean. This undoes that, to
        first order.
        """
        _, words_mean = _split_halves(self.whole_mean)
        return self.make_whole_direction(text_vector - MEAN_CORRECTION * words_mean)


def _fit_whitening(rows: np.ndarray, dimensions: int) -> np.ndarray:
    from mil import GraphScaler  # scikit-learn is slow to import

    return np.asarray(GraphScaler(n_components=dimensions).fit([rows]).components_)


def _split_halves(vectors: np.ndarray) -> list[np.ndarray]:
    """Return the descriptor's columns, and the words' columns."""
    return np.split(vectors, [-WORDS_WIDTH], axis=-1)
