"""Choosing the photos of an export, for one class or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from lcbir._core.ascending import select_among
from lcbir._core.errors import LcbirError, check_choice
from lcbir._core.filters import NO_FILTER, ORDERS, Filter
from lcbir._core.paths import display_path
from lcbir._core.reports import pluralize
from lcbir._core.types import Mark
from lcbir._exchange.export.frames import (
    Unit,
    drop_empty_frames,
    join_files,
    join_spans,
    thin_backgrounds,
)
from lcbir._exchange.export.records import Annotation, ExportRecord
from lcbir._objects.competition import NestedPairs, find_nested_pairs
from lcbir._objects.finder import ObjectFinder
from lcbir._ranking.result import Ranking
from lcbir._ranking.spans import find_best_groups
from lcbir._storage.store import Store

SELECTIONS = {
    "matches": "Matches, with the photos marked relevant",
    "marked": "Marked photos",
    "top": "The top of the ranking",
    "rest": "The rest: photos below the threshold, or marked irrelevant",
}
DATASET_SELECTIONS = {"marked": "Marked photos", "matches": "Marked photos and matches"}
# A note names this many photos, which is enough to go and look at some.
NAMED_PHOTOS = 5


@dataclass(frozen=True)
class ExportClass:
    """One search, as a class of an export.

    Its `marks` are today's, though its `ranking` may be older. One that cannot rank has neither
    a ranking nor a `finder`.
    """

    name: str
    marks: Mapping[int, Mark]
    ranking: Ranking | None = None
    finder: ObjectFinder | None = None


@dataclass(frozen=True)
class SelectionOptions:
    """Which photos to export.

    Attributes
    ----------
    which : str
        A key of `SELECTIONS`.
    top : int
        How many photos "top" takes.
    where : Filter
        The filter that they must pass.
    order : str
        A key of `ORDERS`.
    for_training : bool
        Whether they make a data set. Irrelevant photos then come along as backgrounds, and photos
        that cannot be labelled are left out.
    keeps_unchecked : bool
        Whether a data set keeps a photo that matches a class and has no box of it.
    unit : Unit
        What one record stands for in a clip.
    takes_only : {"photos", "clips"} or None
        The one kind of file that it takes, if it cannot take both.
    """

    which: str
    top: int = 0
    where: Filter = NO_FILTER
    order: str = "score"
    for_training: bool = False
    keeps_unchecked: bool = False
    unit: Unit = "image"
    takes_only: Literal["photos", "clips"] | None = None

    def __post_init__(self) -> None:
        check_choice("selection", self.which, SELECTIONS)
        check_choice("order", self.order, ORDERS)
        if self.which == "rest" and self.for_training:
            raise LcbirError("The rest have no objects to train on: export them as copies or csv.")
        if not (isinstance(self.top, int | np.integer) and self.top >= 0):
            raise LcbirError(f"top is {self.top!r}: give a number of images.")


@dataclass(frozen=True)
class Selection:
    """The photos of an export, and what its report can say before anything is written."""

    classes: list[str]
    records: list[ExportRecord]
    nested: NestedPairs
    keeps_unchecked: bool = False
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def list_unchecked(self) -> list[tuple[str, str]]:
        """Return (photo, class) where a photo of a data set matches a class it has no mark for."""
        return [
            (record.photo.title, self.classes[index])
            for record in self.records
            for index in record.unchecked
        ]

    def count_slow(self, with_outlines: bool) -> int:
        """Return how many photos the networks would have to look at."""
        return sum(record.needs_networks(with_outlines) for record in self.records)


def select_photos(
    store: Store, classes: Sequence[ExportClass], options: SelectionOptions
) -> Selection:
    """Return the photos that any of the classes selects, each once."""
    timeline = store.clips.read_timeline()
    annotations: dict[int, dict[int, Annotation]] = {}
    for index, export_class in enumerate(classes):
        numbers = _select_images(store, export_class, options)
        annotated = annotate(export_class, numbers)
        annotated = drop_empty_frames(timeline, export_class.marks, annotated, options.unit)
        for number, annotation in annotated.items():
            annotations.setdefault(number, {})[index] = annotation
    photos = store.images.read_photos(sorted(annotations) if options.for_training else annotations)
    if options.order == "date":
        photos.sort(key=lambda photo: photo.get_sort_date())
    records = [ExportRecord(p, annotations[p.number]) for p in photos if not p.external]
    records, notes = _arrange_frames(store, records, options)
    notes += note_undated(store, options.where) + note_unfinished(store)
    nested = find_nested_classes(classes)
    if options.for_training:
        selection = Selection(
            _name_classes(classes), [], nested, options.keeps_unchecked, notes=notes
        )
        return _select_for_training(selection, classes, records, options)
    if not records:
        notes.insert(0, f"{_explain_empty(options)}.")
    return Selection([export_class.name for export_class in classes], records, nested, notes=notes)


def find_nested_classes(classes: Sequence[ExportClass]) -> NestedPairs:
    """Return the pairs of classes that may both keep an object."""
    if len(classes) < 2:
        return ()
    return find_nested_pairs(
        [each.name for each in classes],
        [each.marks for each in classes],
        [each.ranking for each in classes],
    )


def note_undated(store: Store, where: Filter) -> list[str]:
    """Return a sentence on the photos that a filter leaves out for having no date, if any."""
    if not where.needs_dates:
        return []
    at_any_date = store.find_images(replace(where, since=None, until=None))
    count = len(select_among(store.images.list_without_date(), at_any_date))
    return [f"The dates leave out {pluralize(count, 'photo')} with no date."] if count else []


def note_unfinished(store: Store) -> list[str]:
    """Return a sentence on the clips that have not been indexed to their end, if any."""
    count = store.clips.read_timeline().count_clips(store.clips.list_unfinished_frames())
    return [f"Clips that are only partly indexed: {count:,}. A rescan goes on."] if count else []


def name_some(names: Sequence[str]) -> str:
    """Return how many photos there are, and the first few of their names."""
    more = ", …" if len(names) > NAMED_PHOTOS else ""
    return f"{len(names):,} ({display_path(', '.join(names[:NAMED_PHOTOS]))}{more})"


def _arrange_frames(
    store: Store, records: list[ExportRecord], options: SelectionOptions
) -> tuple[list[ExportRecord], list[str]]:
    """Return the records in the options' unit, and notes on what that leaves out."""
    timeline, notes = store.clips.read_timeline(), []
    if options.takes_only:
        takes_frames = options.takes_only == "clips"
        taken = [record for record in records if bool(record.photo.frame) == takes_frames]
        others, way_out = ("Photos", "copies") if takes_frames else ("Frames", "a data set")
        if records and not taken:
            raise LcbirError(f"{others} are all that is selected: export them as {way_out}.")
        if n_others := len(records) - len(taken):
            notes.append(f"{others}, which this format leaves out: {n_others:,}.")
        records = taken
    if options.unit == "file":
        unfinished = set(store.clips.list_unfinished_frames())
        return join_files(timeline, records, unfinished, takes_any=options.which == "top"), notes
    if options.unit == "span":
        return join_spans(timeline, records), notes
    kept = thin_backgrounds(timeline, records) if options.for_training else records
    if n_left_out := len(records) - len(kept):
        notes.append(
            f"Frames left out, as long irrelevant spans repeat themselves: {n_left_out:,}."
        )
    return kept, notes


def _explain_empty(options: SelectionOptions) -> str:
    """Return why no photo was selected, as a sentence without its full stop."""
    conditions = {
        "matches": "is marked relevant, or is a match",
        "marked": "is marked relevant" if options.for_training else "is marked",
        "top": "is unmarked",
        "rest": "is below the threshold, or is marked irrelevant",
    }
    # The sentence may go into a folder that is shared, so it names no folder above the filter's.
    where = options.where
    where = replace(where, folder=where.folder and where.folder.rpartition("/")[2])
    return f"No photo {where or 'of the collection'} {conditions[options.which]}"


def _select_images(store: Store, export_class: ExportClass, options: SelectionOptions) -> list[int]:
    """Return one class's images: the marked ones, the oldest mark first, and then the best."""
    marks, ranking = export_class.marks, export_class.ranking
    images = store.find_images(options.where)
    if export_class.finder:
        images = export_class.finder.filter_by_count(images, options.where)
    # Without a filter, a marked photo counts even if its file has been edited since.
    marked = np.fromiter(marks, int)
    marked = marked[np.isin(marked, images)] if options.where else marked
    if ranking is None or options.which == "marked":
        return list(marked.tolist())
    candidates = ranking.select_unmarked(images)
    if options.which == "top":
        if marks.keys() - ranking.query.marks.keys():
            candidates = np.setdiff1d(candidates, list(marks))
        groups = find_best_groups(store.clips.read_timeline(), ranking, candidates, options.top)
        return [number for group in groups for number in group]
    if options.which == "rest":
        scored = ranking.find_best(candidates, None)
        below = scored.numbers[~ranking.is_match(scored)].tolist()
        irrelevant = [
            number
            for number in np.intersect1d(marked, images).tolist()
            if not marks[number].relevant
        ]
        return [*(number for number in below if number not in marks), *irrelevant]
    matches = ranking.find_matches(candidates).numbers.tolist()
    return [
        *(number for number in marked.tolist() if options.for_training or marks[number].relevant),
        *(number for number in matches if number not in marks),
    ]


def annotate(export_class: ExportClass, numbers: Sequence[int]) -> dict[int, Annotation]:
    """Return what a class says of each of some images."""
    marks, ranking = export_class.marks, export_class.ranking
    annotations = {number: Annotation(marks.get(number)) for number in numbers}
    if ranking:
        scored = ranking.score(np.array(numbers, int))
        columns = scored.numbers, scored.scores, ranking.is_match(scored)
        for number, score, is_match in zip(*(each.tolist() for each in columns), strict=True):
            annotations[number] = Annotation(
                marks.get(number), score, is_match, export_class.finder
            )
    return annotations


def _select_for_training(
    selection: Selection,
    classes: Sequence[ExportClass],
    records: Sequence[ExportRecord],
    options: SelectionOptions,
) -> Selection:
    """Fill a selection with the photos that a detector can learn from, and say which are not."""
    half_checked = []
    for record in records:
        if not record.positive_classes and len(record.annotations) < len(classes):
            half_checked.append(record.photo.location.path.name)
        elif reason := _explain_unusable(record):
            selection.skipped.append((record.photo.title, reason))
        else:
            selection.records.append(record)
    if selection.skipped and not selection.records:
        raise LcbirError(f"No photo of the data set can be read. {selection.skipped[0][1]}")
    if not any(record.positive_classes for record in selection.records):
        way_out = ", or export the matches too" if options.which == "marked" else ""
        raise LcbirError(f"{_explain_empty(options)}: mark some{way_out}.")
    if half_checked:
        selection.notes.append(
            "Photos left out as irrelevant to one class, unchecked for another: "
            f"{name_some(half_checked)}."
        )
    return replace(selection, records=_add_unchecked(classes, selection.records))


def _name_classes(classes: Sequence[ExportClass]) -> list[str]:
    """Return the classes' names, each on one line, as the label files need them."""
    names = [" ".join(export_class.name.split()) for export_class in classes]
    if not names:
        raise LcbirError("A data set needs searches: give one for each class.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise LcbirError(f"Each class must be named once: drop or rename one {repeated[0]!r}.")
    return names


def _explain_unusable(record: ExportRecord) -> str | None:
    label = record.photo.location.label
    if record.photo.missing:
        return f"{label}: no such file; check that its drive is connected."
    annotations = record.annotations.values()
    if any(
        each.takes_proposals and not (each.finder or each.saved_objects) for each in annotations
    ):
        return f"{label} has no words yet: finish indexing them, or draw its objects."
    return None


def _add_unchecked(
    classes: Sequence[ExportClass], records: Sequence[ExportRecord]
) -> list[ExportRecord]:
    """Give each record the annotations of the classes that it matches, and has none of."""
    unchecked: dict[int, dict[int, Annotation]] = {record.photo.number: {} for record in records}
    for index, export_class in enumerate(classes):
        numbers = [record.photo.number for record in records if index not in record.annotations]
        for number, annotation in annotate(export_class, numbers).items():
            if annotation.is_match:
                unchecked[number][index] = annotation
    return [replace(record, unchecked=unchecked[record.photo.number]) for record in records]
