"""Lists of photos that the grid can show in place of a ranking, each for some task."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from lcbir._core.types import Box, Mistake
from lcbir._review.collection import AppCollection


@dataclass(frozen=True)
class PhotoList:
    """Some photos, and what to do with them.

    Attributes
    ----------
    title, advice : str
        What its tab and the status line say.
    notes : mapping
        Each image, in order, with what its tile says.
    doubted : mapping
        For some images, a box to point at.
    classes : sequence of int or None
        If the large view is to show the objects of several searches, their ids. If it is empty,
        those are the usual ones.
    """

    title: str
    advice: str
    notes: Mapping[int, str]
    doubted: Mapping[int, Box] = field(default_factory=dict)
    classes: Sequence[int] | None = None


def list_mistakes(collection: AppCollection, name: str, mistakes: Sequence[Mistake]) -> PhotoList:
    """Return the photos in which the search of some name disagrees with the labels."""

    def explain(mistake: Mistake) -> str:
        if mistake.labelled_as:
            return f"wrong class? {name}, not {mistake.labelled_as}"
        return f"missing box? {name}" if mistake.kind == "missing box" else f"no {name} in the box?"

    by_image = {collection.find_photo(mistake.image).number: mistake for mistake in mistakes}
    advice = "The search disagrees with these labels, most with the first. Open one to correct it."
    return PhotoList(
        "Likely mistakes",
        advice if mistakes else "The search agrees with all of its labels.",
        {image: explain(mistake) for image, mistake in by_image.items()},
        {image: mistake.box for image, mistake in by_image.items()},
        classes=(),
    )


def list_unfinished(
    collection: AppCollection, unchecked: Iterable[tuple[str, str]], classes: Sequence[int]
) -> PhotoList:
    """Return the photos that match a class and lack its box, given as (photo's title, class)."""
    store = collection.backend.store
    numbers = dict(store.files.list_labels())
    indexed = store.images.list_indexed()
    frames = store.images.read_photos(indexed[store.clips.read_timeline().has(indexed)].tolist())
    numbers |= {frame.title: frame.number for frame in frames}
    lacking = defaultdict(list)
    for label, class_name in unchecked:
        if label in numbers:
            lacking[numbers[label]].append(class_name)
    return PhotoList(
        "To finish",
        "Open the first, correct the objects of all classes, and accept. Then export again.",
        {image: f"also {', '.join(names)}?" for image, names in lacking.items()},
        classes=classes,
    )


def list_counted(collection: AppCollection, title: str, notes: Mapping[str, str]) -> PhotoList:
    """Return the photos behind a count, given by their ids with what each tile is to say."""
    images = collection.backend.store.images
    numbers = {images.find_number(image_id): note for image_id, note in notes.items()}
    return PhotoList(
        "Counted",
        f"{title}. Open one to correct or accept its objects, and then count again.",
        {number: note for number, note in numbers.items() if number},
    )
