"""Importing and configuring FAISS, which is slow to import and serves large collections only."""

import sys
from typing import Any, TypeAlias

import numpy as np

# FAISS has no type annotations.
FaissIndex: TypeAlias = Any

# An inverted file gets no more lists than leaves this many training rows for each.
TRAINING_ROWS_PER_LIST = 40
# The most sub-quantizers that encode a row. Each takes four bits.
MAX_SUBQUANTIZERS = 96
# The rounds of k-means that train the lists and the sub-quantizers.
KMEANS_ITERATIONS = 8


def import_faiss() -> Any:
    """Return the `faiss` module.

    Call this in every thread that uses FAISS, as the limit that it sets holds for one thread only.
    """
    import faiss

    if sys.platform == "darwin":  # its own OpenMP crashes beside scikit-learn's once it has threads
        faiss.omp_set_num_threads(1)
    return faiss


def train_inverted_file(rows: np.ndarray, max_lists: int) -> FaissIndex:
    """Return an empty IVF-PQ index for inner products with vectors like these rows."""
    faiss = import_faiss()
    row_count, width = rows.shape
    list_count = np.clip(row_count // TRAINING_ROWS_PER_LIST, 1, max_lists)
    factory_string = f"IVF{list_count},PQ{_count_subquantizers(width)}x4fs"
    index = faiss.index_factory(width, factory_string, faiss.METRIC_INNER_PRODUCT)
    for clustering in (index.cp, index.pq.cp):
        clustering.niter = KMEANS_ITERATIONS
        clustering.min_points_per_centroid = 1  # or FAISS prints a warning for a small sample
    index.train(rows)
    return index


def _count_subquantizers(width: int) -> int:
    """Return the most sub-quantizers that divide a row evenly, with two values or more for each.

    >>> _count_subquantizers(384), _count_subquantizers(32)
    (96, 16)
    """
    limit = min(MAX_SUBQUANTIZERS, max(1, width // 2))
    return next(count for count in range(limit, 0, -1) if width % count == 0)
