"""Saving the marks that a tab sends, and telling it how they now stand."""

from collections.abc import Mapping, Sequence
from typing import Literal

from lcbir._core.errors import LcbirError
from lcbir._core.types import Box, Mark, make_mark
from lcbir._review.collection import AppCollection
from lcbir._review.object_editing import ObjectInfo, SentObject
from lcbir._review.progress import ProgressSummary
from lcbir._review.screen import BrowserModel, ImageId, PhotoInfo
from lcbir._review.search import AppSearch, make_settings_signature

PHOTO_REMOVED = "A photo has been removed from the collection, so its mark was not saved."


class SentMark(BrowserModel):
    """A mark as a tab sends it.

    Attributes
    ----------
    relevant, objects
        The mark, as that tab has it.
    earlier_boxes : tuple of Box
        The boxes that the mark had in that tab before the change.
    only_if_unmarked : bool
        Whether it goes to many photos at once, and is meant only for those that have no mark.
    """

    relevant: bool
    objects: list[SentObject]
    earlier_boxes: tuple[Box, ...] = ()
    only_if_unmarked: bool = False

    def merge(self, saved: Mark | None) -> Mark:
        """Return the mark, with the objects that other tabs have meanwhile added or removed."""
        saved_objects = saved.objects if saved else ()
        removed_elsewhere = set(self.earlier_boxes) - {thing.box for thing in saved_objects}
        sent = [thing.to_object() for thing in self.objects if thing.box not in removed_elsewhere]
        known_here = {*self.earlier_boxes, *(thing.box for thing in sent)}
        added_elsewhere = [thing for thing in saved_objects if thing.box not in known_here]
        return make_mark(self.relevant, [*added_elsewhere, *sent])


# A step is an undo, or gives some images each a mark or none.
MarkStep = Literal["undo"] | dict[ImageId, SentMark | None]


class MarkedPhoto(PhotoInfo):
    """A photo with its mark. An external one is an example from outside the collection."""

    relevant: bool
    objects: list[ObjectInfo]
    is_external: bool


class UndoResult(BrowserModel):
    """What an undo took back: the marks of the images with these `ids`, or else the words."""

    ids: list[str]
    changed_words: bool


class MarksReply(BrowserModel):
    """How a search stands after a tab's steps, whatever other tabs have done to it.

    Attributes
    ----------
    marks : list of MarkedPhoto
        All its marks, the newest first.
    refusal : str
        Why a mark was not saved, or "" if all were.
    undone : UndoResult or None
        What the last undo among the steps took back.
    progress, search_name, settings_signature
        The latest of these, which the tab compares with those of its screen.
    """

    marks: list[MarkedPhoto]
    refusal: str
    undone: UndoResult | None
    progress: ProgressSummary
    search_name: str
    settings_signature: str


def apply_steps(
    collection: AppCollection, search: AppSearch, steps: Sequence[MarkStep]
) -> MarksReply:
    """Apply a tab's steps in order. With none, it only tells how the search stands."""
    refusal = ""
    undone = None
    for step in steps:
        if step == "undo":
            undone = _undo(search)
        else:
            refusal = _save_marks(collection, search, step) or refusal
    return MarksReply(
        marks=_list_marked_photos(search),
        refusal=refusal,
        undone=undone,
        progress=search.progress.summarize(),
        search_name=search.name,
        settings_signature=make_settings_signature(search.backend.read_settings()),
    )


def _save_marks(
    collection: AppCollection, search: AppSearch, step: Mapping[str, SentMark | None]
) -> str:
    """Save one step, and return why any mark was refused.

    A mark that can never be saved is passed over, or it would hold up all later ones.
    """
    saved = _map_marks(search)
    changes = []
    refusal = ""
    for image_id, sent in step.items():
        if sent and sent.only_if_unmarked and image_id in saved:
            continue
        try:
            collection.find_photo(image_id)
        except LcbirError:
            refusal = PHOTO_REMOVED
            continue
        try:
            changes.append((image_id, sent.merge(saved.get(image_id)) if sent else None))
        except LcbirError as error:
            refusal = str(error)
    search.backend.change_marks(changes)
    return refusal


def _undo(search: AppSearch) -> UndoResult:
    marks_before = _map_marks(search)
    words_before = search.words
    search.undo()
    marks_after = _map_marks(search)
    changed = [
        image_id
        for image_id in marks_before | marks_after
        if marks_before.get(image_id) != marks_after.get(image_id)
    ]
    return UndoResult(ids=changed, changed_words=words_before != search.words)


def _list_marked_photos(search: AppSearch) -> list[MarkedPhoto]:
    marks = search.backend.saved.read_marks()
    return [
        MarkedPhoto.from_photo(
            photo,
            relevant=marks[photo.number].relevant,
            objects=[ObjectInfo.from_object(thing) for thing in marks[photo.number].objects],
            is_external=photo.external,
        )
        for photo in search.backend.collection.store.images.read_photos(reversed(marks))
    ]


def _map_marks(search: AppSearch) -> dict[str, Mark]:
    """Map the ids of the marked images to their marks."""
    return {mark.image: mark for mark in search.marks()}
