"""What a collection teaches before any mark: how to scale descriptors, and the graph term."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lcbir._storage.images import Store
from mil import GraphScaler
from mil._embedding import unit
from mil._graph import laplacian

# Enough for most things to recur; with 150 images, mean average precision is a point lower.
SAMPLE_IMAGES = 512
GRAPH_IMAGES, GRAPH_NEIGHBOURS, GRAPH_GAMMA = 200, 15, 0.05
DIMENSIONS = {"content": 192, "appearance": 96}
SCALER_STATE = ("mean_", "components_", "anchors_", "anchor_bags_")


@dataclass(frozen=True)
class Space:
    """`sample` holds the images that it was fitted on, and `smoothness` is X'LX at mean trace 1."""

    match: str
    scaler: GraphScaler
    sample: np.ndarray
    whole_mean: np.ndarray
    smoothness: np.ndarray

    @classmethod
    def fit(cls, store: Store, match: str) -> "Space":
        sample = store.sample(SAMPLE_IMAGES)
        bags, wholes = _read(store, sample, match)
        scaler = GraphScaler(n_components=DIMENSIONS[match]).fit(bags)
        # X'LX is a sum over edges, so the graph of a sample estimates it.
        rows = np.concatenate(scaler.transform(bags[:GRAPH_IMAGES])).astype(float)
        smoothness = rows.T @ (laplacian(rows, GRAPH_NEIGHBOURS, GRAPH_GAMMA) @ rows)
        smoothness /= max(smoothness.diagonal().mean(), 1e-9)
        return cls(match, scaler, np.array(sample), wholes.mean(axis=0), smoothness)

    @classmethod
    def load(cls, path: Path, match: str) -> "Space":
        scaler = GraphScaler(n_components=DIMENSIONS[match])
        with np.load(path) as saved:
            for name in SCALER_STATE:
                setattr(scaler, name, saved[name])
            return cls(match, scaler, saved["sample"], saved["whole_mean"], saved["smoothness"])

    def save(self, path: Path) -> None:
        state = {name: getattr(self.scaler, name) for name in SCALER_STATE}
        own = {name: getattr(self, name) for name in ("sample", "whole_mean", "smoothness")}
        np.savez(path, **state, **own)

    def embed(self, store: Store, numbers: Sequence[int]) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the images' prepared bags and centred whole-image vectors, all of unit length."""
        bags, wholes = _read(store, numbers, self.match)
        return self.scaler.transform(bags), unit(wholes - self.whole_mean)


def _read(store: Store, numbers: Sequence[int], match: str) -> tuple[list[np.ndarray], np.ndarray]:
    bags, wholes = store.descriptors(numbers, match)
    if match == "appearance":
        wholes = np.array([bag.mean(axis=0) for bag in bags])
    return bags, unit(wholes)
