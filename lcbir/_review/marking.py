"""Saving the marks that a tab sends, and telling it how they now stand."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import FiniteFloat

from lcbir._core.errors import LcbirError, translate_disk_errors
from lcbir._core.reports import pluralize
from lcbir._core.types import NO_FEEDBACK, Box, Feedback, Mark, Object, Photo, Span, make_mark
from lcbir._ranking.detections import find_confidences
from lcbir._review.collection import AppCollection
from lcbir._review.finders import make_revision
from lcbir._review.large_view.object_editing import ObjectInfo, SentObject
from lcbir._review.screen import BrowserModel, ImageId, PhotoInfo
from lcbir._review.search import AppSearch
from lcbir._review.state import ReviewState
from lcbir._review.status.sentences import ReviewStatus
from lcbir._review.step_names import describe_step

PHOTO_REMOVED = "That photo has been removed from the collection."


class SentMark(BrowserModel):
    """A change to one photo's mark and objects, as a tab sends it.

    Attributes
    ----------
    relevant, objects
        The mark, as that tab has it. With None for `relevant`, the mark stays as it is saved.
    complete : bool or None
        Whether those objects are all that the photo has, or None to leave that as it is.
    span : (float, float) or None
        The span that a frame is marked with. If it is not sent, a relevant frame keeps its own.
    earlier_boxes : tuple of Box
        The boxes that the mark had in that tab before the change.
    only_if_unmarked : bool
        Whether it goes to many photos at once, and is meant only for those that have no mark.
    remove, request : tuple of SentObject
        Objects that are not to be proposed again, and proposals that are to stay on show.
    restore : bool
        Whether the photo's removed objects may be proposed again.
    """

    relevant: bool | None
    objects: tuple[SentObject, ...] = ()
    complete: bool | None = None
    span: tuple[FiniteFloat, FiniteFloat] | None = None
    earlier_boxes: tuple[Box, ...] = ()
    only_if_unmarked: bool = False
    remove: tuple[SentObject, ...] = ()
    request: tuple[SentObject, ...] = ()
    restore: bool = False

    def merge(self, saved: Feedback) -> Feedback:
        """Return the saved feedback with this change. Making it twice changes nothing more."""
        mark = self._merge_mark(saved.mark)
        removed = _add_proposals(() if self.restore else saved.removed, self.remove)
        requested = _add_proposals(saved.requested, self.request)
        return Feedback(mark, removed, () if mark and mark.complete else requested)

    def _merge_mark(self, saved: Mark | None) -> Mark | None:
        """Return the mark, with the objects that other tabs have meanwhile added or removed."""
        if self.relevant is None:
            return saved
        saved_objects = saved.objects if saved else ()
        removed_elsewhere = set(self.earlier_boxes) - {thing.box for thing in saved_objects}
        sent = [thing.to_object() for thing in self.objects if thing.box not in removed_elsewhere]
        known_here = {*self.earlier_boxes, *(thing.box for thing in sent)}
        added_elsewhere = [thing for thing in saved_objects if thing.box not in known_here]
        complete = bool(saved and saved.complete) if self.complete is None else self.complete
        span = self.span or (saved.span if saved else None)
        return make_mark(self.relevant, [*added_elsewhere, *sent], complete=complete, span=span)


# A step is an undo or a redo, or changes some images. None unmarks one.
MarkStep = Literal["undo", "redo"] | dict[ImageId, SentMark | None]


class MarkedPhoto(PhotoInfo):
    """A photo with its mark. An external one is an example from outside the collection."""

    relevant: bool
    objects: list[ObjectInfo]
    complete: bool
    span: Span | None
    is_external: bool


class UndoResult(BrowserModel):
    """What an undo or a redo did: in a sentence, to the images with these `ids` or to the words."""

    message: str
    ids: list[str]
    changed_words: bool


class MarksReply(BrowserModel):
    """How a search stands after a tab's steps, whatever other tabs have done to it.

    Attributes
    ----------
    marks : list of MarkedPhoto
        All its marks, the newest first.
    removed : dict
        The boxes of the removed objects, by the ids of their photos, marked or not.
    object_threshold : float or None
        The user's threshold for objects.
    has_detections : bool
        Whether an unmarked photo has imported detections, by which the search can rank.
    revision : str
        It changes whenever the proposed objects may have.
    refusals : dict
        Why a mark was not saved, by the id of each photo whose mark was not.
    undone : UndoResult or None
        What the last undo or redo among the steps did.
    status : ReviewStatus or None
        The counts of the tab's review, unless the server no longer has that.
    needs_new_page : bool
        Whether the page around the grid must run again, as after a rename or a restart.
    """

    marks: list[MarkedPhoto]
    removed: dict[str, list[Box]]
    object_threshold: float | None
    has_detections: bool
    revision: str
    refusals: dict[str, str]
    undone: UndoResult | None
    status: ReviewStatus | None
    needs_new_page: bool


def apply_steps(
    collection: AppCollection,
    search: AppSearch,
    steps: Sequence[MarkStep],
    review: ReviewState | None = None,
) -> MarksReply:
    """Apply a tab's steps in order. With none, it only tells how the search stands."""
    if review and not (review.collection is collection and review.search.id == search.id):
        review = None  # it is of the collection as that was before a rename
    refusals: dict[str, str] = {}
    undone = None
    for step in steps:
        with translate_disk_errors(), collection.backend.store.transaction():
            if isinstance(step, str):
                undone = _reverse_step(search, is_redo=step == "redo")
            else:
                refusals |= _save_marks(collection, search, step, review)
    if review and undone:
        review.has_stale_controls |= review.shows_message
    feedback, settings = search.backend.saved.read_feedback(), search.backend.read_settings()
    photos = collection.backend.store.images.read_photos(reversed(feedback))
    return MarksReply(
        marks=[
            _describe_marked(photo, mark)
            for photo in photos
            if (mark := feedback[photo.number].mark)
        ],
        removed={
            photo.id: [thing.box for thing in removed]
            for photo in photos
            if (removed := feedback[photo.number].removed)
        },
        object_threshold=settings.object_threshold,
        has_detections=bool(find_confidences(feedback)),
        revision=make_revision(feedback, settings),
        refusals=refusals,
        undone=undone,
        status=review.read_status() if review else None,
        needs_new_page=review is None or review.needs_new_page(),
    )


def _save_marks(
    collection: AppCollection,
    search: AppSearch,
    step: Mapping[str, SentMark | None],
    review: ReviewState | None,
) -> dict[str, str]:
    """Save one step, and return why any marks were refused, by their photos' ids.

    A mark that can never be saved is passed over, or it would hold up all later ones.
    """
    saved_search = search.backend.saved
    changes = {}
    new_marks = {}
    refusals = {}
    for image_id, sent in step.items():
        try:
            number = collection.find_photo(image_id).number
        except LcbirError:
            refusals[image_id] = PHOTO_REMOVED
            continue
        saved = saved_search.read_feedback([number]).get(number, NO_FEEDBACK)
        if sent and sent.only_if_unmarked and saved.mark:
            continue
        try:
            changes[number] = sent.merge(saved) if sent else saved.with_mark(None)
        except LcbirError as error:
            refusals[image_id] = str(error)
            continue
        mark = changes[number].mark
        if mark and (saved.mark is None or saved.mark.relevant != mark.relevant):
            new_marks[number] = mark.relevant
    saved_search.change_feedback(changes)
    if review:
        review.record_marks(new_marks)
    return refusals


def _reverse_step(search: AppSearch, *, is_redo: bool) -> UndoResult:
    """Undo or redo one step, and say what it was."""
    saved = search.backend.saved
    before, words_before = saved.read_feedback(), search.words
    steps = saved.undo_history.find_next_steps(is_redo=is_redo)
    in_batch = saved.undo_history.list_images(steps[search.id]) if len(steps) > 1 else []
    if not (saved.redo() if is_redo else saved.undo()):
        message = f"There is nothing to {'redo' if is_redo else 'undo'}."
        return UndoResult(message=message, ids=[], changed_words=False)
    after = saved.read_feedback()
    changed = [number for number in before | after if before.get(number) != after.get(number)]
    photos = search.backend.collection.store.images.read_photos(in_batch or changed)
    if in_batch:
        step = f"a change to {pluralize(len(photos), 'photo')} in several searches"
    else:
        step = describe_step(photos, *((before, after) if is_redo else (after, before)))
    return UndoResult(
        message=f"{'Redid' if is_redo else 'Took back'} {step}.",
        ids=[photo.id for photo in photos],
        changed_words=words_before != search.words,
    )


def _describe_marked(photo: Photo, mark: Mark) -> MarkedPhoto:
    return MarkedPhoto.from_photo(
        photo,
        relevant=mark.relevant,
        objects=[ObjectInfo.from_object(thing) for thing in mark.objects],
        complete=mark.complete,
        span=mark.span,
        is_external=photo.external,
    )


def _add_proposals(saved: Sequence[Object], sent: Sequence[SentObject]) -> tuple[Object, ...]:
    """Return saved proposals with those sent that they lack, as bare boxes."""
    added = (Object(each.to_object().box, source="predicted", score=each.score) for each in sent)
    return tuple(dict.fromkeys([*saved, *added]))
