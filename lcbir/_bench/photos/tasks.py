"""From labelled photos to a collection, and to a search for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lcbir._api.collection import Collection
from lcbir._bench.plan import digest
from lcbir._core.errors import LcbirError
from lcbir._core.paths import data_directory, parse_path
from lcbir._core.progress import Progress
from lcbir._core.types import Box
from lcbir._exchange.labels import LabelledPhotos
from lcbir._exchange.labels.photos import listed
from segmentation.extractors import EXTRACTORS

FEWEST_PHOTOS = 6


@dataclass(frozen=True)
class Task:
    """One label. `relevant` maps image ids to true boxes; other images are ignored."""

    label: str
    relevant: dict[str, list[Box]]
    irrelevant: list[str]


def benchmark_collection(files: Sequence[Path], features: str, words: bool = False) -> Collection:
    """Return a collection of the benchmark's own, which later runs on those files reuse."""
    name = digest([list(map(str, files)), features + " words" * words])
    return Collection.open(data_directory() / "benchmarks" / "photos" / name, features)


def index_photos(
    photos: LabelledPhotos,
    features: str,
    progress: Progress,
    allowed: Sequence[Path] | None = None,
    words: bool = False,
) -> Collection:
    words = words and features in EXTRACTORS and bool(EXTRACTORS[features].model)
    collection = benchmark_collection(photos.files, features, words)
    if words:
        collection.index_words(progress=progress)
    collection.add(photos.files, progress=progress, within=allowed)
    return collection


def make_tasks(photos: LabelledPhotos, collection: Collection) -> list[Task]:
    # In order of content, so that the draws do not depend on how the photos were indexed.
    indexed = collection.members()
    order = sorted(photo.id for photo in indexed)
    id_at = {place.path: photo.id for photo in indexed for place in photo.locations}
    ids = {file: id_at.get(parse_path(file)) for file in photos.files}
    tasks = []
    for label, shown in sorted(photos.boxes.items()):
        boxes = {ids[file]: listed for file, listed in shown.items()}
        doubtful = {ids[file] for file in photos.doubtful.get(label, ())}
        relevant = {n: boxes[n] for n in order if n in boxes}
        irrelevant = [n for n in order if n not in boxes and n not in doubtful]
        if min(len(relevant), len(irrelevant)) >= FEWEST_PHOTOS:
            tasks.append(Task(label, relevant, irrelevant))
    if not tasks:
        raise LcbirError(
            f"{photos.source} has no label with {FEWEST_PHOTOS} readable photos that show it and "
            f"{FEWEST_PHOTOS} that do not: label more photos."
        )
    return tasks


def left_out(
    photos: LabelledPhotos, collection: Collection, tasks: Sequence[Task]
) -> Iterator[str]:
    indexed = {place.path for photo in collection.members() for place in photo.locations}
    if unread := [file.name for file in photos.files if parse_path(file) not in indexed]:
        yield f"Photos that could not be read, left out ({len(unread):,}): {listed(unread)}."
    if rare := sorted({*photos.boxes, *photos.doubtful} - {task.label for task in tasks}):
        yield (
            f"Classes left out, for lack of {FEWEST_PHOTOS} photos with them and {FEWEST_PHOTOS} "
            f"without ({len(rare):,}): {listed(rare, 100)}."
        )
