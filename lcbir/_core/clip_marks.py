"""How a mark on a clip or a span lies on its frames.

Every frame gets the mark. A relevant one also holds the `span` that it was given for, as all that
it says is that some frame of that span shows the thing.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from lcbir._core.errors import LcbirError
from lcbir._core.paths import display_path, is_image_id
from lcbir._core.timeline import Timeline
from lcbir._core.types import ClipPart, Mark


class ImageSelection(NamedTuple):
    """The `images` that a user means, and the one that takes any boxes, if that is clear."""

    images: list[int]
    boxed: int | None


class MarkedGroup(NamedTuple):
    """The `images` of one mark: a photo, or the frames of a span.

    A relevant span `needs_moment` unless it has one already, as a frame with objects or a shorter
    relevant span, or has had a frame unmarked, which may have been the one.
    """

    images: list[int]
    needs_moment: bool = False


def select_images(timeline: Timeline, number: int, part: ClipPart) -> ImageSelection:
    """Return what a user means by a `part`, which names the image `number`.

    A clip's path means all its frames, and a frame's id that one, unless a span or a time is given.
    """

    def list_frames(span: tuple[float, float]) -> list[int]:
        name = display_path(part.image)
        if timeline.get_clip(number) is None:
            raise LcbirError(f"{name} is a photo, which has no times: leave them out.")
        if frames := timeline.list_frames(number, span):
            return frames
        _, end = timeline.get_span(timeline.list_frames(number))
        raise LcbirError(f"{name} has nothing at that time: give seconds from 0 to below {end:g}.")

    in_span = list_frames(part.span) if part.span else []
    if part.time is not None:
        (boxed,) = list_frames((part.time, part.time))
        return ImageSelection(in_span if boxed in in_span else [*in_span, boxed], boxed)
    images = in_span or ([number] if is_image_id(part.image) else timeline.list_frames(number))
    return ImageSelection(images, None if images[1:] else images[0])


def spread_mark(timeline: Timeline, selection: ImageSelection, mark: Mark) -> dict[int, Mark]:
    """Return the mark of each selected image."""
    images, boxed = selection
    if mark.objects and boxed is None:
        raise LcbirError("A box lies on one frame of a clip: give its time, in seconds.")
    span = timeline.get_span(images) if mark.relevant and images[1:] else None
    bare = Mark(mark.relevant, span=span)
    return {number: replace(mark, span=span) if number == boxed else bare for number in images}


def keep_narrower_marks(
    timeline: Timeline, new: Mapping[int, Mark], saved: Mapping[int, Mark]
) -> dict[int, Mark]:
    """Return new marks, less those that would replace what was said of a part of their span."""
    marks = dict(new)
    for number in new.keys() & saved.keys():
        mark, earlier = new[number], saved[number]
        if mark.objects and not mark.span:  # a frame that gets objects stays in its span
            marks[number] = replace(mark, span=earlier.span)
    for images, _ in group_marks(timeline, new):
        span = new[images[0]].span
        is_flip = all(number in saved and not saved[number].relevant for number in images)
        for number in saved.keys() & images if span and not is_flip else ():
            start, end = saved[number].span or timeline.get_span([number])
            is_within = span and span[0] <= start and end <= span[1] and (start, end) != span
            if is_within and not new[number].objects:
                del marks[number]
    return marks


def group_marks(timeline: Timeline, marks: Mapping[int, Mark]) -> list[MarkedGroup]:
    """Return the marks as they were given, oldest first. Irrelevant frames that touch are one."""
    if not timeline:
        return [MarkedGroup([number]) for number in marks]
    groups = list(map(MarkedGroup, timeline.group(n for n in marks if not marks[n].relevant)))
    spans = defaultdict(list)
    for number, mark in marks.items():
        if mark.span and (clip := timeline.get_clip(number)):
            spans[clip, mark.span].append(number)
        elif mark.relevant:
            groups.append(MarkedGroup([number]))
    for (_, span), images in spans.items():
        covered = [marks.get(number) for number in timeline.list_frames(images[0], span)]
        needs_moment = all(
            mark and (not mark.relevant or (mark.span == span and not mark.objects))
            for mark in covered
        )
        groups.append(MarkedGroup(images, needs_moment))
    place = {number: position for position, number in enumerate(marks)}
    return sorted(groups, key=lambda group: min(map(place.__getitem__, group.images)))
