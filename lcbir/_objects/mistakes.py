"""Finding the labels that a search disagrees with most. A photo never vouches for its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from lcbir._core.progress import Progress
from lcbir._core.types import Mark, Mistake, Photo
from lcbir._objects.competition import RIVAL_IOU
from lcbir._objects.finder import ObjectFinder
from lcbir._objects.selection import SAME_OBJECT_CONTAINMENT, SAME_OBJECT_IOU
from lcbir._storage.store import Store
from segmentation.outlines import compute_overlaps

# Of the photos that are marked irrelevant, so many of those that rank best are looked at.
CHECKED_IRRELEVANT = 72
# A label is no mistake unless it is doubted this much.
MIN_DOUBT = 0.5

# Returns a photo's marks in the other searches, by their names.
ReadOtherMarks = Callable[[Photo], Mapping[str, Mark]]


def find_mistakes(
    store: Store, finder: ObjectFinder, read_other_marks: ReadOtherMarks, progress: Progress
) -> list[Mistake]:
    """Return the likeliest mistake of each marked photo that has one, the likeliest first."""
    ranking = finder.ranking
    marks = {n: mark for n, mark in ranking.query.marks.items() if n not in ranking.query.outside}
    scored = ranking.score(np.fromiter(marks, int))
    by_score = scored.numbers[np.argsort(-scored.scores, kind="stable")].tolist()
    boxed = [number for number in by_score if marks[number].relevant and marks[number].objects]
    irrelevant = [number for number in by_score if not marks[number].relevant]
    photos = store.images.read_photos([*boxed, *irrelevant[:CHECKED_IRRELEVANT]])
    mistakes = []
    for done, photo in enumerate(photos):
        progress("Checking the labels", done, len(photos))
        doubts = _doubt_photo(finder, photo, marks[photo.number], read_other_marks)
        worst = max(doubts, key=lambda mistake: mistake.score, default=None)
        if worst and worst.score >= MIN_DOUBT:
            mistakes.append(worst)
    return sorted(mistakes, key=lambda mistake: -mistake.score)


def _doubt_photo(
    finder: ObjectFinder, photo: Photo, mark: Mark, read_other_marks: ReadOtherMarks
) -> Iterator[Mistake]:
    boxes = mark.boxes if mark.relevant else ()
    supports, seen = finder.judge(photo, boxes)
    path = photo.location.path
    for box, support in zip(boxes, supports, strict=True):
        yield Mistake("box on nothing", photo.id, path, box, 1 - support)
    if mark.relevant and not mark.complete:
        return
    for thing in seen:
        if thing.score and _is_unboxed(thing.box, boxes):
            others = (
                name
                for name, other in read_other_marks(photo).items()
                if other.relevant and _compute_best_iou(thing.box, other.boxes) > RIVAL_IOU
            )
            labelled_as = next(others, None)
            kind = "wrong class" if labelled_as else "missing box"
            yield Mistake(kind, photo.id, path, thing.box, thing.score, labelled_as)
            return


def _is_unboxed(box: Sequence[float], boxes: Sequence[Sequence[float]]) -> bool:
    ious, containment = compute_overlaps(np.array([box]), np.reshape(boxes, (-1, 4)))
    return not ((ious > SAME_OBJECT_IOU) | (containment > SAME_OBJECT_CONTAINMENT)).any()


def _compute_best_iou(box: Sequence[float], boxes: Sequence[Sequence[float]]) -> float:
    return float(compute_overlaps(np.array([box]), np.reshape(boxes, (-1, 4)))[0].max(initial=0))
