"""A label set as the photo benchmark takes it: the boxes of each class, in files on the disk."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lcbir._core.errors import LcbirError
from lcbir._core.reports import pluralize
from lcbir._core.types import Box
from lcbir._exchange.labels.dataset_files import DatasetFiles
from lcbir._exchange.labels.listing import LabelSet, Notes, join_names
from lcbir._exchange.labels.upright import UPRIGHT, read_geometry, turn_upright

# A message names this many classes before it only counts the rest.
MAX_LISTED_CLASSES = 120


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
    notes : Notes
        What was changed or left out.
    """

    source: Path
    layout: str
    files: list[Path]
    boxes: dict[str, dict[Path, list[Box]]] = field(default_factory=dict)
    difficult: dict[str, set[Path]] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)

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

    def summarize(self) -> Iterator[str]:
        """Yield a summary of what was read, and then a sentence for each kind of note."""
        counts = [f"{label} {len(photos):,}" for label, photos in sorted(self.boxes.items())]
        has_boxes = any(boxes for photos in self.boxes.values() for boxes in photos.values())
        yield (
            f"Read as {self.layout}, {'with' if has_boxes else 'without'} boxes: "
            f"{pluralize(len(self.files), 'photo')}. "
            f"Photos in each class: {join_names(counts, MAX_LISTED_CLASSES) or 'none'}."
        )
        yield from self.notes.list_sentences()


def locate_photos(label_set: LabelSet, dataset: DatasetFiles) -> LabelledPhotos:
    """Return the labels of those photos that lie among a data set's files."""
    notes = label_set.notes
    present = [(photo, photo.file) for photo in label_set.photos if photo.file]
    if not present:
        raise LcbirError(
            f"None of the photos that the {label_set.layout} labels list is under {dataset.root}: "
            "move them there."
        )
    for photo in label_set.photos:
        if not photo.file and label_set.table:  # a misspelt photo would count as showing no class
            raise LcbirError(
                f"{label_set.table.name}, line {photo.line}: {photo.names[0]!r} must name exactly "
                f"one photo under {dataset.root}: correct or remove the line."
            )
        if not photo.file:
            notes.add(
                "Photos that are listed, but absent or not the only one so named", photo.names[0]
            )
        for _ in photo.faults:
            notes.add("Entries that could not be read, and were left out", photo.names[0])

    files = sorted({file for _, file in present})
    labelled = LabelledPhotos(
        label_set.table or dataset.source, label_set.layout, files, notes=notes
    )
    geometries = [read_geometry(file) if photo.in_pixels else UPRIGHT for photo, file in present]
    all_labels = turn_upright([photo for photo, _ in present], geometries, notes)
    for (photo, file), labels in zip(present, all_labels, strict=True):
        if photo.is_implied and not label_set.table:
            notes.add("Photos with no label file, taken to show no class", file.name)
        for label, box, _ in labels:
            if label.points and not box:
                notes.add("Boxes that cover nothing, so that only their label counts", file.name)
            labelled.add_label(file, label.name, box, label.is_difficult or label.is_crowd)
    if not dataset.label_file:
        for file in sorted(set(dataset.photos) - set(files)):
            notes.add("Photos that no label file or class's folder has, left out", file.name)
    return labelled
