"""How many objects of each class each photo holds, and the event that it belongs to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from lcbir._core.filters import Filter
from lcbir._core.progress import Progress
from lcbir._core.reports import pluralize
from lcbir._core.threads import map_in_threads
from lcbir._core.timeline import Timeline
from lcbir._core.types import Photo, Span
from lcbir._exchange.counts.table import PHOTO_COLUMNS, Counts
from lcbir._exchange.export import ExportClass, SelectionOptions, select_photos
from lcbir._exchange.export.formats.tables import CLIP_COLUMNS
from lcbir._exchange.export.records import Annotation, ExportRecord
from lcbir._exchange.labels.listing import join_names
from lcbir._objects.competition import NestedPairs
from lcbir._objects.networks import can_detect
from lcbir._storage.store import Store
from segmentation.models import Inference

STAGE = "Counting"
# So many photos are counted side by side, between two reports of progress.
BATCH_PHOTOS = 16


class _Count(NamedTuple):
    """How many objects of one class an image holds."""

    photo: Photo
    class_index: int
    objects: int
    annotation: Annotation


def count_photos(
    store: Store,
    inference: Inference,
    classes: Sequence[ExportClass],
    where: Filter,
    gap: timedelta,
    progress: Progress,
) -> Counts:
    """Return a row for each photo or span and class that it holds, by folder and then by time."""
    selection = select_photos(store, classes, SelectionOptions("matches", where=where))
    indexed = store.images.list_indexed()
    replaced = set(store.images.list_replaced())  # their files show other photos now
    records = [each for each in selection.records if each.photo.number not in replaced]
    needs_networks = any(record.needs_networks(with_outlines=False) for record in records)
    quick = needs_networks and not can_detect(store, inference, progress)
    starts = _find_event_starts(store, {_get_folder(each.photo) for each in records}, gap)
    records.sort(
        key=lambda each: (
            _get_folder(each.photo),
            each.photo.get_sort_date(),
            each.photo.location.label,
        )
    )

    rows: list[dict[str, Any]] = []
    photos = []
    events: dict[object, int] = {}
    all_counts = _count_all(records, selection.nested, quick, progress)
    counted = [
        _Count(record.photo, index, count, record.annotations[index])
        for record, counts in zip(records, all_counts, strict=True)
        for index, count in counts.items()
    ]
    timeline = store.clips.read_timeline()
    has_clips = any(record.photo.frame for record in records)
    for (photo, index, count, annotation), span in _keep_fullest(timeline, records, counted):
        folder = _get_folder(photo)
        event = (folder, starts.get((folder, photo.moment)) if photo.moment else photo.number)
        photos.append(photo)
        row = {
            "path": photo.location.label,
            "folder": folder,
            "taken": photo.moment,
            "event": events.setdefault(event, len(events) + 1),
            "class": classes[index].name,
            "count": count,
            "score": None if annotation.score is None else round(annotation.score, 4),
            "source": "confirmed" if _is_confirmed(annotation) else "predicted",
        }
        times = (photo.frame.time, *span) if photo.frame and span else (None, None, None)
        rows.append(row | dict(zip(CLIP_COLUMNS, times, strict=True)) if has_clips else row)

    notes = list(selection.notes)
    if quick:
        notes.append("With no detector, predicted counts are of the highlight's pieces, and rough.")
    if undated := len({photo.number for photo in photos if photo.taken is None}):
        notes.append(
            f"Each photo with no date is an event of its own: {pluralize(undated, 'photo')}."
        )
    for each in classes:
        if each.ranking and (unscored := int((~each.ranking.index.has(indexed)).sum())):
            notes.append(
                f"{each.name!r} is not counted in {pluralize(unscored, 'photo')} with no words."
            )
    names = [each.name for each in classes]
    pairs = [f"{names[a]!r} and {names[b]!r}" for a, b in sorted(selection.nested) if a < b]
    if pairs:
        notes.append(
            f"These count some of the same objects, so do not add them: {join_names(pairs)}."
        )
    photo_ids = ([photo.id] for photo in photos)
    columns = (*PHOTO_COLUMNS, *CLIP_COLUMNS) if has_clips else PHOTO_COLUMNS
    return Counts(rows, columns, names, notes, photo_ids, classes_overlap=bool(pairs))


def _keep_fullest(
    timeline: Timeline, records: Sequence[ExportRecord], counts: Sequence[_Count]
) -> Iterator[tuple[_Count, Span | None]]:
    """Yield the photos' counts, and that of each span's fullest frame, with the span."""
    frames = defaultdict(list)
    for record in records:
        for index in record.annotations if record.photo.frame else ():
            frames[index].append(record.photo.number)
    of_frame = {(each.photo.number, each.class_index): each for each in counts}
    span_of = {}
    for index, numbers in frames.items():
        for run in timeline.group(numbers):
            in_run = [of_frame[number, index] for number in run if (number, index) in of_frame]
            if in_run:
                fullest = max(
                    in_run,
                    key=lambda each: (
                        each.objects,
                        _is_confirmed(each.annotation),
                        each.annotation.score or 0,
                    ),
                )
                span_of[fullest.photo.number, index] = timeline.get_span(run)
    for each in counts:
        span = span_of.get((each.photo.number, each.class_index))
        if span or not each.photo.frame:
            yield each, span


def _is_confirmed(annotation: Annotation) -> bool:
    return annotation.mark is not None and annotation.mark.complete


def _count_all(
    records: Sequence[ExportRecord], nested: NestedPairs, quick: bool, progress: Progress
) -> Iterator[dict[int, int]]:
    for start in range(0, len(records), BATCH_PHOTOS):
        progress(STAGE, start, len(records))
        batch = records[start : start + BATCH_PHOTOS]
        yield from map_in_threads(partial(_count_classes, nested=nested, quick=quick), batch)


def _count_classes(record: ExportRecord, nested: NestedPairs, quick: bool) -> dict[int, int]:
    """Return the count of each class that a photo holds. A relevant one holds at least one."""
    counts = Counter(index for index, _ in record.find_objects(nested, quick=quick).with_guesses)
    return {
        index: max(counts[index], 1)
        for index, annotation in record.annotations.items()
        if counts[index] or (annotation.mark and not annotation.saved_objects)
    }


def _find_event_starts(
    store: Store, folders: Iterable[str], gap: timedelta
) -> dict[tuple[str, datetime], datetime]:
    """Map the folder and time of any photo in them, whatever it shows, to its event's start."""
    starts = {}
    for folder in folders:
        start = previous = None
        for time in sorted(store.files.list_dates(folder)):
            if not (start and previous) or time - previous > gap:
                start = time
            starts[folder, time], previous = start, time
    return starts


def _get_folder(photo: Photo) -> str:
    return photo.location.label.rpartition("/")[0]
