"""Loading the sets of bags that a plan names."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcbir._bench.photos.index import index_photos
from lcbir._bench.plan import SAMPLE_BAGS, BenchmarkPlan
from lcbir._core.errors import LcbirError
from lcbir._core.paths import display_path, find_bundled_path, parse_path
from lcbir._core.progress import Progress
from lcbir._exchange.labels import read_labelled_photos
from mil.datasets import BENCHMARKS, BagSet, fetch_benchmark_file, read_set
from mil.evaluation import LabelledBags

# Ten folds need ten bags of each class.
MIN_BAGS_PER_CLASS = 10
# At this size, the matrix of all the instances' products takes 3 GB.
MAX_INSTANCES = 20_000


class LoadedBagSet(NamedTuple):
    """A scaled set, a sentence on its size, and any remarks on how it was read."""

    data: LabelledBags
    summary: str
    remarks: Sequence[str]


def make_titles(sets: Sequence[str]) -> dict[str, str]:
    """Return each set's name in tables, by the name or path that the plan has for it.

    >>> list(make_titles(["musk1", "a/bags.csv", "b/bags.csv"]).values())
    ['musk1', 'bags.csv', 'bags.csv (2)']
    """
    titles = {}
    uses = Counter[str]()
    for name in dict.fromkeys(sets):
        title = display_path(os.path.basename(os.path.abspath(name)))
        uses[title] += 1
        titles[name] = f"{title} ({uses[title]})" if uses[title] > 1 else title
    return titles


def load_bag_set(name: str, title: str, plan: BenchmarkPlan, progress: Progress) -> LoadedBagSet:
    """Return the set that a name or a path stands for, if its size is within the limits."""
    progress(f"Loading {title}", 0, 0)
    try:
        bag_set = _read_bag_set(name, plan, progress)
        size = _check_size(title, bag_set)
        benchmark = name if name in BENCHMARKS else ""
        data = LabelledBags.from_bags(
            title, bag_set.bags, bag_set.y, bag_set.ids, benchmark=benchmark
        )
    except ValueError as error:
        raise LcbirError(str(error)) from error
    summary = f"{title}: {size} of {bag_set.bags[0].shape[1]:,} features."
    return LoadedBagSet(data, summary, bag_set.notes)


def _check_size(title: str, bag_set: BagSet) -> str:
    """Return a set's size in words, or raise if it is too small or too large."""
    n_negative, n_positive = np.bincount(bag_set.y, minlength=2)
    n_instances = sum(bag.shape[0] for bag in bag_set.bags)
    size = f"{n_positive} positive and {n_negative} negative bags, and {n_instances:,} instances"
    if min(n_negative, n_positive) < MIN_BAGS_PER_CLASS or n_instances > MAX_INSTANCES:
        raise LcbirError(
            f"{title} has {size}: use a set with at least {MIN_BAGS_PER_CLASS} bags of each class "
            f"and at most {MAX_INSTANCES:,} instances."
        )
    return size


def _read_bag_set(name: str, plan: BenchmarkPlan, progress: Progress) -> BagSet:
    if name in BENCHMARKS:
        try:
            return read_set(fetch_benchmark_file(name, plan.data_folder))
        except ValueError as error:
            raise LcbirError(
                f"{error} The sets that begin with “sample” need no download."
            ) from error
    if name in SAMPLE_BAGS:
        return _make_sample_bags(name, progress)
    path = parse_path(name)
    if not path.is_file():
        advice = f"name a file of bags, or one of {', '.join([*BENCHMARKS, *SAMPLE_BAGS])}"
        if path.is_dir():
            advice = f"--protocol photos takes a folder; else {advice}"
        raise LcbirError(f"There is no set or file {name}: {advice}.")
    return read_set(path, **plan.reading)


def _make_sample_bags(name: str, progress: Progress) -> BagSet:
    """Return a bag for each sample photo, of its regions' classic features, which need no model."""
    photos = read_labelled_photos(find_bundled_path("sample_images"))
    bags = index_photos(photos, "classic", progress).read_bags()
    positive_paths = photos.boxes[SAMPLE_BAGS[name]]
    y = np.array([path in positive_paths for path in bags], dtype=int)
    notes = [f"{name}: the sample photos are model-labelled."]
    return BagSet(list(bags.values()), y, [path.name for path in bags], notes)
