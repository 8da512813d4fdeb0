"""What a benchmark run is asked to do. Light to import, for the command line's sake."""

import hashlib
import json
from dataclasses import asdict, dataclass, field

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

    With `words`, photos are also searched by each label's name, with and without marks.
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

    @property
    def id(self) -> str:
        return digest(asdict(self))


def preset(protocol: str, full: bool) -> Plan:
    from lcbir._retrieval.methods import METHODS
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
