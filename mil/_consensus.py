"""Starting witnesses: the instances that positive bags have in common and other bags lack."""

import numpy as np

from mil._bags import Array, Matrix, Stack, dense
from mil._graph import BLOCK_CELLS

TEMPERATURE = 0.05
# More bags than these change the averages little, and would make the cost quadratic.
MOST_LABELLED, MOST_UNLABELLED = 40, 200


def consensus_witnesses(stack: Stack, signs: Array, temperature: float = TEMPERATURE) -> Array:
    """Weigh the instances of the positive bags; each bag's weights sum to one.

    An instance scores its mean best match (dot product) in the other positive bags, less its mean
    best match in the negative and in the unlabelled bags. The weights are a softmax of that.
    """
    positives = stack.select(signs > 0)
    peers = _spread(np.flatnonzero(signs > 0), MOST_LABELLED)
    others = np.flatnonzero(signs > 0)[positives.owner] != peers[:, None]
    support = (_best_matches(stack, peers, positives.instances) * others).sum(axis=0)
    support /= np.maximum(others.sum(axis=0), 1)

    groups = [
        _spread(np.flatnonzero(signs == sign), most)
        for sign, most in ((-1, MOST_LABELLED), (0, MOST_UNLABELLED))
    ]
    rivals = [_best_matches(stack, group, positives.instances) for group in groups if len(group)]
    scores = support - np.mean([matches.mean(axis=0) for matches in rivals], axis=0)
    return positives.shares(np.exp((scores - positives.max(scores)[positives.owner]) / temperature))


def _spread(indices: Array, most: int) -> Array:
    return indices.take(np.linspace(0, len(indices) - 1, min(most, len(indices)), dtype=int))


def _best_matches(stack: Stack, bags: Array, candidates: Matrix) -> Array:
    """Return each candidate's best match in each of `bags`, with shape (bags, candidates)."""
    references = stack.select(np.isin(np.arange(len(stack)), bags))
    step = max(1, BLOCK_CELLS // len(references.owner))
    blocks = []
    for start in range(0, candidates.shape[0], step):
        products = dense(references.instances @ candidates[start : start + step].T)
        blocks.append([rows.max(axis=0) for rows in references.split(products)])
    return np.hstack(blocks).astype(float)
