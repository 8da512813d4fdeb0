"""Whether a collection has the thing at all, when every relevant photo is from somewhere else.

Scores alone cannot tell. They are relative to the collection, and a thing that it lacks is all but
lost in its projection. So the best photos are compared with the examples by the stored descriptors.
"""

import numpy as np

from lcbir._ranking.scoring import Scorer
from segmentation.extractors.descriptors import CONTENT

# This many of the best photos are compared with the latest this many examples.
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


def resembles_examples(scorer: Scorer, examples: np.ndarray, best: np.ndarray) -> bool:
    """Tell whether any of the `best` images may show what the `examples` do."""
    index, direction = scorer.index, scorer.model.regions
    if direction is None or index.descriptor is not CONTENT:
        return True  # colours and whole images have no scale that holds in every collection

    def read(numbers: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each image's stored regions, and those of them that score best."""
        stored = [index.read_stored(number, CONTENT).regions for number in numbers.tolist()]
        orders = [np.argsort(-bag @ direction) for bag in index.get_bags(numbers)]
        return [
            (regions, regions[order[:WITNESS_REGIONS]])
            for regions, order in zip(stored, orders, strict=True)
        ]

    example_regions = read(examples[-COMPARED_IMAGES:])
    witnesses = np.vstack([likeliest[:1] for _, likeliest in example_regions])
    share = len(examples) / (len(examples) + HALF_LIMIT_EXAMPLES)
    high_score, faint_cosine = share * USUAL_BEST_SCORE, share * FAINT_COSINE
    best = best[:COMPARED_IMAGES]
    return any(
        (likeliest @ witnesses.T).max() >= (faint_cosine if score >= high_score else CLOSE_COSINE)
        and not any(is_emptied(regions, example) for example, _ in example_regions)
        for (regions, likeliest), score in zip(read(best), scorer.score(best), strict=True)
    )


def is_emptied(regions: np.ndarray, example: np.ndarray) -> bool:
    """Tell whether a photo is an example's scene with something gone, and nothing in its place.

    >>> path, tree, fox = np.eye(3)
    >>> is_emptied(np.array([path, tree]), np.array([path, tree, fox]))
    True
    """
    cosines = example @ regions.T
    found, explained = cosines.max(axis=1), cosines.max(axis=0)
    is_same_scene = np.median(found) >= SAME_SCENE_COSINE
    return bool(is_same_scene and found.min() < DIFFERENT_COSINE <= explained.min())
