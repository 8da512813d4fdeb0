"""What is learned from a collection before any mark: how to scale a descriptor, and its graph."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from lcbir._index.projection.approximate_scaler import ApproximateScaler, whiten
from lcbir._index.projection.fusion import EXTRA_DIMENSIONS, FeatureFusion
from lcbir._storage.descriptors import ImageVectors
from segmentation.vectors import normalize

# `mil` brings scikit-learn, which is slow to import, so each method imports it when it is needed.
if TYPE_CHECKING:
    from mil import GraphScaler

# X'LX is a sum over a graph's edges, so the graph of this many images is enough to estimate it.
GRAPH_IMAGES = 200
# The arrays that are saved: those of the projection itself, of its scaler and of its fusion.
PROJECTION_ARRAYS = ("sample", "whole_mean", "smoothness")
SCALER_ARRAYS = ("mean_", "components_", "anchors_", "anchor_bags_")
FUSION_ARRAYS = tuple(field.name for field in fields(FeatureFusion))


@dataclass(frozen=True)
class Projection:
    """Turns an image's stored vectors into those that a search compares.

    Attributes
    ----------
    scaler : GraphScaler
        Whitens regions, and moves them towards their neighbours in the sample.
    sample : ndarray of int
        The numbers of the images that it was fitted on.
    whole_mean : ndarray
        The mean of the sample's whole-image vectors.
    smoothness : ndarray of shape (n_dimensions, n_dimensions)
        IL-SMIL's graph term X'LX, scaled so that its diagonal has a mean of 1.
    fusion : FeatureFusion or None
        If there is one, the input is a descriptor and the words, concatenated.
    """

    scaler: "GraphScaler"
    sample: np.ndarray
    whole_mean: np.ndarray
    smoothness: np.ndarray
    fusion: FeatureFusion | None = None

    @classmethod
    def fit(cls, sample: Sequence[ImageVectors], dimensions: int) -> Self:
        """Fit a projection of one descriptor onto at most so many dimensions."""
        from mil import GraphScaler, graph_smoothness

        bags = [image.regions for image in sample]
        scaler = GraphScaler(n_components=dimensions).fit(bags)
        smoothness = graph_smoothness(scaler.transform(bags[:GRAPH_IMAGES]))
        smoothness /= max(smoothness.diagonal().mean(), 1e-15)
        numbers = np.array([image.number for image in sample])
        return cls(scaler, numbers, _stack_wholes(sample).mean(axis=0), smoothness)

    @classmethod
    def fit_with_words(cls, sample: Sequence[ImageVectors], dimensions: int) -> Self:
        """Fit a projection of a descriptor that is concatenated with the words."""
        fusion = FeatureFusion.fit(sample, dimensions)
        fused_sample = [fusion.fuse(image) for image in sample]
        projection = cls.fit(fused_sample, dimensions + EXTRA_DIMENSIONS)
        bags, _ = projection.transform(fused_sample)
        return replace(projection, fusion=fusion.fit_text_mapping(sample, bags))

    @classmethod
    def load(cls, stream: BinaryIO) -> Self:
        """Read a projection that `save` wrote."""
        from mil import GraphScaler

        with np.load(stream) as arrays:
            scaler = GraphScaler()
            for name in SCALER_ARRAYS:
                setattr(scaler, name, arrays[f"scaler.{name}"])
            fusion = None
            if any(name.startswith("fusion.") for name in arrays):
                fusion = FeatureFusion(**{name: arrays[f"fusion.{name}"] for name in FUSION_ARRAYS})
            return cls(scaler, fusion=fusion, **{name: arrays[name] for name in PROJECTION_ARRAYS})

    def save(self, stream: BinaryIO) -> None:
        """Write the projection in NumPy's `.npz` format."""
        np.savez(stream, **self._collect_arrays())

    @property
    def nbytes(self) -> int:
        """The size of its arrays, which does not grow with the collection."""
        return sum(array.nbytes for array in self._collect_arrays().values())

    def transform(
        self, images: Sequence[ImageVectors], approximate_scaler: ApproximateScaler | None = None
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the images' projected bags and centred whole-image vectors, all of unit length."""
        if self.fusion:
            images = [self.fusion.fuse(image) for image in images]
        scaler = approximate_scaler or self.scaler
        bags = scaler.transform([image.regions for image in images])
        return bags, normalize(_stack_wholes(images) - self.whole_mean)

    def whiten(self, regions: np.ndarray) -> np.ndarray:
        """Project regions without moving them towards their neighbours, which is slow for many."""
        rows = self.fusion.fuse_regions(regions) if self.fusion else regions
        return whiten(self.scaler, rows)

    def _collect_arrays(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in PROJECTION_ARRAYS}
        arrays |= {f"scaler.{name}": getattr(self.scaler, name) for name in SCALER_ARRAYS}
        if self.fusion:
            arrays |= {f"fusion.{name}": getattr(self.fusion, name) for name in FUSION_ARRAYS}
        return arrays


def _stack_wholes(images: Sequence[ImageVectors]) -> np.ndarray:
    """Return the whole-image vectors as rows of unit length."""
    return normalize(np.array([image.whole for image in images]))
