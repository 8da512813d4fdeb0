"""Loading the sets of bags that a plan names."""

import os
from typing import Any

import numpy as np

from lcbir._bench.labels import read_labelled_photos
from lcbir._bench.photos import index_photos
from lcbir._bench.plan import SAMPLE_BAGS, Plan
from lcbir._errors import LcbirError
from lcbir._storage.store import Store
from lcbir._util.paths import bundled, typed_path
from lcbir._util.progress import Progress
from mil.datasets import BENCHMARKS, load_benchmark, read_bags
from mil.evaluation import Data

# Ten folds need ten bags of each class; the matrix of all products takes 3 GB at the upper limit.
FEWEST_BAGS, MOST_INSTANCES = 10, 20_000


def load_set(name: str, plan: Plan, progress: Progress) -> Data:
    progress(f"Loading {os.path.basename(name)}", 0, 0)
    try:
        data = Data.scaled(*_read(name, plan, progress))
    except ValueError as error:
        raise LcbirError(str(error)) from error
    counts, instances = np.bincount(data.y, minlength=2), len(data.stack.owner)
    if counts.min() < FEWEST_BAGS or instances > MOST_INSTANCES:
        raise LcbirError(
            f"{os.path.basename(name)} has {counts[1]} positive and {counts[0]} negative bags, and "
            f"{instances:,} instances: use a set with at least {FEWEST_BAGS} bags of each class "
            f"and at most {MOST_INSTANCES:,} instances."
        )
    return data


def _read(name: str, plan: Plan, progress: Progress) -> tuple[list[Any], np.ndarray]:
    if name in BENCHMARKS:
        try:
            return load_benchmark(name, plan.data_folder)
        except ValueError as error:
            raise LcbirError(
                f"{error} The sets that begin with “sample” need no download."
            ) from error
    if name in SAMPLE_BAGS:
        return _sample_bags(SAMPLE_BAGS[name], progress)
    if not typed_path(name).is_file():
        known = ", ".join([*BENCHMARKS, *SAMPLE_BAGS])
        raise LcbirError(f"There is no set or file {name}: name a file of bags, or one of {known}.")
    return read_bags(typed_path(name), **plan.reading)


def _sample_bags(label: str, progress: Progress) -> tuple[list[Any], np.ndarray]:
    """Make bags of the sample photos' classic regions, which need no download."""
    photos = read_labelled_photos(bundled("sample_images"))
    store = Store(index_photos(photos, "classic", progress).directory)
    numbers = store.images.sample()
    described = store.descriptors.read(store.editions.current(), "appearance", numbers)
    y = [photo.place.path in photos.boxes[label] for photo in store.images.photos(numbers)]
    return [one.regions for one in described], np.array(y, dtype=int)
