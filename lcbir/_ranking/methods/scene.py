"""What the whole images add to a method that learns from regions.

Relevant images that are alike as wholes, as those from one place are, agree on every region. Their
consensus then cannot tell the thing from its surroundings, and the whole images must, unless an
irrelevant image from that place already does.
"""

import numpy as np

from lcbir._ranking.methods import whole_image
from lcbir._ranking.training_set import TrainingSet

# A box says that the thing is meant and not its scene, whose weight falls by this share.
BOX_DISCOUNT = 0.6
# Unrelated scenes that show one thing are about this similar.
UNRELATED_SIMILARITY = 0.125
# From this similarity on, they are of one place.
SAME_PLACE_SIMILARITY = 0.35
# This many similar images from elsewhere show which regions they share with the relevant ones.
SIMILAR_IMAGES = 6
# How sharply the prior favours those regions.
SHARED_REGION_WEIGHT = 120
# This many ordinary images show which regions any image would share.
ORDINARY_IMAGES = 40


def learn_direction(training_set: TrainingSet) -> np.ndarray | None:
    """Return the whole-image part of a model."""
    boxed_share = len(training_set.objects) / len(training_set.relevant)
    weight = training_set.index.descriptor.scene_weight * (1 - BOX_DISCOUNT * boxed_share)
    weight *= max(1, _measure_similarity(training_set) / UNRELATED_SIMILARITY)
    return weight * whole_image.compute_rocchio(training_set) if weight else None


def adjust_prior(training_set: TrainingSet) -> list[np.ndarray]:
    """Return the prior of the positive instances.

    If the relevant images are from one place, it favours what similar images have too.
    """
    index = training_set.index
    excess = _measure_similarity(training_set) - SAME_PLACE_SIMILARITY
    others = np.setdiff1d(index.sample, [*training_set.relevant, *training_set.irrelevant])
    if excess <= 0 or not index.descriptor.scene_weight or len(others) < ORDINARY_IMAGES:
        return training_set.prior
    scores = index.score_whole_images(whole_image.compute_rocchio(training_set), others)
    similar = index.get_bags(others[np.argsort(-scores)[:SIMILAR_IMAGES]])
    ordinary = training_set.background[:ORDINARY_IMAGES]
    regions = np.vstack(training_set.positives)
    sharing = _match_regions(regions, similar) - _match_regions(regions, ordinary)
    by_bag = np.split(sharing, np.cumsum([len(bag) for bag in training_set.positives])[:-1])
    return [
        weights * np.exp(SHARED_REGION_WEIGHT * excess * (shared - shared.max()))
        for weights, shared in zip(training_set.prior, by_bag, strict=True)
    ]


def _measure_similarity(training_set: TrainingSet) -> float:
    """Return how much more alike the whole relevant images are than the nearest irrelevant one.

    It is 0 if words or boxes name the thing.
    """
    count = len(training_set.relevant)
    if count < 2 or training_set.text_direction is not None:
        return 0
    index = training_set.index
    mean = index.get_whole_vectors(training_set.relevant).mean(axis=0)
    mean_cosine = (count * mean @ mean - 1) / (count - 1)
    lead = mean_cosine - (index.get_whole_vectors(training_set.irrelevant) @ mean).max(initial=0)
    return float(lead * (1 - len(training_set.objects) / count))


def _match_regions(regions: np.ndarray, bags: list[np.ndarray]) -> np.ndarray:
    """Return each region's cosine with its best match in a bag, as a mean over the bags."""
    return np.asarray(np.mean([(regions @ bag.T).max(axis=1) for bag in bags], axis=0), float)
