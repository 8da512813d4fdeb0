"""Starting witnesses: the instances that positive bags have in common and other bags lack."""

from collections.abc import Iterable

import numpy as np

from mil._bags import Array, Matrix, Stack, dense
from mil._common.graph import BLOCK_CELLS

TEMPERATURE = 0.05
# More bags than these change the averages little, and would make the cost quadratic.
MOST_LABELLED, MOST_UNLABELLED = 40, 200
# Unlabelled bags may hold the thing too, so together they count as only this many negative ones.
UNLABELLED_WORTH = 2


def consensus_witnesses(stack: Stack, signs: Array, temperature: float = TEMPERATURE) -> Array:
    """Weigh the instances of the positive bags; each bag's weights sum to one.

    An instance scores its mean best match (dot product) in the other positive bags, less its usual
    best match in the negative and unlabelled bags. The weights are a softmax of that.
    """
    positives = stack.select(signs > 0)
    peers = _spread(np.flatnonzero(signs > 0), MOST_LABELLED)
    others = np.flatnonzero(signs > 0)[positives.owner] != peers[:, None]
    support = (_best_matches(stack, peers, positives.instances) * others).sum(axis=0)
    support /= np.maximum(others.sum(axis=0), 1)

    negatives = _spread(np.flatnonzero(signs < 0), MOST_LABELLED)
    rivalry = _best_matches(stack, negatives, positives.instances).mean(axis=0)
    scores = support - rivalry
    if len(unlabelled := _spread(np.flatnonzero(signs == 0), MOST_UNLABELLED)):
        usual = _best_matches(stack, unlabelled, positives.instances)
        share = UNLABELLED_WORTH / (UNLABELLED_WORTH + len(negatives))
        scores += share * (rivalry - np.median(usual, axis=0))
        if len(peers) > 1:
            # A wall matches some bags well and others not at all, so it often agrees by chance.
            spread = usual.std(axis=0) + 1e-9
            scores *= 2 * spread.mean() / (spread + spread.mean())
    weights = np.exp((scores - positives.max(scores)[positives.owner]) / temperature)
    return positives.shares(weights)


def checked_prior(prior: Iterable[Array] | None, positives: Stack) -> Array:
    """Return one weight for each instance of the positive bags; without a prior, all are 1."""
    weights = np.ones(len(positives.owner)) if prior is None else np.concatenate(list(prior))
    if weights.shape != positives.owner.shape or not np.all(weights > 0):
        raise ValueError("prior needs a weight above zero for each instance of each positive bag.")
    return weights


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
