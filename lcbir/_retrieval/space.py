"""What a collection teaches before any mark: how to scale a descriptor, and the graph term."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from lcbir._storage.descriptors import Described
from segmentation.vectors import unit

if TYPE_CHECKING:
    from mil import GraphScaler

# Enough for most things to recur; with 150 images, mean average precision is a point lower.
SAMPLE_IMAGES = 512
GRAPH_IMAGES = 200
SCALER_STATE = ("mean_", "components_", "anchors_", "anchor_bags_")
OWN_STATE = ("sample", "whole_mean", "smoothness")


@dataclass(frozen=True)
class Space:
    """`sample` holds the images that it was fitted on, and `smoothness` is X'LX at mean trace 1."""

    scaler: "GraphScaler"
    sample: np.ndarray
    whole_mean: np.ndarray
    smoothness: np.ndarray

    @classmethod
    def fit(cls, sample: Sequence[Described], dimensions: int) -> Self:
        from mil import GraphScaler, graph_smoothness

        bags = [one.regions for one in sample]
        scaler = GraphScaler(n_components=dimensions).fit(bags)
        # X'LX is a sum over edges, so the graph of a sample estimates it.
        smoothness = graph_smoothness(scaler.transform(bags[:GRAPH_IMAGES]))
        smoothness /= max(smoothness.diagonal().mean(), 1e-15)
        numbers = np.array([one.number for one in sample])
        return cls(scaler, numbers, _wholes(sample).mean(axis=0), smoothness)

    @classmethod
    def from_bytes(cls, data: np.ndarray) -> Self:
        from mil import GraphScaler

        scaler = GraphScaler()
        with np.load(io.BytesIO(data.data)) as saved:
            for name in SCALER_STATE:
                setattr(scaler, name, saved[name])
            return cls(scaler, *(saved[name] for name in OWN_STATE))

    def to_bytes(self) -> np.ndarray:
        state = {name: getattr(self.scaler, name) for name in SCALER_STATE}
        np.savez(file := io.BytesIO(), **state, **{name: getattr(self, name) for name in OWN_STATE})
        return np.frombuffer(file.getvalue(), np.uint8)

    def embed(self, images: Sequence[Described]) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the images' prepared bags and centred whole-image vectors, all of unit length."""
        bags = self.scaler.transform([one.regions for one in images])
        return bags, unit(_wholes(images) - self.whole_mean)


def _wholes(images: Sequence[Described]) -> np.ndarray:
    return unit(np.array([one.whole for one in images]))
