"""How the boxes improve as photos are corrected: `python -m benchmarks.corrections SET WORK`.

A simulated user searches a labelled folder for each class, by its name or by marks, and draws the
true boxes in some of its photos. Every start is judged on the same other photos. Photos with a
difficult object of the class are left out. SET is indexed into WORK, where a later run finds it.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lcbir import Collection
from lcbir._core.files import hash_content
from lcbir._core.types import Box
from lcbir._exchange.labels import LabelledPhotos, read_labelled_photos
from segmentation.outlines import compute_iou

# A class is judged on this many photos, which no start is shown.
JUDGED_PHOTOS = 10
IRRELEVANT_MARKS = 5
RIGHT_IOU = 0.5


class Start(NamedTuple):
    """What a search is given: perhaps the name, and so many relevant photos, perhaps boxed."""

    title: str
    has_words: bool
    n_relevant: int
    has_boxes: bool


STARTS = (
    Start("words", True, 0, False),
    Start("words and 10 marks", True, 5, False),
    Start("words and 5 corrected photos", True, 5, True),
    Start("words and 20 corrected photos", True, 20, True),
    Start("10 marks", False, 5, False),
    Start("5 corrected photos", False, 5, True),
    Start("20 corrected photos", False, 20, True),
)


class Truth(NamedTuple):
    """One photo's boxes of one class."""

    path: Path
    boxes: Sequence[Box]


class Task(NamedTuple):
    """One class: its photos to judge and to teach with, and some that lack it."""

    words: str
    judged: Sequence[Truth]
    teaching: Sequence[Truth]
    irrelevant: Sequence[Path]


def draw_tasks(labelled: LabelledPhotos, seed: int) -> Iterator[Task]:
    """Yield a task for each class that has enough photos for every start."""
    for label, boxes in sorted(labelled.boxes.items()):
        difficult = labelled.difficult.get(label, set())
        clear = [
            Truth(path, boxes[path]) for path in sorted(boxes.keys() - difficult) if boxes[path]
        ]
        absent = sorted(set(labelled.files) - boxes.keys() - difficult)
        if len(clear) >= JUDGED_PHOTOS + max(start.n_relevant for start in STARTS):
            rng = np.random.default_rng([seed, *label.encode()])
            clear = [clear[index] for index in rng.permutation(len(clear))]
            irrelevant = [
                absent[index] for index in rng.permutation(len(absent))[:IRRELEVANT_MARKS]
            ]
            yield Task(
                label.replace("_", " "), clear[:JUDGED_PHOTOS], clear[JUDGED_PHOTOS:], irrelevant
            )


def judge(boxes: Sequence[Box], truth: Truth) -> tuple[bool, int, int, int]:
    """Return whether the first box is right, and how many are right, wrong and missed."""
    missed, wrong = list(truth.boxes), 0
    for box in boxes:
        ious = [compute_iou(box, other) for other in missed]
        if max(ious, default=0) >= RIGHT_IOU:
            del missed[int(np.argmax(ious))]
        else:
            wrong += 1
    is_first_right = any(compute_iou(boxes[0], other) >= RIGHT_IOU for other in truth.boxes)
    return is_first_right, len(truth.boxes) - len(missed), wrong, len(missed)


def run_search(
    collection: Collection, task: Task, start: Start, method: str
) -> list[tuple[bool, int, int, int]]:
    """Return the judgement of each of a task's photos, from one start."""
    search = collection.search("corrections")
    try:
        search.words = task.words if start.has_words else None
        for truth in task.teaching[: start.n_relevant]:
            search.mark(truth.path, boxes=truth.boxes if start.has_boxes else [])
        search.mark_all(irrelevant=task.irrelevant if start.n_relevant else ())
        hits = {hit.id: hit for hit in search.rank(method, limit=None)}
        judged = ((hits[hash_content(truth.path.read_bytes())], truth) for truth in task.judged)
        return [judge([thing.box for thing in hit.objects()], truth) for hit, truth in judged]
    finally:
        search.delete()


def main() -> None:
    """Print a row of figures for each start."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a labelled folder")
    parser.add_argument("work", type=Path, help="the directory of its collection")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    labelled = read_labelled_photos(arguments.set.resolve())
    tasks = list(draw_tasks(labelled, arguments.seed))
    collection = Collection.open(arguments.work)
    collection.add(labelled.files)
    collection.index_words()
    print(f"{len(tasks)} classes\nstart | first box | box F1 | actions saved")
    for start in STARTS:
        rows = [
            row for task in tasks for row in run_search(collection, task, start, arguments.method)
        ]
        first, right, wrong, missed = np.sum(rows, axis=0)
        f1 = 2 * right / (2 * right + wrong + missed)
        # By hand, each photo and each box costs an action. Here a photo and each mistake do.
        saved = (right - wrong) / (len(rows) + right + missed)
        print(f"{start.title} | {first / len(rows):.1%} | {f1:.1%} | {saved:.1%}", flush=True)


if __name__ == "__main__":
    main()
