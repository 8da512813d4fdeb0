"""FAISS, which only large collections need, and which is slow to import."""

import sys
from typing import Any

import numpy as np

# Each list is trained on at least so many rows, and a row's code has at most so many half bytes.
TRAINING, NIBBLES = 40, 96


def faiss() -> Any:
    """Call this in every thread that uses an index, as its limit holds for one thread alone."""
    import faiss

    if sys.platform == "darwin":  # its own OpenMP crashes beside scikit-learn's once it has threads
        faiss.omp_set_num_threads(1)
    return faiss


def inverted_file(rows: np.ndarray, lists: int) -> Any:
    """Return an empty index for products with vectors like these, with at most so many lists."""
    (count, width), library = rows.shape, faiss()
    nibbles = next(n for n in range(min(NIBBLES, max(1, width // 2)), 0, -1) if not width % n)
    kind = f"IVF{np.clip(count // TRAINING, 1, lists)},PQ{nibbles}x4fs"
    index = library.index_factory(width, kind, library.METRIC_INNER_PRODUCT)
    for clustering in (index.cp, index.pq.cp):
        clustering.niter, clustering.min_points_per_centroid = 8, 1
    index.train(rows)
    return index
