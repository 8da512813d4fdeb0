"""Objects as the browser sends and draws them, and making one from a click or a drag."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Self, cast

from pydantic import Field, StringConstraints

from lcbir._core.types import OUTLINE, Box, Object, ObjectSource, Photo, check_box
from lcbir._objects.finder import ObjectFinder
from lcbir._objects.interactive import InteractiveSegmenter
from lcbir._objects.outlines import outline_object
from lcbir._review.collection import AppCollection
from lcbir._review.screen import BrowserModel

UnitFloat = Annotated[float, Field(ge=0, le=1)]


class SentObject(BrowserModel):
    """An `Object` that a tab sends. Its outline is checked, as other tabs will draw it."""

    box: Box
    outline: Annotated[str, StringConstraints(pattern=OUTLINE)] = ""
    source: ObjectSource = "drawn"
    quick: bool = False
    score: UnitFloat | None = None

    def to_object(self) -> Object:
        """Return the object, or raise an `LcbirError` if its box is invalid."""
        return Object(check_box(self.box), self.outline, self.source, self.quick, self.score)


class ObjectInfo(BrowserModel):
    """An `Object` for the browser to draw."""

    box: Box
    outline: str
    source: ObjectSource
    quick: bool
    score: float | None
    part_text: str | None

    @classmethod
    def from_object(cls, thing: Object) -> Self:
        """Describe an object."""
        source = cast(ObjectSource, thing.source)
        return cls(
            box=thing.box,
            outline=thing.outline,
            source=source,
            quick=thing.quick,
            score=thing.score,
            part_text=thing.part,
        )


class ObjectEdit(BrowserModel):
    """A click or a drag on a photo, which makes an object or changes one.

    Attributes
    ----------
    point : (x, y) or None
        Where the user clicked, or None if they dragged.
    box : Box
        The box that they dragged, or for a click the part of the photo that they can see.
    target : SentObject or None
        The object to change, or None to make one.
    add : bool
        Whether a click adds the part there to the target, or subtracts it.
    snap : bool
        Whether a new box may snap to the thing in it.
    """

    point: tuple[UnitFloat, UnitFloat] | None = None
    box: Box = (0, 0, 1, 1)
    target: SentObject | None = None
    add: bool = True
    snap: bool = False


def apply_edit(
    collection: AppCollection,
    photo: Photo,
    finder: ObjectFinder | None,
    edit: ObjectEdit,
    *,
    quick: bool,
) -> Object | None:
    """Return the object that an edit makes, or None if it leaves nothing of its target.

    A finder tells which thing a click probably means. If `quick`, regions stand in for the model.
    """
    backend = collection.backend
    suggest_box = partial(finder.suggest_box, photo) if finder else None
    target = edit.target.to_object() if edit.target else None
    box = check_box(edit.box)

    def segment() -> Object | None:
        segmenter = InteractiveSegmenter(
            backend.store, backend.inference, photo, quick, suggest_box
        )
        if target and edit.point:
            outline = target.outline or outline_object(
                backend.store, backend.inference, photo, target, quick=quick
            )
            return segmenter.edit_outline(replace(target, outline=outline), edit.point, edit.add)
        if target:
            return segmenter.move_box(target, box)
        if edit.point:
            return segmenter.segment_point(edit.point, box)
        return segmenter.segment_box(box, edit.snap)

    return backend.run_maintained(segment)
