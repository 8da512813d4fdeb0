"""What is known of each photo that is selected for an export."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lcbir._core.types import Mark, Object, Photo, Span
from lcbir._objects.competition import LabelledObject, NestedPairs, keep_best_classes
from lcbir._objects.finder import ObjectFinder


@dataclass(frozen=True)
class Annotation:
    """What one search says of one photo.

    Attributes
    ----------
    mark : Mark or None
        The user's mark.
    score : float or None
        None where the search cannot rank yet, or the photo still lacks its words.
    is_match : bool
        Whether the score reaches the threshold.
    finder : ObjectFinder or None
        What predicts the photo's objects, if it has a score.
    """

    mark: Mark | None
    score: float | None = None
    is_match: bool = False
    finder: ObjectFinder | None = None

    @property
    def is_positive(self) -> bool:
        """Whether the photo is selected as showing the thing, and not as one marked irrelevant."""
        return self.mark is None or self.mark.relevant

    @property
    def saved_objects(self) -> tuple[Object, ...]:
        """The objects that were drawn or confirmed. An irrelevant photo has none."""
        return self.mark.objects if self.mark and self.mark.relevant else ()

    @property
    def takes_proposals(self) -> bool:
        """Whether it is relevant and not complete, or is unmarked and a match."""
        return self.mark.relevant and not self.mark.complete if self.mark else self.is_match

    def needs_networks(self, with_outlines: bool) -> bool:
        """Tell whether its objects have yet to be predicted or outlined, which may be slow."""
        lacks_outlines = with_outlines and not all(thing.outline for thing in self.saved_objects)
        return self.takes_proposals or lacks_outlines


class PhotoObjects(NamedTuple):
    """A photo's objects of every class, of which each belongs to one.

    Attributes
    ----------
    objects : list of LabelledObject
        The saved ones and the proposals.
    with_guesses : list of LabelledObject
        Those, and the best guess of each class that has nothing better.
    beaten : set of int
        The classes that saw something, but only what belongs to other classes.
    """

    objects: list[LabelledObject]
    with_guesses: list[LabelledObject]
    beaten: set[int]


@dataclass(frozen=True)
class ExportRecord:
    """A selected photo, with its annotation under the index of each class that has one.

    `unchecked` has those of the other classes of a data set that it matches. A record that stands
    for a `span` of a clip, or for all of it, is that of its best frame.
    """

    photo: Photo
    annotations: Mapping[int, Annotation]
    unchecked: Mapping[int, Annotation] = field(default_factory=dict)
    span: Span | None = None

    @property
    def annotation(self) -> Annotation:
        """The annotation, in an export of one search."""
        (annotation,) = self.annotations.values()
        return annotation

    @property
    def positive_classes(self) -> list[int]:
        """The classes that the photo shows."""
        return [index for index, annotation in self.annotations.items() if annotation.is_positive]

    def needs_networks(self, with_outlines: bool) -> bool:
        """Tell whether the networks would have to look at the photo."""
        annotations = [*self.annotations.values(), *self.unchecked.values()]
        return any(each.needs_networks(with_outlines) for each in annotations)

    def find_objects(self, nested: NestedPairs, *, quick: bool) -> PhotoObjects:
        """Return the photo's objects. Predicting them takes a second or so, unless `quick`."""
        claims, guesses = [], []
        for index, annotation in self.annotations.items():
            claims += [LabelledObject(index, thing) for thing in annotation.saved_objects]
            if annotation.takes_proposals and annotation.finder:
                proposals = annotation.finder.propose(self.photo, quick=quick)
                claims += [LabelledObject(index, thing) for thing in proposals.objects]
                guesses += [LabelledObject(index, thing) for thing in proposals.best_guess[:1]]
        marked = [index for index in self.positive_classes if self.annotations[index].mark]
        objects = keep_best_classes(claims, nested, marked)
        with_guesses = (
            keep_best_classes([*claims, *guesses], nested, marked) if guesses else objects
        )
        seeing = {index for index, _ in [*claims, *guesses]}
        return PhotoObjects(objects, with_guesses, seeing - {index for index, _ in with_guesses})

    def list_unboxed_classes(
        self, found: PhotoObjects, nested: NestedPairs, *, quick: bool
    ) -> list[int]:
        """Return the classes that the photo matches unmarked, though `found` has no box of them.

        A class that sees only an object of another is not among them.
        """
        boxed = {index for index, _ in found.objects}
        matched = [index for index, each in self.annotations.items() if not each.mark]
        unboxed = [index for index in matched if index not in boxed | found.beaten]
        if self.unchecked:
            widened = ExportRecord(self.photo, {**self.annotations, **self.unchecked})
            beaten = widened.find_objects(nested, quick=quick).beaten
            unboxed += [index for index in self.unchecked if index not in beaten]
        return unboxed
