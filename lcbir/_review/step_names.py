"""Saying in words what one step of a search's history did."""

from collections.abc import Mapping, Sequence

from lcbir._core.reports import pluralize
from lcbir._core.text import format_span
from lcbir._core.types import NO_FEEDBACK, Feedback, Photo


def describe_step(
    photos: Sequence[Photo], before: Mapping[int, Feedback], after: Mapping[int, Feedback]
) -> str:
    """Name a step that changed some photos' feedback, or if none, the words."""
    if not photos:
        return "a change of words"
    if len(photos) > 1:
        frames = [photo.frame for photo in photos if photo.frame]
        if len(frames) < len(photos) or len({frame.clip_id for frame in frames}) > 1:
            return pluralize(len(photos), "mark")
        span = min(frame.time for frame in frames), max(frame.end for frame in frames)
        return f"a change to {photos[0].location.label.rpartition('/')[2]}, {format_span(span)}"
    (photo,) = photos
    change = _name_change(*(each.get(photo.number, NO_FEEDBACK) for each in (before, after)))
    return f"{change} {photo.title.rpartition('/')[2]}"


def _name_change(before: Feedback, after: Feedback) -> str:
    """Return the words that go before the photo's name."""
    old, new = (each.mark.objects if each.mark else () for each in (before, after))
    was_complete, is_complete = (bool(each.mark and each.mark.complete) for each in (before, after))
    if before.mark and not after.mark:
        return "unmarking"
    if before.mark and after.mark and after.mark.relevant != before.mark.relevant:
        old = new  # its objects only came along
    if is_complete and not was_complete:
        return f"accepting {pluralize(len(new), 'object')} in"
    if len(after.requested) > len(before.requested):
        return "“More like this” in"
    if len(new) < len(old):
        return "removing an object from"
    is_reopened = (was_complete and not is_complete) or len(after.removed) < len(before.removed)
    if is_reopened:
        return "“Propose again” in"
    if new != old:
        return "drawing or changing an object in"
    if len(after.removed) > len(before.removed):
        return "removing an object from"
    return f"“{'relevant' if after.mark and after.mark.relevant else 'irrelevant'}” on"
