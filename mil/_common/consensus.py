"""Starting witnesses: the instances that positive bags have in common and other bags lack."""

from collections.abc import Iterable

import numpy as np

from mil._bags import Array, Matrix, Stack, dense
from mil._common.graph import iter_row_blocks

# The default temperature of the softmax that turns scores into weights.
TEMPERATURE = 0.05
# The most bags of each class to compare with. More change the averages little, and would make the
# cost quadratic.
MAX_LABELLED_BAGS = 40
# The same limit for unlabelled bags.
MAX_UNLABELLED_BAGS = 200
# Unlabelled bags may hold the thing too, so together they count as only this many negative ones.
UNLABELLED_WEIGHT = 2


def weigh_by_consensus(stack: Stack, signs: Array, temperature: float = TEMPERATURE) -> Array:
    """Return a weight for each instance of the positive bags; each bag's weights sum to one.

    An instance scores its mean best match (dot product) in the other positive bags, less its usual
    best match in the negative and unlabelled bags. The weights are a softmax of that.
    """
    positives = stack.select(signs > 0)
    positive_bags = np.flatnonzero(signs > 0)
    peer_bags = _sample_evenly(positive_bags, MAX_LABELLED_BAGS)
    is_other_bag = positive_bags[positives.bag_index] != peer_bags[:, None]
    peer_matches = _compute_best_matches(stack, peer_bags, positives.instances)
    positive_match = (peer_matches * is_other_bag).sum(axis=0)
    positive_match /= np.maximum(is_other_bag.sum(axis=0), 1)

    negative_bags = _sample_evenly(np.flatnonzero(signs < 0), MAX_LABELLED_BAGS)
    negative_match = _compute_best_matches(stack, negative_bags, positives.instances).mean(axis=0)
    scores = positive_match - negative_match

    unlabelled_bags = _sample_evenly(np.flatnonzero(signs == 0), MAX_UNLABELLED_BAGS)
    if len(unlabelled_bags):
        unlabelled_matches = _compute_best_matches(stack, unlabelled_bags, positives.instances)
        share = UNLABELLED_WEIGHT / (UNLABELLED_WEIGHT + len(negative_bags))
        scores += share * (negative_match - np.median(unlabelled_matches, axis=0))
        if len(peer_bags) > 1:
            # A background, such as a wall, matches some bags well and others not at all, so it
            # often agrees by chance. Instances whose matches vary widely are therefore damped.
            deviations = unlabelled_matches.std(axis=0) + 1e-9
            scores *= 2 * deviations.mean() / (deviations + deviations.mean())

    weights = np.exp((scores - positives.max(scores)[positives.bag_index]) / temperature)
    return positives.normalize(weights)


def check_prior(prior: Iterable[Array] | None, positives: Stack) -> Array:
    """Return one weight for each instance of the positive bags; without a prior, all are 1."""
    weights = np.ones(positives.n_instances) if prior is None else np.concatenate(list(prior))
    if weights.shape != (positives.n_instances,) or not np.all(weights > 0):
        raise ValueError("prior needs a weight above zero for each instance of each positive bag.")
    return weights


def _sample_evenly(indices: Array, limit: int) -> Array:
    """Return at most `limit` of the indices, evenly spaced."""
    return indices.take(np.linspace(0, len(indices) - 1, min(limit, len(indices)), dtype=int))


def _compute_best_matches(stack: Stack, bags: Array, candidates: Matrix) -> Array:
    """Return each candidate's best match in each of `bags`, with shape (bags, candidates)."""
    references = stack.select(np.isin(np.arange(len(stack)), bags))
    blocks = []
    for rows in iter_row_blocks(candidates.shape[0], references.n_instances):
        products = dense(references.instances @ candidates[rows].T)
        blocks.append([bag.max(axis=0) for bag in references.split(products)])
    return np.hstack(blocks).astype(float)
