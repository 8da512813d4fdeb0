"""The time to import labels and to count objects, beside the time to index photos."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.answers import Labels, write_coco
from benchmarks.synthetic import BenchmarkData, Figures
from benchmarks.timing import time_median
from lcbir import Collection

LABELLED_PHOTOS = 1_000
# Importing their labels is compared with indexing this many.
INDEXED_PHOTOS = 50
# The labels have so many classes, and so many boxes in each photo, as COCO's do.
N_CLASSES = 80
BOXES_PER_PHOTO = 7
# So many photos are indexed with words and boxes, and then their commonest things are counted.
COUNTED_PHOTOS = 300
COUNTED_CLASSES = 3


def measure_import(data: BenchmarkData) -> Figures:
    """Yield the time to import the boxes of 1,000 photos, over that to index 50 without words."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        photos = data.sample_photos(INDEXED_PHOTOS)
        indexing = time_median(
            lambda: Collection.open(folder / "indexed").add(photos, device="cpu")
        )

        files = [folder / f"{number}.jpg" for number in range(LABELLED_PHOTOS)]
        labels: Labels = {f"class {number}": {} for number in range(N_CLASSES)}
        for path in files:  # an import reads only their headers
            Image.fromarray(rng.integers(0, 256, (32, 32, 3), np.uint8)).save(path)
            for x, y in rng.uniform(0, 0.7, (BOXES_PER_PHOTO, 2)).tolist():
                boxes = labels[f"class {rng.integers(N_CLASSES)}"].setdefault(path, [])
                boxes.append((x, y, x + 0.3, y + 0.3))
        collection = Collection.open(folder / "labelled", "classic")
        collection.add(files)
        write_coco(labels, files, folder / "labels.json")
        importing = time_median(lambda: collection.import_labels(folder / "labels.json"))
        yield "import_1000_vs_index_50", importing / indexing


def measure_counts(data: BenchmarkData) -> Figures:
    """Yield the time to count, over that to index the same photos with words and boxes."""
    photos = data.sample_photos(COUNTED_PHOTOS)
    with tempfile.TemporaryDirectory() as folder:
        collection = Collection.open(folder)
        indexing = time_median(lambda: collection.add(photos, device="cpu"))
        indexing += time_median(lambda: collection.index_words(device="cpu"))
        indexing += time_median(lambda: collection.index_objects(device="cpu"))
        names = collection.suggest_words(COUNTED_CLASSES + 1)
        for name in names:
            collection.search(name).words = name
        collection.count(names.pop())  # this loads the networks, as any search has by then

        # Opening the collection again leaves none of its candidates in memory.
        yield (
            "count_1_class_vs_index",
            time_median(lambda: Collection.open(folder).count(names[0])) / indexing,
        )
        yield (
            f"count_{len(names)}_classes_vs_index",
            time_median(lambda: Collection.open(folder).count(names)) / indexing,
        )
