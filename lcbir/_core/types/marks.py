"""Marks, and the objects that are drawn, confirmed or predicted on a photo."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lcbir._core.errors import LcbirError

if TYPE_CHECKING:
    import numpy as np

# (x0, y0, x1, y1), in fractions of the upright image.
Box = tuple[float, float, float, float]
# The seconds at which a part of a clip starts and ends.
Span = tuple[float, float]
ObjectSource = Literal["predicted", "confirmed", "drawn"]
# Imported detections that score less are left out. It is the usual threshold for MegaDetector 5.
MIN_DETECTION_SCORE = 0.2

_COORDINATE = r"\d{1,4}(\.\d{1,2})?"
# The pattern of a valid outline: any number of closed rings, each of three points or more.
OUTLINE = rf"^(M{_COORDINATE} {_COORDINATE}( {_COORDINATE} {_COORDINATE}){{2,}}Z)*$"


@dataclass(frozen=True)
class Object:
    """One whole instance of the thing that a search looks for.

    `Hit.objects` returns the predicted objects of a photo, and `Mark.objects` holds those that
    were saved. Pass an object to `Search.mark`, among the `boxes`, to confirm it.

    Attributes
    ----------
    box : tuple of float
        (x0, y0, x1, y1), in fractions from 0 to 1 of the upright photo's width and height.
    outline : str
        An SVG path in a frame of 1000 x 1000 that spans the photo, or "" for a bare box. A
        predicted object has none until `with_outline` is called.
    source : {"predicted", "confirmed", "drawn"}
        Whether lcbir found it, the user accepted what lcbir found, or the user made it.
    quick : bool
        Whether it only follows the photo's regions, as no model found or traced it.
    score : float or None
        From 0 to 1, about how likely it was thought to be right. A drawn object has None.
    part : str or None
        For a predicted object, the text of the part of the words that it was found for.

    Examples
    --------
    >>> left_half = Object((0.0, 0.0, 0.5, 1.0))
    >>> left_half.mask((2, 4)).astype(int).tolist()
    [[1, 1, 0, 0], [1, 1, 0, 0]]
    """

    box: Box
    outline: str = field(default="", repr=False)
    source: str = "drawn"
    quick: bool = False
    score: float | None = field(default=None, compare=False)
    part: str | None = field(default=None, compare=False, repr=False)
    _mask_shape: tuple[int, ...] = field(default=(192, 192), compare=False, repr=False)
    _add_outline: Callable[[], "Object"] | None = field(default=None, compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.with_outline())  # a copy or a pickle cannot reach the collection

    def with_outline(self) -> "Object":
        """Return it with its outline. For a photo's first predicted object that takes a second.

        Returns
        -------
        Object
            The same box. An object that was not predicted is returned as it is.
        """
        if self._add_outline is None:
            return self
        outlined = self._add_outline()
        return replace(self, outline=outlined.outline, quick=outlined.quick, _add_outline=None)

    def mask(self, shape: tuple[int, ...] | None = None) -> "np.ndarray":
        """Return the pixels inside the outline, or inside the box if there is no outline.

        A predicted object is outlined first.

        Parameters
        ----------
        shape : (int, int), optional
            The mask's rows and columns. By default a predicted object's mask has the shape of its
            hit's mask, and a saved object's is 192 x 192.

        Returns
        -------
        ndarray of bool
            A 2-D array that spans the whole upright photo.
        """
        from segmentation.outlines import rasterize_path

        return rasterize_path(self.with_outline().outline, self.box, shape or self._mask_shape)


@dataclass(frozen=True)
class Mark:
    """The user's answer on one photo: whether it is relevant, and where the thing is.

    `Search.marks` returns them. Two marks are equal if they say the same, whichever their photos.

    Attributes
    ----------
    relevant : bool
        Whether the photo shows what the search looks for.
    objects : tuple of Object
        The objects that were drawn or confirmed on it.
    image : str
        The photo's id, as in `Hit.id`. It is "" for a mark that has not been saved.
    complete : bool
        Whether the `objects` are all that the photo has. If so, no others are predicted in it, and
        the search learns that the rest of the photo is not the thing.
    span : (float, float) or None
        In a clip, the seconds that the mark covers. `image` is then its first frame.

    Examples
    --------
    >>> Mark(True, (Object((0.1, 0.2, 0.5, 0.6)),)).boxes
    ((0.1, 0.2, 0.5, 0.6),)
    """

    relevant: bool
    objects: tuple[Object, ...] = ()
    image: str = field(default="", compare=False)
    complete: bool = False
    span: Span | None = None

    @property
    def boxes(self) -> tuple[Box, ...]:
        """The box of each object, as (x0, y0, x1, y1) in fractions of the upright photo."""
        return tuple(thing.box for thing in self.objects)


@dataclass(frozen=True)
class Feedback:
    """All that the user has said of one photo in one search. It need not be marked.

    Attributes
    ----------
    mark : Mark or None
        Its mark, with the objects that were drawn or confirmed.
    removed : tuple of Object
        The objects that were removed, where nothing is to be proposed again.
    requested : tuple of Object
        The proposals that were imported as detections, or asked for as being like another object.
        They stay until removed.
    """

    mark: Mark | None = None
    removed: tuple[Object, ...] = ()
    requested: tuple[Object, ...] = ()

    def list_requested(self) -> tuple[Object, ...]:
        """Return the requested proposals that have not been removed."""
        removed = {thing.box for thing in self.removed}
        return tuple(thing for thing in self.requested if thing.box not in removed)

    def with_mark(self, mark: Mark | None) -> "Feedback":
        """Return it with another mark. Proposals that were asked for go with their example."""
        loses_example = mark is None and self.mark is not None and bool(self.mark.objects)
        return Feedback(mark, self.removed, () if loses_example else self.requested)

    def map_objects(self, change: Callable[[Object], Object]) -> "Feedback":
        """Return it with every object changed."""
        mark = self.mark and replace(self.mark, objects=tuple(map(change, self.mark.objects)))
        return Feedback(mark, tuple(map(change, self.removed)), tuple(map(change, self.requested)))


NO_FEEDBACK = Feedback()


@dataclass(frozen=True)
class Mistake:
    """A label that a search disagrees with, as `Search.find_mistakes` returns it.

    Attributes
    ----------
    kind : {"missing box", "wrong class", "box on nothing"}
        The search sees its thing where there is no box, or where the box is of another class, or
        it does not see its thing in one of its own boxes.
    image : str
        The photo's id.
    path : Path
        Where the photo's file is.
    box : tuple of float
        (x0, y0, x1, y1) of what is in doubt, in fractions of the upright photo.
    score : float
        From 0.5 to 1, how strongly the search disagrees.
    labelled_as : str or None
        For a wrong class, the search that has the box.
    """

    kind: str
    image: str
    path: Path
    box: Box
    score: float
    labelled_as: str | None = None


def make_mark(
    relevant: bool,
    boxes: Iterable[Sequence[float] | Object] = (),
    *,
    complete: bool = True,
    span: Span | None = None,
) -> Mark:
    """Return a mark made of checked input. A predicted object among the `boxes` is confirmed.

    A mark without objects is never complete, and only a relevant one has a span.
    """
    if relevant not in (True, False):
        raise LcbirError(f"relevant is {relevant!r}: pass True or False, or unmark the image.")
    objects = tuple(_make_object(box) for box in boxes)
    complete = complete and bool(objects)
    return Mark(bool(relevant), objects, complete=complete, span=span if relevant else None)


def check_box(box: Sequence[float]) -> Box:
    """Return a box as four floats, or raise if it is empty or reaches outside the image."""
    try:
        x0, y0, x1, y1 = map(float, box)
    except (TypeError, ValueError):
        x0 = y0 = x1 = y1 = 0.0
    if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
        raise LcbirError(
            f"{box!r} is no box: give (x0, y0, x1, y1) as fractions from 0 to 1 of the width and "
            "height, with x0 < x1 and y0 < y1."
        )
    return x0, y0, x1, y1


def _make_object(box_or_object: Sequence[float] | Object) -> Object:
    if not isinstance(box_or_object, Object):
        return Object(check_box(box_or_object))
    source = "drawn" if box_or_object.source == "drawn" else "confirmed"
    return replace(box_or_object.with_outline(), box=check_box(box_or_object.box), source=source)
