"""A faster stand-in for a fitted `GraphScaler`, with FAISS finding most of the neighbours."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from lcbir._index.faiss_setup import import_faiss, train_inverted_file
from segmentation.vectors import normalize

if TYPE_CHECKING:
    from mil import GraphScaler

# The most lists that the scaler's anchors, the regions that it was fitted on, are clustered into.
MAX_LISTS = 64
# The search for a region's neighbours reads this many of the lists.
PROBED_LISTS = 8
# It proposes this many anchors for each neighbour that is wanted, and compares those exactly.
PROPOSED_PER_NEIGHBOUR = 3


class ApproximateScaler:
    """Transforms bags nearly as a fitted `GraphScaler` does. It takes seconds to make.

    Do not give it the bags that the scaler was fitted on. Unlike the scaler it does not recognise
    them, so their regions would be their own neighbours.
    """

    def __init__(self, scaler: "GraphScaler") -> None:
        self._scaler = scaler
        inverted_file = train_inverted_file(scaler.anchors_, MAX_LISTS)
        inverted_file.nprobe = PROBED_LISTS
        self._anchor_index = import_faiss().IndexRefineFlat(inverted_file)
        self._anchor_index.k_factor = PROPOSED_PER_NEIGHBOUR
        self._anchor_index.add(scaler.anchors_)

    def transform(self, bags: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Whiten each bag's regions, and move them towards their nearest anchors."""
        scaler = self._scaler
        rows = whiten(scaler, np.concatenate(bags))
        import_faiss().omp_set_num_threads(1)  # for this thread, which is one of a pool
        cosines, neighbours = self._anchor_index.search(rows, scaler.n_neighbors)

        row_starts = scaler.n_neighbors * np.arange(len(rows) + 1)
        weights = sparse.csr_array(
            (cosines.clip(0).ravel(), neighbours.clip(0).ravel(), row_starts),
            shape=(len(rows), len(scaler.anchors_)),
        )
        pulls = weights @ scaler.anchors_
        smoothed = normalize(rows + np.float32(scaler.smoothing / scaler.n_neighbors) * pulls)
        return np.split(smoothed, np.cumsum([len(bag) for bag in bags])[:-1])


def whiten(scaler: "GraphScaler", rows: np.ndarray) -> np.ndarray:
    """Return rows after a scaler's first step alone: centred, whitened and of unit length."""
    return normalize((rows - scaler.mean_) @ scaler.components_)
