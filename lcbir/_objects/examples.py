"""The training examples among the candidates, from what the user has said of each photo.

- A saved object's nearest candidate is positive. If the photo is complete, all that overlap no
  saved object are negative, which teaches parts from wholes, and one animal from the herd.
- A photo that is only relevant is a bag. Its likeliest witnesses have high priors, and are like
  candidates of the other relevant photos and unlike those of the irrelevant ones.
- In any other relevant photo, only those that are clearly something else are negative.
- A removed object is negative, and so is every candidate of an irrelevant photo.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from lcbir._core.types import Feedback, Object
from lcbir._objects.priors import ScoredPhoto
from segmentation.outlines import compute_overlaps
from segmentation.vectors import normalize

# A candidate with less than this IoU with an object is not that object.
MATCHING_IOU = 0.4
# A candidate is close to an object if it has at least this share of the best IoU with it.
CLOSE_IOU_SHARE = 0.85
# A witness is sought among so many of a photo's candidates, those with the highest priors.
WITNESS_SHORTLIST = 60
# The weight of a candidate's agreement with the other photos, which is a cosine, beside its prior.
AGREEMENT_WEIGHT = 10.0
# A bag keeps its few likeliest witnesses.
BAG_SIZE = 4
# Their weights are a softmax at this temperature.
WITNESS_TEMPERATURE = 0.3
# A candidate is clearly something else if its prior is this far below the positives'.
UNLIKELY_MARGIN = 2.0
# Its cosine with each of them must also be under this.
UNLIKE_COSINE = 0.5
# One that has this IoU with a positive, and is not it, is probably its part or its whole.
PART_IOU = 0.1
# Such a negative has this weight, as it may also be its neighbour.
PART_WEIGHT = 0.3
# A removed object has at least this one. With more, the right boxes that are like it go too.
REMOVED_WEIGHT = 0.4
# A photo gives at most this many negatives, the hardest. More teach no better.
MAX_NEGATIVES = 100
# A negative's hardness is its prior plus this times its cosine with the mean positive.
HARDNESS_WEIGHT = 5.0


class ExampleRows(NamedTuple):
    """Some candidates of one photo: their boxes, features, priors, and how much each counts."""

    boxes: np.ndarray
    features: np.ndarray
    priors: np.ndarray
    weights: np.ndarray


@dataclass
class PhotoExamples:
    """What one photo teaches: positive `bags`, whose weights each sum to 1, and `negatives`."""

    bags: list[ExampleRows] = field(default_factory=list)
    negatives: list[ExampleRows] = field(default_factory=list)


def collect_examples(
    photos: Mapping[int, ScoredPhoto], feedback: Mapping[int, Feedback]
) -> dict[int, PhotoExamples]:
    """Return the examples in some photos, by their numbers. It is empty if none is positive."""
    saved = {
        number: find_nearest(photos[number], each.mark.objects)
        for number, each in feedback.items()
        if each.mark and each.mark.relevant and each.mark.objects
    }
    shortlists = {
        number: np.argsort(-photos[number].priors, kind="stable")[:WITNESS_SHORTLIST]
        for number, each in feedback.items()
        if is_bag(each)
    }
    if not (saved or shortlists):
        return {}
    relevant = {n: photos[n].candidates.features[rows] for n, rows in (saved | shortlists).items()}
    irrelevant = [
        photos[number].candidates.features
        for number, each in feedback.items()
        if each.mark and not each.mark.relevant
    ]

    examples = {number: PhotoExamples() for number in feedback}
    positives = dict(saved)
    for number, rows in saved.items():
        examples[number].bags = [_take(photos[number], [row], [1]) for row in rows]
    for number, shortlist in shortlists.items():
        peers = [features for other, features in relevant.items() if other != number]
        rows, weights = _choose_witnesses(photos[number], shortlist, peers, irrelevant)
        examples[number].bags = [_take(photos[number], rows, weights)]
        positives[number] = rows[:1]

    bags = [bag for each in examples.values() for bag in each.bags]
    mean_positive = normalize(np.sum([bag.weights @ bag.features for bag in bags], axis=0))
    for number, each in feedback.items():
        photo = photos[number]
        weights = _weigh_negatives(photo, each, positives.get(number))
        hardness = photo.priors + HARDNESS_WEIGHT * photo.candidates.features @ mean_positive
        if each.removed:
            hardness[find_nearest(photo, each.removed)] = np.inf
        rows = np.lexsort([-hardness, weights == 0])[:MAX_NEGATIVES]
        if len(rows := rows[weights[rows] > 0]):
            examples[number].negatives = [_take(photo, rows, weights[rows])]
    return examples


def is_bag(feedback: Feedback) -> bool:
    """Tell whether a photo is only marked relevant, so that its witness has to be inferred."""
    mark = feedback.mark
    return bool(mark and mark.relevant and not mark.objects and not feedback.removed)


def find_nearest(photo: ScoredPhoto, objects: Sequence[Object]) -> np.ndarray:
    """Return the row of the candidate that stands for each object: the likeliest close one."""
    ious = _compute_ious(photo, objects)
    is_close = ious >= ious.max(axis=0) * CLOSE_IOU_SHARE
    return np.asarray(np.where(is_close, photo.priors[:, None], -np.inf).argmax(axis=0))


def _choose_witnesses(
    photo: ScoredPhoto,
    shortlist: np.ndarray,
    peers: Sequence[np.ndarray],
    irrelevant: Sequence[np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of a bag's likeliest witnesses, the best first, and their weights."""
    features = photo.candidates.features[shortlist]

    def match(others: Sequence[np.ndarray]) -> np.ndarray:
        best_cosines = [(features @ other.T).max(axis=1) for other in others]
        return np.asarray(np.mean(best_cosines or [0], axis=0))

    agreement = match(peers) - match(irrelevant) if peers else 0
    logits = photo.priors[shortlist] + AGREEMENT_WEIGHT * agreement
    best = np.argsort(-logits, kind="stable")[:BAG_SIZE]
    return shortlist[best], softmax(logits[best] / WITNESS_TEMPERATURE)


def _weigh_negatives(
    photo: ScoredPhoto, feedback: Feedback, positives: np.ndarray | None
) -> np.ndarray:
    """Return how much each candidate counts as a negative, which is 0 if it is none."""
    mark, candidates = feedback.mark, photo.candidates
    weights = np.full(len(photo.priors), float(bool(mark and (mark.complete or not mark.relevant))))
    if feedback.removed:
        removed = find_nearest(photo, feedback.removed)
        weights[removed] = weights[removed].clip(REMOVED_WEIGHT)
    if mark is None or positives is None:
        return weights
    if mark.objects:
        ious = _compute_ious(photo, mark.objects).max(axis=1)
    else:
        ious = compute_overlaps(candidates.boxes, candidates.boxes[positives])[0].max(axis=1)
    cosines = (candidates.features @ candidates.features[positives].T).max(axis=1)
    is_unlikely = photo.priors < photo.priors[positives].min() - UNLIKELY_MARGIN
    inferred = np.maximum(is_unlikely & (cosines < UNLIKE_COSINE), PART_WEIGHT * (ious > PART_IOU))
    weights = np.maximum(weights, inferred)
    weights[ious >= MATCHING_IOU] = 0
    return np.asarray(weights)


def _compute_ious(photo: ScoredPhoto, objects: Sequence[Object]) -> np.ndarray:
    return compute_overlaps(photo.candidates.boxes, np.array([thing.box for thing in objects]))[0]


def _take(
    photo: ScoredPhoto, rows: Sequence[int] | np.ndarray, weights: Sequence[float] | np.ndarray
) -> ExampleRows:
    candidates = photo.candidates
    return ExampleRows(
        candidates.boxes[rows],
        candidates.features[rows],
        photo.priors[rows],
        np.asarray(weights, np.float32),
    )
