"""Saying in words what one step of a search's history did."""

from collections.abc import Mapping, Sequence

from lcbir._core.reports import pluralize
from lcbir._core.types import NO_FEEDBACK, Feedback, Photo


def describe_step(
    photos: Sequence[Photo], before: Mapping[int, Feedback], after: Mapping[int, Feedback]
) -> str:
    """Name a step that changed some photos' feedback, or if none, the words."""
    if not photos:
        return "a change of words"
    if len(photos) > 1:
        return pluralize(len(photos), "mark")
    (photo,) = photos
    change = _name_change(*(each.get(photo.number, NO_FEEDBACK) for each in (before, after)))
    return f"{change} {photo.location.label.rpartition('/')[2]}"


def _name_change(before: Feedback, after: Feedback) -> str:
    """Return the words that go before the photo's name."""
    old, new = (each.mark.objects if each.mark else () for each in (before, after))
    was_complete, is_complete = (bool(each.mark and each.mark.complete) for each in (before, after))
    if before.mark and not after.mark:
        return "unmarking"
    if is_complete and not was_complete:
        return f"accepting {pluralize(len(new), 'object')} in"
    if len(after.requested) > len(before.requested):
        return "“more like this” in"
    if set(new) - set(old):
        return "drawing or changing an object in"
    if len(new) < len(old) or len(after.removed) > len(before.removed):
        return "removing an object from"
    if after.mark and not (before.mark and before.mark.relevant == after.mark.relevant):
        return f"“{'relevant' if after.mark.relevant else 'irrelevant'}” on"
    return "proposing again in"
