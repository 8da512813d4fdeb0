"""Loading the sets of bags that a plan names."""

import os
from collections import Counter
from collections.abc import Sequence

import numpy as np

from lcbir._bench.photos.tasks import index_photos
from lcbir._bench.plan import SAMPLE_BAGS, Plan
from lcbir._core.errors import LcbirError
from lcbir._core.paths import bundled_path, display_path, parse_path
from lcbir._core.progress import Progress
from lcbir._exchange.labels import read_labelled_photos
from lcbir._storage.store import Store
from mil.datasets import BENCHMARKS, BagSet, benchmark_file, read_set
from mil.evaluation.steps import Data

# Ten folds need ten bags of each class; the matrix of all products takes 3 GB at the upper limit.
FEWEST_BAGS, MOST_INSTANCES = 10, 20_000


def titles(sets: Sequence[str]) -> dict[str, str]:
    """Map each set to its name in tables.

    >>> list(titles(["musk1", "a/bags.csv", "b/bags.csv"]).values())
    ['musk1', 'bags.csv', 'bags.csv (2)']
    """
    found, uses = {}, Counter[str]()
    for name in dict.fromkeys(sets):
        uses[title := display_path(os.path.basename(os.path.abspath(name)))] += 1
        found[name] = title + f" ({uses[title]})" * (uses[title] > 1)
    return found


def load_set(name: str, title: str, plan: Plan, progress: Progress) -> tuple[Data, list[str]]:
    """Return a set, and sentences on what was read."""
    progress(f"Loading {title}", 0, 0)
    try:
        found = _read(name, plan, progress)
        counts, instances = np.bincount(found.y, minlength=2), sum(b.shape[0] for b in found.bags)
        said = f"{counts[1]} positive and {counts[0]} negative bags, and {instances:,} instances"
        if counts.min() < FEWEST_BAGS or instances > MOST_INSTANCES:
            raise LcbirError(
                f"{title} has {said}: use a set with at least {FEWEST_BAGS} bags of each class "
                f"and at most {MOST_INSTANCES:,} instances."
            )
        data = Data.of(title, found.bags, found.y, found.ids, benchmark=name * (name in BENCHMARKS))
    except ValueError as error:
        raise LcbirError(str(error)) from error
    return data, [f"{title}: {said} of {found.bags[0].shape[1]:,} features.", *found.notes]


def _read(name: str, plan: Plan, progress: Progress) -> BagSet:
    if name in BENCHMARKS:
        try:
            return read_set(benchmark_file(name, plan.data_folder))
        except ValueError as error:
            raise LcbirError(
                f"{error} The sets that begin with “sample” need no download."
            ) from error
    if name in SAMPLE_BAGS:
        return _sample_bags(name, progress)
    if not parse_path(name).is_file():
        known = ", ".join([*BENCHMARKS, *SAMPLE_BAGS])
        way = "--protocol photos takes a folder; else " * parse_path(name).is_dir()
        raise LcbirError(
            f"There is no set or file {name}: {way}name a file of bags, or one of {known}."
        )
    return read_set(parse_path(name), **plan.reading)


def _sample_bags(name: str, progress: Progress) -> BagSet:
    """Make bags of the sample photos' classic regions, which need no download."""
    photos = read_labelled_photos(bundled_path("sample_images"))
    store = Store(index_photos(photos, "classic", progress).directory)
    numbers = store.images.sample()
    described = store.descriptors.read(store.feature_versions.current(), "appearance", numbers)
    paths = [photo.location.path for photo in store.images.photos(numbers)]
    y = np.array([path in photos.boxes[SAMPLE_BAGS[name]] for path in paths], dtype=int)
    notes = [f"{name}: the sample photos are model-labelled."]
    return BagSet([one.regions for one in described], y, [path.name for path in paths], notes)
