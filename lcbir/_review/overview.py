"""A varied first look at a collection."""

import numpy as np

from lcbir._storage.store import Store
from segmentation.vectors import normalize

# The varied images are chosen among this many, so that a large collection is not read whole.
POOL, VARIED = 400, 36


def overview(store: Store, match: str, numbers: np.ndarray, seed: int) -> np.ndarray:
    """Shuffle images, leading with some that are unlike each other."""
    from sklearn.cluster import kmeans_plusplus

    order = np.random.default_rng(seed).permutation(numbers)
    pool = store.descriptors.read(
        store.feature_versions.read_current(), match, order[:POOL].tolist()
    )
    if len(pool) <= VARIED:
        return order
    chosen = kmeans_plusplus(
        normalize(np.array([one.whole for one in pool])), VARIED, random_state=seed
    )
    leading = np.isin(order, [pool[i].number for i in chosen[1]])
    return np.append(order[leading], order[~leading])
