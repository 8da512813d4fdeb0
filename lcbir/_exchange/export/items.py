"""Each photo of an export as it is written. Its objects are found only when they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from lcbir._core.progress import Progress
from lcbir._core.siblings import Siblings, is_raw
from lcbir._core.types import Box, Object, Photo
from lcbir._exchange.export.records import ExportRecord, PhotoObjects
from lcbir._exchange.export.relative_paths import RelativePaths
from lcbir._ingest.pairs import list_true_twins
from lcbir._objects.competition import LabelledObject, NestedPairs
from lcbir._objects.networks import can_detect, can_outline
from lcbir._objects.outlines import outline_object
from lcbir._storage.store import Store
from lcbir._workers.cutting import SpanCutter
from segmentation.models import Inference


@dataclass
class ExportContext:
    """What the items of one export share. If `quick`, no network is asked for objects.

    `get_scratch` gives a file for what is too large for memory, which each item may write anew.
    Its folder is made only then, since marks must be exported even from a full disk.
    """

    store: Store
    inference: Inference
    paths: RelativePaths
    nested: NestedPairs
    quick: bool
    with_outlines: bool
    progress: Progress
    get_scratch: Callable[[], Path]
    cutter: SpanCutter

    def __post_init__(self) -> None:
        self.list_folder = cache(Siblings.in_folder)

    def uses_pieces(self, record: ExportRecord) -> bool:
        """Tell whether a photo's proposals are the pieces of its highlight, if it takes any."""
        return record.needs_networks(with_outlines=False) and self._detects_quickly

    @cached_property
    def _detects_quickly(self) -> bool:
        return self.quick or not can_detect(self.store, self.inference, self.progress)

    @cached_property
    def _outlines_quickly(self) -> bool:
        return self.quick or not can_outline(self.store, self.inference, self.progress)

    def outline(self, photo: Photo, thing: Object) -> Object:
        """Return an object with an outline, if the format needs one."""
        if thing.outline or not self.with_outlines:
            return thing
        quick = self._outlines_quickly
        outline = outline_object(self.store, self.inference, photo, thing, quick=quick)
        return Object(thing.box, outline, thing.source, thing.quick or quick, thing.score)


@dataclass
class ExportItem:
    """A photo that is being written.

    Attributes
    ----------
    record : ExportRecord
        The photo, and what each class says of it.
    stem : str
        A stem for its files' names, which no other photo of the export has. If the format keeps
        folders, it starts with them.
    split : str
        In a data set, "train" or "val".
    file : str or None
        The name of the first file that was written for it, once there is one.
    keep_alive : callable
        Reports progress, and so lets long work on this one item be cancelled.
    """

    context: ExportContext
    record: ExportRecord
    stem: str
    split: str
    keep_alive: Callable[[], None]
    file: str | None = None

    @property
    def photo(self) -> Photo:
        """The record's photo."""
        return self.record.photo

    @cached_property
    def objects(self) -> list[LabelledObject]:
        """The photo's objects, of every class. Predicting them takes a second or so."""
        outline = self.context.outline
        return [LabelledObject(i, outline(self.photo, thing)) for i, thing in self._found.objects]

    def list_empty_classes(self) -> list[int]:
        """Return the classes that the photo is said to show, but of which it has no object."""
        present = {index for index, _ in self._found.objects}
        return [index for index in self.record.positive_classes if index not in present]

    def has_objects(self) -> bool:
        """Tell whether the photo has any object, without outlining one."""
        return bool(self._found.objects)

    def list_unboxed_classes(self) -> list[int]:
        """Return the classes that the photo only matches, and of which it should have objects."""
        quick = self.context.uses_pieces(self.record)
        return self.record.list_unboxed_classes(self._found, self.context.nested, quick=quick)

    @cached_property
    def _found(self) -> PhotoObjects:
        quick = self.context.uses_pieces(self.record)
        return self.record.find_objects(self.context.nested, quick=quick)

    @property
    def relative_path(self) -> str:
        """The photo's path from the folder that was added, or as it was uploaded."""
        return self.context.paths.shorten(self.photo.location.label)

    def find_companions(self) -> list[Path]:
        """Return the files that a copy needs: its twin, their sidecars, and a Live Photo's clip."""
        path = self.photo.location.path
        siblings = self.context.list_folder(path.parent)
        files = [path, *list_true_twins(path, siblings)]
        names = siblings.list_takeout_files(path.name)[:1]
        for file in files:
            names += siblings.list_xmp_files(file.name)
        # A sidecar that the stem shares is a RAW's, if there is one, and a photo's before a clip's.
        namesakes = map(path.with_name, siblings.list_namesakes(path.name))
        if not any(
            (is_raw(other.name) or self.photo.frame) and other not in files for other in namesakes
        ):
            names += siblings.list_xmp_files(path.stem)
        clips = map(path.with_name, siblings.list_clips(path.name))
        live = filter(self.context.store.ignored_files.is_live_photo, clips)
        paths = [*files[1:], *live, *map(path.with_name, names)]
        # Links are left out, as they may lead anywhere.
        return [other for other in paths if other.is_file() and not other.is_symlink()]

    def to_pixels(self, box: Box) -> tuple[int, int, int, int]:
        """Return a box in whole pixels of the upright, full-size image, at least one a side."""
        width, height = self.photo.size
        x0, y0 = min(round(box[0] * width), width - 1), min(round(box[1] * height), height - 1)
        return x0, y0, max(round(box[2] * width), x0 + 1), max(round(box[3] * height), y0 + 1)
