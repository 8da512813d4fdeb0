"""What a collection teaches before any mark: how to scale a descriptor, and the graph term."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from lcbir._index.projection.approximate_scaler import ApproximateScaler, whitened
from lcbir._index.projection.fusion import ADDED, FeatureFusion
from lcbir._storage.descriptors import ImageVectors
from segmentation.vectors import normalize

if TYPE_CHECKING:
    from mil import GraphScaler

GRAPH_IMAGES = 200
SCALER_STATE = ("mean_", "components_", "anchors_", "anchor_bags_")
OWN_STATE = ("sample", "whole_mean", "smoothness")
JOINING_STATE = [f"joining.{field.name}" for field in fields(FeatureFusion)]


@dataclass(frozen=True)
class Projection:
    """`sample` holds the images that it was fitted on, and `smoothness` is X'LX at mean trace 1.

    With a `joining`, each image is a descriptor and its words, side by side.
    """

    scaler: "GraphScaler"
    sample: np.ndarray
    whole_mean: np.ndarray
    smoothness: np.ndarray
    fusion: FeatureFusion | None = None

    @classmethod
    def fit(cls, sample: Sequence[ImageVectors], dimensions: int) -> Self:
        from mil import GraphScaler, graph_smoothness

        bags = [one.regions for one in sample]
        scaler = GraphScaler(n_components=dimensions).fit(bags)
        # X'LX is a sum over edges, so the graph of a sample estimates it.
        smoothness = graph_smoothness(scaler.transform(bags[:GRAPH_IMAGES]))
        smoothness /= max(smoothness.diagonal().mean(), 1e-15)
        numbers = np.array([one.number for one in sample])
        return cls(scaler, numbers, _wholes(sample).mean(axis=0), smoothness)

    @classmethod
    def fit_joined(cls, sample: Sequence[ImageVectors], dimensions: int) -> Self:
        joining = FeatureFusion.fit(sample, dimensions)
        space = cls.fit(joined := [joining.join(one) for one in sample], dimensions + ADDED)
        return replace(space, fusion=joining.reading_from(sample, space.embed(joined)[0]))

    @classmethod
    def from_bytes(cls, data: np.ndarray) -> Self:
        from mil import GraphScaler

        scaler = GraphScaler()
        with np.load(io.BytesIO(data.data)) as saved:
            for name in SCALER_STATE:
                setattr(scaler, name, saved[name])
            parts = [saved[name] for name in JOINING_STATE if name in saved]
            space = cls(scaler, *(saved[name] for name in OWN_STATE))
        return replace(space, fusion=FeatureFusion(*parts)) if parts else space

    def to_bytes(self) -> np.ndarray:
        state = {name: getattr(self.scaler, name) for name in SCALER_STATE}
        state |= {name: getattr(self, name) for name in OWN_STATE}
        if self.fusion:
            state |= dict(zip(JOINING_STATE, vars(self.fusion).values(), strict=True))
        np.savez(file := io.BytesIO(), **state)
        return np.frombuffer(file.getvalue(), np.uint8)

    def embed(
        self, images: Sequence[ImageVectors], rough: ApproximateScaler | None = None
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the images' prepared bags and centred whole-image vectors, all of unit length."""
        if self.fusion:
            images = [self.fusion.join(one) for one in images]
        bags = (rough or self.scaler).transform([one.regions for one in images])
        return bags, normalize(_wholes(images) - self.whole_mean)

    def whitened(self, regions: np.ndarray) -> np.ndarray:
        """Prepare rows without moving them towards their neighbours, which is slow for many."""
        rows = self.fusion.join_regions(regions) if self.fusion else regions
        return whitened(self.scaler, rows)


def _wholes(images: Sequence[ImageVectors]) -> np.ndarray:
    return normalize(np.array([one.whole for one in images]))
