"""From the logits of a photo's candidates to its distinct objects, each with a score from 0 to 1.

A photo's objects of one kind are mostly alike. So each box is scored beside the photo's
*references*: its saved objects, or else its best box.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lcbir._core.types import Box
from lcbir._objects.candidates import Candidates
from segmentation.outlines import compute_areas, compute_overlaps, suppress_overlaps

# Only so many of the best candidates are looked at.
MAX_CONSIDERED = 200
# Two boxes are of one object if they have more than this IoU.
SAME_OBJECT_IOU = 0.4
# They are also one if more than this share of the smaller lies within the other.
SAME_OBJECT_CONTAINMENT = 0.7
# A removed box takes with it only those above this IoU, so that a removed herd leaves its animals.
REMOVED_IOU = 0.5

# A score is a logistic function of five things, fitted on simulated searches.
INTERCEPT = -0.5
# It rises with the box's own logit.
LOGIT_WEIGHT = 0.85
# It falls with the best reference's logit, as some photos score high or low all over.
REFERENCE_WEIGHT = 0.35
# It rises with the box's cosine with a reference.
SIMILARITY_WEIGHT = 2.3
# It falls with the logarithm of the ratio of their areas.
SIZE_WEIGHT = 0.45
# It falls with the box's containment in a better one.
CONTAINMENT_WEIGHT = 2.2

# A box's likeness to a chosen one is their cosine, less this times that logarithm.
LIKENESS_SIZE_WEIGHT = 0.1
# "More like this" takes the boxes whose likeness reaches this.
MIN_LIKENESS = 0.55


class ScoredRows(NamedTuple):
    """Some distinct candidates, by their `rows`, and their `scores`, the best first."""

    rows: np.ndarray
    scores: np.ndarray


class TakenBoxes(NamedTuple):
    """Where nothing is to be proposed, as rows of boxes: those `shown`, and those `removed`."""

    shown: np.ndarray
    removed: np.ndarray

    def find_free(self, boxes: np.ndarray) -> np.ndarray:
        """Tell of each box whether it is none of these."""
        removed_ious, _ = compute_overlaps(boxes, self.removed)
        is_taken = _are_one_object(boxes, self.shown).any(axis=1)
        return np.asarray(~is_taken & (removed_ious <= REMOVED_IOU).all(axis=1))


NOTHING_TAKEN = TakenBoxes(np.empty((0, 4)), np.empty((0, 4)))


def select_objects(
    candidates: Candidates,
    logits: np.ndarray,
    references: np.ndarray,
    reference_logit: float,
    taken: TakenBoxes = NOTHING_TAKEN,
) -> ScoredRows:
    """Return every distinct box among the best that is not taken, however low it scores."""
    rows = _keep_distinct(candidates, logits, taken)
    boxes = candidates.boxes[rows]
    _, containment = compute_overlaps(boxes, np.vstack([taken.shown, boxes]))
    better_containment = np.tril(containment, len(taken.shown) - 1).max(axis=1, initial=0)
    likeness = SIMILARITY_WEIGHT * candidates.compare_kinds(rows, references)
    likeness -= SIZE_WEIGHT * _compare_sizes(candidates, rows, references)
    scores = expit(
        INTERCEPT
        + LOGIT_WEIGHT * logits[rows]
        - REFERENCE_WEIGHT * reference_logit
        + likeness.max(axis=1)
        - CONTAINMENT_WEIGHT * better_containment
    )
    order = np.argsort(-scores, kind="stable")
    return ScoredRows(rows[order], scores[order])


def score_boxes(candidates: Candidates, logits: np.ndarray, boxes: Sequence[Box]) -> np.ndarray:
    """Return the score that each of some boxes would have as the only object of its photo."""
    ious, _ = compute_overlaps(np.reshape(boxes, (-1, 4)), candidates.boxes)
    best = np.where(ious >= SAME_OBJECT_IOU, logits, -np.inf).max(axis=1)
    return np.asarray(
        expit(INTERCEPT + (LOGIT_WEIGHT - REFERENCE_WEIGHT) * best + SIMILARITY_WEIGHT)
    )


def select_similar(candidates: Candidates, row: int, taken: TakenBoxes) -> ScoredRows:
    """Return the distinct boxes that are like one candidate. Their scores are their likeness."""
    all_rows = np.arange(len(candidates.boxes))
    likeness = candidates.features @ candidates.features[row]
    likeness -= LIKENESS_SIZE_WEIGHT * _compare_sizes(candidates, all_rows, np.array([row]))[:, 0]
    rows = _keep_distinct(candidates, likeness, taken)
    rows = rows[likeness[rows] >= MIN_LIKENESS]
    return ScoredRows(rows, likeness[rows].clip(max=1))


def _keep_distinct(candidates: Candidates, merits: np.ndarray, taken: TakenBoxes) -> np.ndarray:
    rows = np.argsort(-merits, kind="stable")[:MAX_CONSIDERED]
    rows = rows[taken.find_free(candidates.boxes[rows])]
    boxes = candidates.boxes[rows]
    return np.asarray(rows[suppress_overlaps(_are_one_object(boxes, boxes))])


def _are_one_object(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    ious, containment = compute_overlaps(first, second)
    return np.asarray((ious > SAME_OBJECT_IOU) | (containment > SAME_OBJECT_CONTAINMENT))


def _compare_sizes(candidates: Candidates, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    log_areas = np.log(compute_areas(candidates.boxes))
    return np.asarray(np.abs(log_areas[rows, None] - log_areas[others]))
