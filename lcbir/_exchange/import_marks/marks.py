"""The marks and boxes that the rows of a table give."""

import math
import re
import unicodedata
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from lcbir._core.clip_marks import ImageSelection, group_marks, select_images, spread_mark
from lcbir._core.errors import LcbirError
from lcbir._core.reports import ImportReport
from lcbir._core.timeline import Timeline
from lcbir._core.types import ClipPart, Mark, Object, Photo, make_mark
from lcbir._exchange.import_marks.photos import PhotoResolver
from lcbir._exchange.import_marks.table import (
    MARK_COLUMNS,
    PHOTO_COLUMNS,
    Record,
    read_table,
)
from lcbir._storage.store import Store
from segmentation.outlines import compute_iou

CLIP_TIME_COLUMNS = ("start", "end", "time")
BOX_COLUMNS = ("x0", "y0", "x1", "y1")
RELEVANT_WORDS = frozenset({"relevant", "yes", "y", "true", "1", "1.0"})
IRRELEVANT_WORDS = frozenset({"irrelevant", "no", "n", "false", "0", "0.0"})
SAVED_SOURCES = ("drawn", "confirmed")
# An imported box that overlaps a saved one by this intersection over union is the same object.
SAME_OBJECT_IOU = 0.5


def read_marks(store: Store, path: Path, relevant: bool) -> tuple[dict[int, Mark], ImportReport]:
    """Return a file's marks by image number, and a report of what was and was not read.

    If the file has no column of marks, every photo that it names is marked as `relevant` says.
    """
    table = read_table(path)
    report = ImportReport()
    records = []
    for record in map(table.cells_by_column, table.rows):
        if any(record.get(column) for column in PHOTO_COLUMNS):
            if _get_word(record, relevant):
                records.append(record)
            else:
                report.unmarked += 1

    resolver, timeline = PhotoResolver(store, records), store.clips.read_timeline()
    marks: dict[int, Mark] = {}
    for record in records:
        name, word = resolver.list_paths(record)[0], _get_word(record, relevant)
        try:
            is_relevant = _parse_word(word)
            photo = resolver.resolve(record)
            mark = make_mark(
                is_relevant, _parse_objects(record, photo), complete=_is_complete(record)
            )
            selection = _select_images(timeline, record, photo, has_boxes=bool(mark.objects))
        except LcbirError as error:
            culprit = name if _is_known_word(word) else word
            if not (table.is_unicode or culprit.isascii()):
                raise _make_encoding_error(name, error) from None
            report.skipped.append((name, str(error)))
            continue
        for number, new in spread_mark(timeline, selection, mark).items():
            earlier = marks.get(number, Mark(is_relevant, span=new.span))
            if earlier.relevant != is_relevant:
                raise LcbirError(f"{name} is listed as both relevant and irrelevant: choose one.")
            new_objects = (thing for thing in new.objects if thing not in earlier.objects)
            marks[number] = replace(
                earlier,
                objects=(*earlier.objects, *new_objects),
                complete=earlier.complete or new.complete,
            )

    if not marks:
        raise LcbirError(_explain_no_marks(report))
    groups = [group.images for group in group_marks(timeline, marks)]
    report.relevant = sum(marks[first].relevant for first, *_ in groups)
    report.irrelevant = len(groups) - report.relevant
    return marks, report


def merge_marks(saved: Mark, imported: Mark) -> Mark:
    """Return an imported mark with the saved objects, and those of its own that they lack."""
    new_objects = [
        thing
        for thing in imported.objects
        if all(compute_iou(thing.box, box) < SAME_OBJECT_IOU for box in saved.boxes)
    ]
    complete = saved.complete or imported.complete
    return replace(imported, objects=(*saved.objects, *new_objects), complete=complete)


def _select_images(
    timeline: Timeline, record: Record, photo: Photo, *, has_boxes: bool
) -> ImageSelection:
    """Return a row's photo, or the frames of its clip that it means."""
    if not photo.frame:
        return ImageSelection([photo.number], photo.number)
    start, end, time = (_parse_seconds(record.get(column, "")) for column in CLIP_TIME_COLUMNS)
    span = None if start is None and end is None else (start or 0, math.inf if end is None else end)
    if span and span[0] > span[1]:
        raise LcbirError("its end comes before its start; swap them")
    if record.get("id", "").lower() in photo.ids:
        time = photo.frame.time if has_boxes or span is None else None
    elif has_boxes and time is None:
        raise LcbirError("a box lies on one frame of a clip; give its time, in seconds")
    try:
        return select_images(timeline, photo.number, ClipPart(photo.location.path, span, time))
    except LcbirError:
        raise LcbirError("the clip has nothing at that time") from None


def _parse_seconds(cell: str) -> float | None:
    """Return the seconds of a cell such as 75.5, 75,5 or 1:15.5, or None if it is empty.

    >>> _parse_seconds("1:15,5"), _parse_seconds("")
    (75.5, None)
    """
    if not cell:
        return None
    if not re.fullmatch(r"(\d+:){0,2}\d+([.,]\d+)?", cell):
        raise LcbirError(f"{cell!r} is no time in a clip; give seconds, such as 75.5 or 1:15.5")
    parts = reversed(cell.replace(",", ".").split(":"))
    return float(sum(float(part) * 60**power for power, part in enumerate(parts)))


def _get_word(record: Record, relevant: bool) -> str:
    """Return a row's mark as it was typed, or else the mark of a list that has only names."""
    return next((record[column] for column in MARK_COLUMNS if column in record), str(relevant))


def _is_known_word(word: str) -> bool:
    return _normalize_word(word) in RELEVANT_WORDS | IRRELEVANT_WORDS


def _parse_word(word: str) -> bool:
    if not _is_known_word(word):
        raise LcbirError(f"its mark is the unknown word {word!r}; write yes or no, or 1 or 0")
    return _normalize_word(word) in RELEVANT_WORDS


def _parse_objects(record: Record, photo: Photo) -> list[Object]:
    """Return a row's boxes, if a person drew or chose them."""
    source = _normalize_word(record.get("box_source", ""))
    if source not in SAVED_SOURCES:
        return []
    try:
        others = re.findall(r"-?[\d.]+", record.get("other_boxes", ""))
        pixels = np.array([*(record[column] for column in BOX_COLUMNS), *others], float)
        boxes = pixels.reshape(-1, 4) / (photo.size * 2)
        sources = [source, *_normalize_word(record.get("other_sources", "")).split()]
        objects = [
            Object(tuple(box), source=box_source)
            for box, box_source in zip(boxes.tolist(), chain(sources, repeat(source)), strict=False)
            if box_source in SAVED_SOURCES
        ]
        return list(make_mark(True, objects).objects)
    except (KeyError, ValueError):
        raise LcbirError(
            "a box of it is not in the photo; give whole pixels, or no box_source"
        ) from None


def _is_complete(record: Record) -> bool:
    """Tell whether a row's boxes are all that its photo has. They are, unless it says no."""
    return _normalize_word(record.get("complete", "")) not in IRRELEVANT_WORDS


def _normalize_word(cell: str) -> str:
    """Return a typed word in plain lower-case letters, without a full stop after it."""
    return unicodedata.normalize("NFKC", cell).lower().removesuffix(".")


def _make_encoding_error(name: str, reason: LcbirError) -> LcbirError:
    return LcbirError(
        "That file's encoding is not UTF-8 or UTF-16, so its letters may be misread. Taken as "
        f'Windows-1252, it lists {name}, but {reason}. Save it as "CSV UTF-8", which is a file '
        'type in Excel\'s "Save As", and import it again.'
    )


def _explain_no_marks(report: ImportReport) -> str:
    if report.skipped:
        name, reason = report.skipped[0]
        return f"That file marks no photo of this collection. It lists {name}, but {reason}."
    cause = " (its column of marks is empty)" if report.unmarked else ""
    return (
        f"That file marks no photo of this collection{cause}: give a CSV with the columns name "
        "and mark, or one file name a line."
    )
