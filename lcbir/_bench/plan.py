"""What a benchmark run is asked to do. The command line imports this, so it must stay light."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from lcbir._bench.code import hash_project_code, hash_user_code
from lcbir._core.reports import pluralize

PROTOCOLS = {
    "accuracy": "Accuracy by 10-fold cross-validation, as in the RW-SVM paper",
    "auc": "AUC from a few marked bags, as in the IL-SMIL paper",
    "photos": "Retrieval on labelled photos",
}
# The name of the bundled photos, as a set for the photo protocol.
SAMPLE_PHOTOS = "samples"
# The sets of bags that are made from those photos, and the label that is positive in each.
SAMPLE_BAGS = {"sample-windmills": "windmill", "sample-fish": "fish", "sample-birds": "bird"}
# The fewest photos that a class needs, both with it and without it. A third of those with it may
# be marked, so this allows two marks of each kind.
MIN_CLASS_PHOTOS = 6

# The quick preset. Repeats are of the cross-validation, or are draws of the marks.
QUICK_SETS = ("musk1", "elephant")
QUICK_METHODS = {
    "accuracy": ("rw-svm-rbf", "SIL"),
    "auc": ("il-smil", "il-smil-as-written", "MI-SVM"),
}
QUICK_REPEATS = {"accuracy": 1, "auc": 3, "photos": 1}
# The full preset, which runs each paper's method as often as the paper does, on all its sets.
FULL_METHODS = {
    "accuracy": ("rw-svm-linear", "rw-svm-poly", "rw-svm-rbf"),
    "auc": ("il-smil", "il-smil-as-written"),
}
FULL_REPEATS = {"accuracy": 10, "auc": 20, "photos": 5}


@dataclass(frozen=True)
class BenchmarkPlan:
    """The settings of one run. They are saved with it, and printed by `--json`.

    Attributes
    ----------
    protocol : str
        One of `PROTOCOLS`.
    sets : tuple of str
        Names or paths.
    methods : tuple of str
        Built-in methods or, for the papers' protocols, `package.module:Class`.
    repeats : int
        Repeats of the cross-validation, or draws of the marks.
    seed : int
        Seeds the folds or the draws.
    curves : bool
        With "auc", whether to run the learning curves too.
    features : tuple of str
        With "photos", the kinds of features to compare.
    data_folder : str or None
        Where the papers' sets are, if they should not be downloaded.
    reading : dict
        Options for `mil.datasets.read_bags`.
    words : bool
        With "photos", whether to search by each class's name too, with and without marks.
    objects : bool
        With "photos", whether to score the boxes of the objects too, and after corrections.
    tuning : bool
        Whether a built-in method is tuned on its usual grid.
    grids : dict
        For some methods, the values to tune among in place of that grid.
    marks : int or None
        With "auc", the marked bags of each class; by default the paper's number.
    min_photos : int
        With "photos", a class that is in fewer photos than this is left out.
    max_share : float
        With "photos", a class that is in more than this share of the photos is left out.
    """

    protocol: str
    sets: tuple[str, ...]
    methods: tuple[str, ...]
    repeats: int
    seed: int = 0
    curves: bool = False
    features: tuple[str, ...] = ("deep",)
    data_folder: str | None = None
    reading: dict[str, str] = field(default_factory=dict)
    words: bool = False
    tuning: bool = True
    grids: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    marks: int | None = None
    min_photos: int = MIN_CLASS_PHOTOS
    max_share: float = 1.0
    objects: bool = False

    @cached_property
    def id(self) -> str:
        """The id of this plan's run. Changed code gives another, which leaves the earlier run."""
        project_code = hash_project_code(for_photos=self.protocol == "photos")
        return hash_json([asdict(self), project_code, *map(hash_user_code, self.methods)])

    def __str__(self) -> str:
        """Return the settings in words, apart from the sets and the methods."""
        unit = "repeat" if self.protocol == "accuracy" else "draw"
        plural = "s" if self.repeats > 1 else ""
        settings = self._list_photo_settings() if self.protocol == "photos" else self._list_tuning()
        return ", ".join([f"{self.repeats} {unit}{plural}", f"seed {self.seed}", *settings])

    def _list_photo_settings(self) -> list[str]:
        parts = list(self.features)
        if self.words:
            parts.append("words")
        if self.objects:
            parts.append("objects")
        if self.min_photos > MIN_CLASS_PHOTOS:
            parts.append(f"classes in at least {pluralize(self.min_photos, 'photo')}")
        if self.max_share < 1:
            parts.append(f"classes in at most {self.max_share:.0%} of the photos")
        return parts

    def _list_tuning(self) -> list[str]:
        parts = []
        if self.protocol == "auc":
            parts.append(
                f"{pluralize(self.marks, 'mark')} a class" if self.marks else "the paper's marks"
            )
        parts.append("nested tuning where there is a grid" if self.tuning else "no tuning")
        return parts + [f"{method} {grid}" for method, grid in self.grids.items()]


def list_methods(protocol: str) -> tuple[str, ...]:
    """Return the names of a protocol's built-in methods."""
    from lcbir._ranking.methods import METHODS as RANKING_METHODS
    from mil.evaluation import METHODS as LEARNERS

    return tuple(RANKING_METHODS) if protocol == "photos" else LEARNERS


def make_preset(protocol: str, full: bool) -> BenchmarkPlan:
    """Return a protocol's quick or full plan, which the command and the page start from."""
    from mil.datasets import BENCHMARKS

    repeats = (FULL_REPEATS if full else QUICK_REPEATS)[protocol]
    if protocol == "photos":
        features = ("deep", "classic") if full else ("deep",)
        methods = list_methods(protocol)
        return BenchmarkPlan(protocol, (SAMPLE_PHOTOS,), methods, repeats, features=features)
    if full:
        return BenchmarkPlan(protocol, BENCHMARKS, FULL_METHODS[protocol], repeats)
    return BenchmarkPlan(protocol, QUICK_SETS, QUICK_METHODS[protocol], repeats)


def hash_json(value: object) -> str:
    """Return a short hash of a value's JSON, fit to be a file's name."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
