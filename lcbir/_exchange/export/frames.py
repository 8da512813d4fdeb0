"""Which of a clip's frames an export takes, and joining them into spans or whole files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from lcbir._core.timeline import Timeline
from lcbir._exchange.export.records import Annotation, ExportRecord

# What one record of an export stands for in a clip: a frame, consecutive frames, or the whole file.
# With "span only", photos are left out.
Unit = Literal["image", "span", "span only", "file"]


def drop_empty_frames(
    timeline: Timeline, annotations: Mapping[int, Annotation]
) -> Mapping[int, Annotation]:
    """Leave out those frames of relevant spans that are not known to show the thing.

    The mark says only that some frame does. The best stays, with any that match or have objects.
    """
    if not timeline:
        return annotations
    relevant = (number for number, each in annotations.items() if each.mark and each.mark.relevant)
    dropped = set()
    for span in timeline.group(relevant):
        best = max(span, key=lambda number: _rate(annotations[number]))
        dropped |= {
            number
            for number in span
            if not (
                number == best or annotations[number].is_match or annotations[number].saved_objects
            )
        }
    return {number: each for number, each in annotations.items() if number not in dropped}


def join_spans(timeline: Timeline, records: Sequence[ExportRecord]) -> list[ExportRecord]:
    """Return one search's records, with one for consecutive frames of which it says the same."""
    by_verdict = defaultdict(list)
    for record in records:
        mark = record.annotation.mark
        verdict = ("mark", mark.relevant) if mark else ("match", record.annotation.is_match)
        by_verdict[verdict].append(record.photo.number)
    spans = [span for numbers in by_verdict.values() for span in timeline.group(numbers)]
    return _keep_best(timeline, records, spans)


def join_files(
    timeline: Timeline, records: Sequence[ExportRecord], *, takes_any: bool
) -> list[ExportRecord]:
    """Return one search's records, with one for each clip.

    A clip shows the thing if any frame does. As one that lacks it, it counts only if all of its
    frames are selected, unless the selection `takes_any`.
    """
    by_clip = defaultdict(list)
    for record in records:
        by_clip[timeline.get_clip(record.photo.number)].append(record)
    groups = [[record.photo.number] for record in by_clip.pop(None, [])]
    for frames in by_clip.values():
        numbers = [record.photo.number for record in frames]
        showing = [record.photo.number for record in frames if _shows_thing(record.annotation)]
        if showing or takes_any or len(numbers) == len(timeline.list_frames(numbers[0])):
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
