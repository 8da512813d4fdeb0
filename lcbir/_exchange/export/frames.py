"""Which of a clip's frames an export takes, and joining them into spans or whole files."""

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from lcbir._core.clip_marks import group_marks
from lcbir._core.timeline import Timeline
from lcbir._core.types import Mark
from lcbir._exchange.export.records import Annotation, ExportRecord

# What one record of an export stands for in a clip: a frame, consecutive frames, or the whole file.
Unit = Literal["image", "span", "file"]

# A data set takes this many frames of an irrelevant span: half by their scores, half evenly spaced.
MAX_BACKGROUND_FRAMES = 20


def drop_empty_frames(
    timeline: Timeline, marks: Mapping[int, Mark], annotations: Mapping[int, Annotation], unit: Unit
) -> dict[int, Annotation]:
    """Leave out what relevant spans have beside the thing.

    Such a mark says only that some frame shows it. Those that match or have objects stay, with the
    best if the span has no moment yet. A `unit` other than a frame keeps their neighbours too.
    """
    dropped: set[int] = set()
    for images, needs_moment in group_marks(timeline, marks) if timeline else ():
        frames = [number for number in images if number in annotations and marks[number].span]
        showing = {n for n in frames if annotations[n].is_match or annotations[n].saved_objects}
        if frames and needs_moment:
            showing.add(max(frames, key=lambda number: _rate(annotations[number])))
        pieces = [[number] for number in frames] if unit == "image" else timeline.group(frames)
        dropped.update(number for piece in pieces if showing.isdisjoint(piece) for number in piece)
    return {number: each for number, each in annotations.items() if number not in dropped}


def thin_backgrounds(timeline: Timeline, records: Sequence[ExportRecord]) -> list[ExportRecord]:
    """Return a data set's records, with only some of the frames of each long irrelevant span."""
    scores = {
        record.photo.number: max(each.score or 0 for each in record.annotations.values())
        for record in records
        if record.photo.frame and not record.positive_classes
    }
    dropped: set[int] = set()
    for span in timeline.group(scores):
        spaced = span[:: math.ceil(2 * len(span) / MAX_BACKGROUND_FRAMES)]
        others = sorted(set(span) - set(spaced), key=lambda number: -scores[number])
        dropped.update(others[MAX_BACKGROUND_FRAMES - len(spaced) :])
    return [record for record in records if record.photo.number not in dropped]


def join_spans(timeline: Timeline, records: Sequence[ExportRecord]) -> list[ExportRecord]:
    """Return one search's records, with one for consecutive frames of which it says the same."""
    by_verdict = defaultdict(list)
    for record in records:
        mark = record.annotation.mark
        verdict = (mark.relevant, mark.span) if mark else record.annotation.is_match
        by_verdict[verdict].append(record.photo.number)
    spans = [span for numbers in by_verdict.values() for span in timeline.group(numbers)]
    return _keep_best(timeline, records, spans)


def join_files(
    timeline: Timeline,
    records: Sequence[ExportRecord],
    unfinished: Container[int],
    *,
    takes_any: bool,
) -> list[ExportRecord]:
    """Return one search's records, with one for each clip.

    A clip shows the thing if any frame does. As one that lacks it, it counts only if all of its
    frames are selected and none is among the `unfinished`, unless the selection `takes_any`.
    """
    by_clip = defaultdict(list)
    for record in records:
        by_clip[timeline.get_clip(record.photo.number)].append(record)
    groups = [[record.photo.number] for record in by_clip.pop(None, [])]
    for frames in by_clip.values():
        numbers = [record.photo.number for record in frames]
        showing = [record.photo.number for record in frames if _shows_thing(record.annotation)]
        is_whole = len(numbers) == len(timeline.list_frames(numbers[0]))
        if showing or takes_any or (is_whole and numbers[0] not in unfinished):
            groups.append(showing or numbers)
    return _keep_best(timeline, records, groups)


def _keep_best(
    timeline: Timeline, records: Sequence[ExportRecord], groups: Sequence[Sequence[int]]
) -> list[ExportRecord]:
    """Return the best record of each group, in their order, with the span of a clip's group."""
    annotations = {record.photo.number: record.annotation for record in records}
    group_of = {max(group, key=lambda n: _rate(annotations[n])): group for group in groups}
    return [
        replace(record, span=timeline.get_span(group)) if record.photo.frame else record
        for record in records
        if (group := group_of.get(record.photo.number))
    ]


def _shows_thing(annotation: Annotation) -> bool:
    return annotation.mark.relevant if annotation.mark else annotation.is_match


def _rate(annotation: Annotation) -> tuple[int, float]:
    return len(annotation.saved_objects), annotation.score or 0
