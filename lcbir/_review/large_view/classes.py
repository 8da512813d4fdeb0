"""One photo's objects of several searches at once, and changes to them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lcbir._core.errors import LcbirError
from lcbir._core.types import NO_FEEDBACK, Feedback, Mark, Object, Photo, make_mark
from lcbir._exchange.export.records import ExportRecord
from lcbir._exchange.export.selection import ExportClass, annotate, find_nested_classes
from lcbir._objects.competition import LabelledObject
from lcbir._objects.finder import ObjectFinder
from lcbir._review.large_view.object_editing import ObjectInfo, SentObject
from lcbir._review.screen import BrowserModel
from lcbir._review.search import AppSearch


class ClassInfo(BrowserModel):
    """A search, as a class."""

    id: int
    name: str


class ClassObjectInfo(ObjectInfo):
    """An object, with the id of the search that it belongs to."""

    search: int


class SentClassObject(SentObject):
    """The same, as a tab sends it."""

    search: int


class ClassObjects(BrowserModel):
    """A photo's objects as a data set would have them. It `is_complete` if all are settled."""

    classes: list[ClassInfo]
    objects: list[ClassObjectInfo]
    is_complete: bool


class ClassChange(BrowserModel):
    """One step: an object to `remove` and one to `add`, or all the objects to `accept`."""

    remove: SentClassObject | None = None
    add: SentClassObject | None = None
    accept: list[SentClassObject] | None = None


def find_class_objects(
    searches: Sequence[AppSearch],
    get_finder: Callable[[AppSearch], ObjectFinder | None],
    photo: Photo,
    *,
    quick: bool,
) -> ClassObjects:
    """Return a photo's objects. A class that it matches has at least its best guess."""
    present: list[tuple[AppSearch, ExportClass]] = []
    annotations = {}
    is_complete = True
    for search in searches:
        saved = search.backend.saved
        mark = saved.read_marks([photo.number]).get(photo.number)
        if mark and not mark.relevant:
            continue
        finder = None if mark and mark.complete else get_finder(search)
        is_complete &= bool(mark and mark.complete)
        each = ExportClass(
            search.name, saved.read_marks(), finder.ranking if finder else None, finder
        )
        annotations[len(present)] = annotate(each, [photo.number])[photo.number]
        present.append((search, each))
    nested = find_nested_classes([each for _, each in present])
    found = ExportRecord(photo, annotations).find_objects(nested, quick=quick)
    # An accepted object that another class beats is shown too, or accepting again would delete it.
    beaten = [
        LabelledObject(index, thing)
        for index, annotation in annotations.items()
        for thing in annotation.saved_objects
        if (index, thing) not in found.with_guesses
    ]
    return ClassObjects(
        classes=[ClassInfo(id=search.id, name=search.name) for search in searches],
        objects=[
            ClassObjectInfo(**dict(ObjectInfo.from_object(thing)), search=present[index][0].id)
            for index, thing in [*found.with_guesses, *beaten]
        ],
        is_complete=is_complete,
    )


def change_class_objects(
    searches: Sequence[AppSearch], current: AppSearch, photo: Photo, change: ClassChange
) -> None:
    """Save a change, as one step that the `current` search can undo."""
    store, number = current.backend.collection.store, photo.number
    named = [each for each in (change.remove, change.add, *(change.accept or ())) if each]
    if not {each.search for each in named} <= {search.id for search in searches}:
        raise LcbirError("One of these classes is no longer a search: open the photo again.")
    with store.transaction():
        changes: dict[int, dict[int, Feedback]] = {current.id: {}}
        for search in searches:
            before = search.backend.saved.read_feedback([number]).get(number, NO_FEEDBACK)
            after = _apply(change, search.id, before)
            if after != before:
                changes[search.id] = {number: after}
        store.searches.change_together(changes)


def _apply(change: ClassChange, search_id: int, feedback: Feedback) -> Feedback:
    """Return one search's feedback after a change."""
    mark = feedback.mark
    saved = list(mark.objects) if mark and mark.relevant else []
    if change.accept is not None:
        accepted = [each.to_object() for each in change.accept if each.search == search_id]
        if accepted:
            return Feedback(make_mark(True, accepted), feedback.removed)
        # A relevant mark gives way only once the user has removed what was proposed for it.
        stays = mark is not None and not (mark.relevant and feedback.removed)
        return feedback if stays else Feedback(Mark(False), feedback.removed)
    if change.remove and change.remove.search == search_id:
        gone = change.remove.to_object()
        kept = [thing for thing in saved if thing.box != gone.box]
        if mark and len(kept) < len(saved):
            saved, mark = kept, replace(mark, objects=tuple(kept))
            if not kept:  # that was all there was of the class, if the photo was complete
                mark = Mark(False) if mark.complete else None
        removed = Object(gone.box, source="predicted", score=gone.score)
        feedback = replace(feedback, mark=mark, removed=(*feedback.removed, removed))
    if change.add and change.add.search == search_id:
        saved = [thing for thing in saved if thing.box != change.add.box]
        is_settled = bool(mark and (mark.complete or not mark.relevant))
        mark = make_mark(True, [*saved, change.add.to_object()], complete=is_settled)
        feedback = replace(feedback, mark=mark)
    return feedback
