"""What a benchmark run is asked to do. Light to import, for the command line's sake."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from lcbir._bench.code import own_code, users_code

SAMPLE_PHOTOS = "samples"
SAMPLE_BAGS = {"sample-windmills": "windmill", "sample-fish": "fish", "sample-birds": "bird"}
PROTOCOLS = {
    "accuracy": "Accuracy by 10-fold cross-validation, as in the RW-SVM paper",
    "auc": "AUC from a few marked bags, as in the IL-SMIL paper",
    "photos": "Retrieval on labelled photos",
}
# Repeats of the cross-validation, or draws of the marks: (quick, full).
REPEATS = {"accuracy": (1, 10), "auc": (3, 20), "photos": (1, 5)}
QUICK_METHODS = {"accuracy": ("rw-svm-rbf", "SIL"), "auc": ("il-smil", "MI-SVM")}
FULL_METHODS = {"accuracy": ("rw-svm-linear", "rw-svm-poly", "rw-svm-rbf"), "auc": ("il-smil",)}
QUICK_SETS = ("musk1", "elephant")


@dataclass(frozen=True)
class Plan:
    """A set is a name or a path. `reading` holds options for `read_bags`.

    With `words`, photos are also searched by each label's name, with and without marks. `grids`
    maps methods to the values to tune among, in place of their own. `marks` are of each class.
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

    @cached_property
    def id(self) -> str:
        """Changed code makes another run, and leaves the earlier one as it was."""
        code = own_code(self.protocol == "photos"), *map(users_code, self.methods)
        return digest([asdict(self), code])

    def __str__(self) -> str:
        """Say the settings, sets and methods aside."""
        unit = {"accuracy": "repeat", "auc": "draw", "photos": "draw"}[self.protocol]
        parts = [f"{self.repeats} {unit}{'s' * (self.repeats > 1)}", f"seed {self.seed}"]
        if self.protocol == "photos":
            return ", ".join([*parts, *self.features, *["words"] * self.words])
        if self.protocol == "auc":
            parts.append(f"{self.marks} marks a class" if self.marks else "the paper's marks")
        parts.append("nested tuning where there is a grid" if self.tuning else "no tuning")
        return ", ".join([*parts, *(f"{name} {grid}" for name, grid in self.grids.items())])


def preset(protocol: str, full: bool) -> Plan:
    from lcbir._ranking.methods import METHODS
    from mil.datasets import BENCHMARKS

    if protocol == "photos":
        features = ("deep", "classic") if full else ("deep",)
        return Plan(
            protocol, (SAMPLE_PHOTOS,), tuple(METHODS), REPEATS[protocol][full], features=features
        )
    methods = (FULL_METHODS if full else QUICK_METHODS)[protocol]
    return Plan(protocol, BENCHMARKS if full else QUICK_SETS, methods, REPEATS[protocol][full])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
