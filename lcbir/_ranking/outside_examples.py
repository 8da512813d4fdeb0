"""Whether a collection has the thing at all, when every relevant photo is from somewhere else.

Scores alone cannot tell. They are relative to the collection, and a thing that it lacks is all but
lost in its projection. So the best photos are compared with the examples by the stored descriptors.
"""

from itertools import combinations, product

import numpy as np

from lcbir._ranking.scoring import Scorer
from lcbir._ranking.training_set import TrainingSet
from segmentation.extractors.descriptors import CONTENT

# This many of the best photos are compared with the latest this many marks of each kind.
COMPARED_IMAGES = 12
# The thing is in a photo's best few regions.
WITNESS_REGIONS = 2
# A photo may show the thing if one of those has this cosine with an example's best region.
CLOSE_COSINE = 0.7
# Less will do if it also scores about as the best photo does in a collection that has the thing.
FAINT_COSINE = 0.55
USUAL_BEST_SCORE = 0.9
# Those two hold for many examples. With this many they are halved, as a few flatter themselves.
HALF_LIMIT_EXAMPLES = 0.6
# Two photos are of one scene if half of one's regions have this cosine with a region of the other.
SAME_SCENE_COSINE = 0.85
# A region with less than this cosine with any in the other photo is something that differs.
DIFFERENT_COSINE = 0.65


def resembles_examples(scorer: Scorer, training_set: TrainingSet, best: np.ndarray) -> bool:
    """Tell whether any of the `best` images may show what the relevant ones do."""
    index, direction = scorer.index, scorer.model.regions
    if direction is None or index.descriptor is not CONTENT or not len(best):
        return True  # colours and whole images have no scale that holds in every collection

    def read(numbers: np.ndarray) -> list[np.ndarray]:
        """Return each image's stored regions, the one that scores best first."""
        return [
            index.read_stored(number, CONTENT).regions[np.argsort(-bag @ direction)]
            for number, bag in zip(numbers.tolist(), index.get_bags(numbers), strict=True)
        ]

    best = best[:COMPARED_IMAGES]
    hits = read(best)
    examples = read(training_set.relevant[-COMPARED_IMAGES:])
    witnesses = np.array([example[0] for example in examples])
    novelties = _find_novelties(examples, read(training_set.irrelevant[-COMPARED_IMAGES:]), hits)
    share = len(training_set.relevant) / (len(training_set.relevant) + HALF_LIMIT_EXAMPLES)
    for hit, score in zip(hits, scorer.score(best), strict=True):
        needed = share * FAINT_COSINE if score >= share * USUAL_BEST_SCORE else CLOSE_COSINE
        has_witness = _match(hit[:WITNESS_REGIONS], witnesses).max() >= needed
        has_novelty = _match(novelties, hit).max(initial=0) >= CLOSE_COSINE
        if (has_witness or has_novelty) and not any(is_emptied(hit, each) for each in examples):
            return True
    return False


def is_emptied(regions: np.ndarray, example: np.ndarray) -> bool:
    """Tell whether a photo is an example's scene with something gone, and nothing in its place.

    >>> path, tree, fox = np.eye(3)
    >>> is_emptied(np.array([path, tree]), np.array([path, tree, fox]))
    True
    """
    found, explained = _match(example, regions), _match(regions, example)
    return _is_same_scene(example, regions) and bool(
        found.min() < DIFFERENT_COSINE <= explained.min()
    )


def _find_novelties(
    examples: list[np.ndarray], irrelevant: list[np.ndarray], hits: list[np.ndarray]
) -> np.ndarray:
    """Return the examples' regions that may be the thing, if some marks are of one scene.

    The witnesses may then be a part of that scene. These are in no irrelevant photo and few hits.
    """
    regions = np.vstack(examples)
    pairs = [*combinations(examples, 2), *product(examples, irrelevant)]
    if not any(_is_same_scene(*pair) for pair in pairs):
        return regions[:0]
    usual = np.median([_match(regions, hit) for hit in hits], axis=0)
    elsewhere = np.max([usual, *(_match(regions, each) for each in irrelevant)], axis=0)
    return np.asarray(regions[elsewhere < DIFFERENT_COSINE])


def _is_same_scene(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.median(_match(first, second)) >= SAME_SCENE_COSINE)


def _match(regions: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return each region's cosine with the nearest of some others."""
    return np.asarray((regions @ others.T).max(axis=1))
