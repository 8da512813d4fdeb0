"""What one photo's labels say of each class, and joining that with what a search has saved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lcbir._core.errors import LcbirError
from lcbir._core.text import check_search_name
from lcbir._core.types import Box, Feedback, Mark, Object
from lcbir._exchange.import_labels.provenance import ExportedPhoto
from lcbir._exchange.import_marks.marks import SAME_OBJECT_IOU
from lcbir._exchange.labels.upright import UprightLabel
from segmentation.outlines import compute_iou, compute_signed_area, rings_to_path

IRRELEVANT = Feedback(Mark(False))


@dataclass
class ClassLabels:
    """What is said of one class in one photo.

    Attributes
    ----------
    saved, detected : list of Object
        The objects that a person labelled, and those that a detector proposes.
    has_others : bool
        Whether a person said that the photo has such objects beyond the saved ones.
    """

    saved: list[Object] = field(default_factory=list)
    detected: list[Object] = field(default_factory=list)
    has_others: bool = False

    def to_feedback(self) -> Feedback:
        """Return it as a search holds it. Detections alone do not mark a photo."""
        complete = bool(self.saved) and not (self.has_others or self.detected)
        mark = Mark(True, tuple(self.saved), complete=complete)
        return Feedback(mark if self.saved or self.has_others else None, (), tuple(self.detected))


def group_labels(
    labels: Iterable[UprightLabel], size: tuple[int, int], exported: ExportedPhoto | None
) -> dict[str, ClassLabels]:
    """Return a photo's labels by class. Raise if one is unusable: the rest would seem complete."""
    by_class: dict[str, ClassLabels] = {}
    for label, box, rings in labels:
        if not label.is_class_known:
            raise LcbirError(
                f"it has an object of {label.name}, which has no name; list the classes in the "
                "categories, data.yaml or classes.txt"
            )
        if label.points and box is None:
            if label.score is not None:
                continue
            raise LcbirError(f"its box of {label.name!r} is empty, or lies outside the photo")
        entry = by_class.setdefault(_check_class_name(label.name), ClassLabels())
        if box is None or label.is_crowd:
            entry.has_others = True
            continue
        thing = Object(box, _make_outline(rings, box), "confirmed")
        origin = exported.find_object(label.name, box, size) if exported else None
        if origin and origin.source == "predicted":
            entry.detected.append(replace(thing, source="predicted", score=origin.score or 0))
            entry.has_others |= origin.is_marked
        elif label.score is not None:
            entry.detected.append(replace(thing, source="predicted", score=label.score))
        else:
            is_drawn = origin is not None and origin.source == "drawn"
            entry.saved.append(replace(thing, source="drawn") if is_drawn else thing)
    return by_class


def overrules(new: Mark | None, old: Mark | None) -> bool:
    """Return whether a later import's mark replaces an earlier one's."""
    if new is None or old is None or new == old:
        return False
    return bool(new.objects) or new.relevant != old.relevant


def merge_feedback(saved: Feedback, imported: Feedback, *, is_users: bool) -> Feedback:
    """Return saved feedback with what an import adds. Raise if that would overrule the user."""
    old, new = saved.mark, imported.mark
    if old and new and old.relevant != new.relevant:
        source = "your mark says" if is_users else "earlier labels say"
        raise LcbirError(f"{source} that it is {'' if old.relevant else 'ir'}relevant")
    kept = old.objects if old else ()
    added = _leave_out(new.objects if new else (), [*kept, *saved.removed])
    if added and old and old.complete and is_users:
        raise LcbirError("you have drawn or confirmed its boxes, and the file has others")
    mark = old or new
    if mark and new and new.relevant:
        objects = (*kept, *added)
        mark = replace(
            mark, objects=objects, complete=bool(objects) and (mark.complete or new.complete)
        )
    if mark and (mark.complete or not mark.relevant):
        return Feedback(mark, saved.removed)
    shown = [*(mark.objects if mark else ()), *saved.removed, *saved.requested]
    return Feedback(mark, saved.removed, (*saved.requested, *_leave_out(imported.requested, shown)))


def _leave_out(objects: Sequence[Object], others: Sequence[Object]) -> list[Object]:
    return [
        thing
        for thing in objects
        if all(compute_iou(thing.box, other.box) < SAME_OBJECT_IOU for other in others)
    ]


def _check_class_name(name: str) -> str:
    try:
        return check_search_name(name)
    except LcbirError:
        raise LcbirError(f"the name of its class {name[:40]!r}… is too long for a search") from None


def _make_outline(rings: Sequence[np.ndarray], box: Box) -> str:
    """Return the path of some polygons, or "" if they are only the corners of the box."""
    areas = [compute_signed_area(ring) for ring in rings]
    is_box = [len(ring) for ring in rings] == [4] and np.isclose(
        abs(areas[0]), (box[2] - box[0]) * (box[3] - box[1])
    )
    # A ring that runs backwards would be a hole.
    pieces = [
        ring if area > 0 else ring[::-1] for ring, area in zip(rings, areas, strict=True) if area
    ]
    return "" if is_box else rings_to_path(np.abs(ring) for ring in pieces)
