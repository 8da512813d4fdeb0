"""How good counts and likely mistakes are: `python -m benchmarks.answers SET WORK`.

Counts: for each class, a simulated user types its name and draws the true boxes in five photos.
The counts of its other photos are compared with always guessing their mean.

Mistakes: a tenth of the boxed photos of each class get a planted mistake. All labels are imported,
and each class's first page of likely mistakes is searched for the planted ones.

SET is indexed into WORK, with words and candidate boxes, where a later run finds it.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lcbir import Collection
from lcbir._core.files import hash_content
from lcbir._core.types import Box
from lcbir._exchange.labels import LabelledPhotos, read_labelled_photos
from lcbir._review.screen import PAGE_SIZE
from segmentation.outlines import compute_iou

CORRECTED_PHOTOS = 5
# A class takes part if it is in this many photos that have no difficult object of it.
MIN_PHOTOS = 20
PLANTED_SHARE = 0.1
KINDS = "missing box", "wrong class", "box on nothing"

# The boxes of each class in each photo.
Labels = dict[str, dict[Path, list[Box]]]


class Planted(NamedTuple):
    """A mistake, and the classes on whose pages it may be found."""

    kind: str
    photo: Path
    classes: tuple[str, ...]


def list_clear_photos(labelled: LabelledPhotos) -> Labels:
    """Return the classes that take part, each in the photos that have no difficult object of it."""
    labels = {
        name: {
            path: list(boxes[path])
            for path in sorted(boxes.keys() - labelled.difficult.get(name, set()))
            if boxes[path]
        }
        for name, boxes in sorted(labelled.boxes.items())
    }
    return {name: photos for name, photos in labels.items() if len(photos) >= MIN_PHOTOS}


def measure_counts(collection: Collection, labels: Labels, seed: int) -> Iterator[list[float]]:
    """Yield each class's mean error, that of guessing, the share not counted, and its photos."""
    for name, photos in labels.items():
        order = np.random.default_rng([seed, *name.encode()]).permutation(len(photos))
        paths = [list(photos)[position] for position in order]
        search = collection.search("counts")
        try:
            search.words = name.replace("_", " ")
            for path in paths[:CORRECTED_PHOTOS]:
                search.mark(path, boxes=photos[path])
            table = collection.count(search)
        finally:
            search.delete()
        by_id = {ids[0]: row["count"] for row, ids in zip(table, table.photo_ids, strict=True)}
        judged = paths[CORRECTED_PHOTOS:]
        counts = np.array([by_id.get(hash_content(path.read_bytes()), 0) for path in judged])
        truth = np.array([len(photos[path]) for path in judged])
        yield [
            np.abs(counts - truth).mean(),
            np.abs(truth - truth.mean()).mean(),
            np.mean(counts == 0),
            len(judged),
        ]


def plant_mistakes(labels: Labels, rng: np.random.Generator) -> list[Planted]:
    """Spoil some of the labels, in place, and return what was done. No photo is spoilt twice."""
    planted: list[Planted] = []
    for name, photos in labels.items():
        free = [path for path in photos if path not in {each.photo for each in planted}]
        for position in rng.permutation(len(free))[: round(PLANTED_SHARE * len(free))]:
            path, kind, classes = free[position], KINDS[len(planted) % len(KINDS)], [name]
            boxes = photos[path]
            chosen = boxes[rng.integers(len(boxes))]
            if kind == "box on nothing":
                boxes.append(_move_elsewhere(chosen, boxes, rng))
            else:
                boxes.remove(chosen)
            if kind == "wrong class":
                classes.append(str(rng.choice([other for other in labels if other != name])))
                labels[classes[1]].setdefault(path, []).append(chosen)
            planted.append(Planted(kind, path, tuple(classes)))
    return planted


def write_coco(
    labels: Mapping[str, Mapping[Path, Sequence[Box]]], files: Sequence[Path], out: Path
) -> None:
    """Write labels as a COCO file with whole paths."""
    from PIL import Image

    sizes = {path: Image.open(path).size for path in files}
    images = [
        {"id": str(path), "file_name": str(path), "width": width, "height": height}
        for path, (width, height) in sizes.items()
    ]
    annotations = [
        {
            "image_id": str(path),
            "category_id": name,
            "bbox": np.multiply([x0, y0, x1 - x0, y1 - y0], sizes[path] * 2).tolist(),
        }
        for name, photos in labels.items()
        for path, boxes in photos.items()
        for x0, y0, x1, y1 in boxes
    ]
    categories = [{"id": name, "name": name} for name in labels]
    out.write_text(
        json.dumps({"images": images, "categories": categories, "annotations": annotations})
    )


def measure_mistakes(collection: Collection, labelled: LabelledPhotos, seed: int) -> Iterator[str]:
    """Yield a line for each kind of planted mistake, with how many are on a first page."""
    labels = list_clear_photos(labelled)
    planted = plant_mistakes(labels, np.random.default_rng(seed))
    for name, photos in labels.items():  # those with difficult objects stay as they are
        for path in labelled.boxes[name].keys() - photos.keys():
            photos[path] = labelled.boxes[name][path]
    with tempfile.TemporaryDirectory() as folder:
        write_coco(labels, labelled.files, path := Path(folder, "labels.json"))
        report = collection.import_labels(path)
    try:
        pages = {
            name: [each.image for each in collection.search(name).find_mistakes()[:PAGE_SIZE]]
            for name in report.classes
        }
    finally:
        for name in report.new_searches:
            collection.search(name).delete()
    found: Counter[str] = Counter()
    on_top: Counter[str] = Counter()
    for kind, photo, classes in planted:
        image = hash_content(photo.read_bytes())
        found[kind] += any(image in pages[name] for name in classes)
        on_top[kind] += any(image in pages[name][:5] for name in classes)
    for kind, count in Counter(each.kind for each in planted).items():
        yield f"{kind}: {found[kind]} of {count} on a first page, {on_top[kind]} in its first five"
    yield f"{sum(map(len, pages.values()))} photos are listed on the pages of {len(pages)} classes"


def _move_elsewhere(box: Box, others: Sequence[Box], rng: np.random.Generator) -> Box:
    """Return a box of at most the same size, at the random place that overlaps least."""
    width, height = min(box[2] - box[0], 0.4), min(box[3] - box[1], 0.4)
    corners = rng.uniform(0, (1 - width, 1 - height), (20, 2)).tolist()
    places = [(x, y, x + width, y + height) for x, y in corners]
    return min(places, key=lambda place: max(compute_iou(place, other) for other in others))


def main() -> None:
    """Print the figures of the parts that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path, help="a labelled folder")
    parser.add_argument("work", type=Path, help="the directory of its collection")
    parser.add_argument("--only", choices=["counts", "mistakes"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    labelled = read_labelled_photos(arguments.set.resolve())
    collection = Collection.open(arguments.work)
    collection.add(labelled.files)
    collection.index_words()
    collection.index_objects()
    if arguments.only != "mistakes":
        labels = list_clear_photos(labelled)
        rows = list(measure_counts(collection, labels, arguments.seed))
        print("class | mean error | guessing the mean | not counted")
        means = {
            "mean of the classes": np.mean(rows, axis=0),
            "mean of the photos": np.average(rows, axis=0, weights=[row[3] for row in rows]),
        }
        for name, row in [*zip(labels, rows, strict=True), *means.items()]:
            print(f"{name} | {row[0]:.2f} | {row[1]:.2f} | {row[2]:.0%}", flush=True)
    if arguments.only != "counts":
        print(*measure_mistakes(collection, labelled, arguments.seed), sep="\n")


if __name__ == "__main__":
    main()
