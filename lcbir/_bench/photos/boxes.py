"""Scoring the boxes of a photo's objects against its true boxes."""

from collections.abc import Sequence
from typing import NamedTuple

from lcbir._core.types import Box
from segmentation.outlines import compute_iou

# A box is right if it has this intersection over union with a true one, as in Pascal VOC.
MIN_IOU = 0.5


class BoxCounts(NamedTuple):
    """Whether one photo's first box is right, and how many boxes are right, predicted and true."""

    is_first_right: bool
    n_right: int
    n_predicted: int
    n_true: int


def count_boxes(predicted: Sequence[Box], true_boxes: Sequence[Box]) -> BoxCounts:
    """Match predicted boxes, the best first, to true ones. Each true box is matched once.

    >>> count_boxes([(0, 0, 0.5, 0.5), (0, 0, 0.5, 0.6)], [(0, 0, 0.5, 0.5), (0.6, 0.6, 1, 1)])
    BoxCounts(is_first_right=True, n_right=1, n_predicted=2, n_true=2)
    """
    unmatched = list(true_boxes)
    matches = []
    for box in predicted:
        overlaps = [compute_iou(box, true_box) for true_box in unmatched]
        matches.append(bool(max(overlaps, default=0) >= MIN_IOU))
        if matches[-1]:
            del unmatched[overlaps.index(max(overlaps))]
    return BoxCounts(any(matches[:1]), sum(matches), len(predicted), len(true_boxes))


def summarize_boxes(photos: Sequence[BoxCounts]) -> dict[str, float | None]:
    """Return the share of right first boxes and the F1 of all boxes, in percent.

    >>> summarize_boxes([BoxCounts(True, 1, 1, 3), BoxCounts(False, 1, 3, 1)])
    {'first_box': 50.0, 'box_f1': 50.0}
    """
    if not photos:
        return {"first_box": None, "box_f1": None}
    n_first_right, n_right, n_predicted, n_true = map(sum, zip(*photos, strict=True))
    return {
        "first_box": 100 * n_first_right / len(photos),
        "box_f1": 200 * n_right / (n_predicted + n_true),
    }
