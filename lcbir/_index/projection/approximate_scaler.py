"""What a fitted `GraphScaler` does, with FAISS finding most of the neighbours and not all."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from lcbir._index.faiss_setup import faiss, inverted_file
from segmentation.vectors import normalize

if TYPE_CHECKING:
    from mil import GraphScaler

# A few of the lists propose so many anchors for each neighbour, which are then compared exactly.
LISTS, PROBED, PROPOSED = 64, 8, 3


class ApproximateScaler:
    """It takes seconds to make, and is then faster.

    It does not know the bags that were fitted on, which would be their own neighbours.
    """

    def __init__(self, scaler: "GraphScaler") -> None:
        self._scaler, lists = scaler, inverted_file(scaler.anchors_, LISTS)
        lists.nprobe = PROBED
        self._anchors = faiss().IndexRefineFlat(lists)
        self._anchors.k_factor = PROPOSED
        self._anchors.add(scaler.anchors_)

    def transform(self, bags: Sequence[np.ndarray]) -> list[np.ndarray]:
        scaler, count = self._scaler, self._scaler.n_neighbors
        rows = whitened(scaler, np.concatenate(bags))
        faiss().omp_set_num_threads(1)  # for this thread, which is one of a pool
        cosines, nearest = self._anchors.search(rows, count)
        weights = cosines.clip(0).ravel(), nearest.clip(0).ravel(), count * np.arange(len(rows) + 1)
        pulls = sparse.csr_array(weights, (len(rows), len(scaler.anchors_))) @ scaler.anchors_
        moved = normalize(rows + np.float32(scaler.smoothing / count) * pulls)
        return np.split(moved, np.cumsum([len(bag) for bag in bags])[:-1])


def whitened(scaler: "GraphScaler", rows: np.ndarray) -> np.ndarray:
    return normalize((rows - scaler.mean_) @ scaler.components_)
