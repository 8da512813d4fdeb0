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
# Unrelated scenes that show one thing are about this alike, and from here on they are one place.
UNRELATED, ONE_PLACE = 0.125, 0.35
# So many look-alike images from elsewhere are asked which regions they share, and heeded so much.
LOOK_ALIKES, HEED = 6, 120
USUAL_IMAGES = 40


def direction(examples: TrainingSet) -> np.ndarray | None:
    """Return the whole-image part of a model."""
    boxed = len(examples.boxed) / len(examples.relevant)
    weight = examples.index.descriptor.scene * (1 - BOX_DISCOUNT * boxed)
    weight *= max(1, _likeness(examples) / UNRELATED)
    return weight * whole_image.query(examples) if weight else None


def prior(examples: TrainingSet) -> list[np.ndarray]:
    """Return the examples' prior; from one place, it favours what look-alike images have too."""
    index, excess = examples.index, _likeness(examples) - ONE_PLACE
    others = np.setdiff1d(index.sample, [*examples.relevant, *examples.irrelevant])
    if excess <= 0 or not index.descriptor.scene or len(others) < USUAL_IMAGES:
        return examples.prior
    scores = index.whole_scores(whole_image.query(examples), others)
    alike, usual = index.bags(others[np.argsort(-scores)[:LOOK_ALIKES]]), examples.background
    regions = np.vstack(examples.positives)
    shared = _best_match(regions, alike) - _best_match(regions, usual[:USUAL_IMAGES])
    each = np.split(shared, np.cumsum([len(bag) for bag in examples.positives])[:-1])
    return [
        weights * np.exp(HEED * excess * (own - own.max()))
        for weights, own in zip(examples.prior, each, strict=True)
    ]


def _likeness(examples: TrainingSet) -> float:
    """Return how much more alike the whole relevant images are than the nearest irrelevant one.

    It is 0 if words or boxes name the thing.
    """
    count, wholes = len(examples.relevant), examples.index.wholes
    if count < 2 or examples.said is not None:
        return 0
    mean = wholes(examples.relevant).mean(axis=0)
    among = (count * mean @ mean - 1) / (count - 1)
    lead = among - (wholes(examples.irrelevant) @ mean).max(initial=0)
    return float(lead * (1 - len(examples.boxed) / count))


def _best_match(regions: np.ndarray, bags: list[np.ndarray]) -> np.ndarray:
    return np.asarray(np.mean([(regions @ bag.T).max(axis=1) for bag in bags], axis=0), float)
