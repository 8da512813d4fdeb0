"""The labelled photos that every reader returns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lcbir._core.reports import pluralize
from lcbir._core.types import Box

# How many files, and how many classes, a message names before it only counts the rest.
MAX_LISTED_NAMES = 12
MAX_LISTED_CLASSES = 120
# A box that passes its photo's edge by less than this share is clipped without a note.
CLIPPING_TOLERANCE = 0.01


@dataclass
class LabelledPhotos:
    """The photos of a data set, and their labels.

    Attributes
    ----------
    source : Path
        The folder or label file that was read.
    layout : str
        The name of its format, for messages.
    files : list of Path
        All photos, including those that show no class.
    boxes : dict
        `boxes[label][file]` lists a label's boxes in a photo. The list is empty if the photo has
        the label but no box.
    difficult : dict
        For each label, the photos with an object that is flagged as difficult. A photo that has
        only such objects counts neither as showing the label nor as lacking it.
    notes : dict
        The names of whatever was changed or left out, under a description of what happened.
    """

    source: Path
    layout: str
    files: list[Path]
    boxes: dict[str, dict[Path, list[Box]]] = field(default_factory=dict)
    difficult: dict[str, set[Path]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)

    def add_label(
        self, file: Path, label: str, box: Box | None = None, difficult: bool = False
    ) -> None:
        """Record that a photo shows `label`, and where if `box` is given."""
        if difficult:
            self.difficult.setdefault(label, set()).add(file)
            return
        boxes = self.boxes.setdefault(label, {}).setdefault(file, [])
        if box:
            boxes.append(box)

    def add_note(self, description: str, name: str) -> None:
        """Record that what `description` says happened to the file called `name`."""
        self.notes.setdefault(description, []).append(name)

    def clip_box(self, box: Sequence[float], file: Path) -> Box | None:
        """Return the part of a box that lies within its photo, if any, and note the change."""
        clipped = [min(max(value, 0.0), 1.0) for value in box]
        x0, y0, x1, y1 = clipped
        if not (x0 < x1 and y0 < y1):
            self.add_note("Boxes that cover nothing, so that only their label counts", file.name)
            return None
        if max(abs(new - old) for new, old in zip(clipped, box, strict=True)) > CLIPPING_TOLERANCE:
            self.add_note("Boxes that were clipped to their photo", file.name)
        return x0, y0, x1, y1

    def summarize(self) -> Iterator[str]:
        """Yield a summary of what was read, and then a sentence for each kind of note."""
        counts = [f"{label} {len(photos):,}" for label, photos in sorted(self.boxes.items())]
        has_boxes = any(boxes for photos in self.boxes.values() for boxes in photos.values())
        yield (
            f"Read as {self.layout}, {'with' if has_boxes else 'without'} boxes: "
            f"{pluralize(len(self.files), 'photo')}. "
            f"Photos in each class: {join_names(counts, MAX_LISTED_CLASSES) or 'none'}."
        )
        for description, names in self.notes.items():
            yield f"{description} ({len(names):,}): {join_names(names)}."


def join_names(names: Iterable[str], limit: int = MAX_LISTED_NAMES) -> str:
    """Join the first `limit` different names with commas, and count the rest.

    >>> join_names(["a", "b", "a", "c", "d"], 2)
    'a, b and 2 more'
    """
    names = list(dict.fromkeys(names))
    text = ", ".join(names[:limit])
    return f"{text} and {len(names) - limit:,} more" if len(names) > limit else text
