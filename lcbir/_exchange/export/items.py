"""Each photo of an export as it is written. Its objects are found only when they are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lcbir._core.paths import display_path
from lcbir._core.progress import Progress
from lcbir._core.siblings import Siblings
from lcbir._core.types import Box, Object, Photo
from lcbir._exchange.export.records import Annotation, ExportRecord
from lcbir._objects.embeddings import can_outline
from lcbir._objects.interactive import InteractiveSegmenter
from lcbir._storage.store import Store
from segmentation.models import Inference


class LabelledObject(NamedTuple):
    """An object, and the index of its class."""

    class_index: int
    object: Object


@dataclass
class ExportContext:
    """What the items of one export share. If `quick`, no network is asked for objects."""

    store: Store
    inference: Inference
    quick: bool
    with_outlines: bool
    progress: Progress

    def __post_init__(self) -> None:
        self.list_folder = cache(Siblings.in_folder)

    @cached_property
    def root(self) -> str:
        """The folder that holds all the added ones, as it is displayed, with a final slash."""
        sources = (display_path(source).split("/") for source in self.store.sources.read_all())
        shared = takewhile(lambda names: len(set(names)) == 1, zip(*sources, strict=False))
        return "".join(f"{names[0]}/" for names in shared)

    def find_objects(self, photo: Photo, annotation: Annotation) -> Iterator[Object]:
        """Yield the objects that were marked on a photo, or else those that are predicted."""
        if annotation.source == "predicted":
            if annotation.finder:
                yield from annotation.finder.find_objects(photo, quick=self._is_quick)
        elif annotation.source and annotation.mark:
            for thing in annotation.mark.objects:
                needs_outline = self.with_outlines and not thing.outline
                yield self._outline(photo, thing.box) if needs_outline else thing

    @cached_property
    def _is_quick(self) -> bool:
        return self.quick or not can_outline(self.store, self.inference, self.progress)

    def _outline(self, photo: Photo, box: Box) -> Object:
        return InteractiveSegmenter(self.store, self.inference, photo, self._is_quick).segment_box(
            box
        )


@dataclass
class ExportItem:
    """A photo that is being written.

    Attributes
    ----------
    record : ExportRecord
        The photo, and what each class says of it.
    stem : str
        A stem for its files' names, which no other photo of the export has.
    split : str
        In a data set, "train" or "val".
    file : str or None
        The name of the first file that was written for it, once there is one.
    """

    context: ExportContext
    record: ExportRecord
    stem: str
    split: str
    file: str | None = None

    @property
    def photo(self) -> Photo:
        """The record's photo."""
        return self.record.photo

    @cached_property
    def objects(self) -> list[LabelledObject]:
        """The photo's objects, of every class. Predicting them takes a second or so."""
        return [
            LabelledObject(index, thing)
            for index, annotation in self.record.annotations.items()
            for thing in self.context.find_objects(self.photo, annotation)
        ]

    @property
    def relative_path(self) -> str:
        """The photo's path from the folder that holds all the added ones, or as it was uploaded."""
        label, root = self.photo.location.label, self.context.root
        if label == display_path(self.photo.location.path):
            is_under_root = root and label.startswith(root)
            label = label.removeprefix(root) if is_under_root else PurePosixPath(label).name
        return "/".join(part for part in label.split("/") if part not in ("", ".", ".."))

    def find_companions(self) -> list[Path]:
        """Return the files that a copy needs: its RAW or JPEG twin, and a sidecar that turns it."""
        path = self.photo.location.path
        siblings = self.context.list_folder(path.parent)
        sidecars = siblings.list_sidecars(path.name) if self.photo.orientation else []
        paths = map(path.with_name, siblings.list_twins(path.name) + sidecars)
        # Links are left out, as they may lead anywhere.
        return [other for other in paths if other.is_file() and not other.is_symlink()]

    def to_pixels(self, box: Box) -> tuple[int, int, int, int]:
        """Return a box in whole pixels of the upright, full-size image, at least one a side."""
        width, height = self.photo.size
        x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
        return x0, y0, max(round(box[2] * width), x0 + 1), max(round(box[3] * height), y0 + 1)
