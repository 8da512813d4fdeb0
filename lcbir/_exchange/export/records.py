"""What is known of each photo that is selected for an export."""

from collections.abc import Mapping
from dataclasses import dataclass

from lcbir._core.types import Mark, Object, Photo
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


@dataclass(frozen=True)
class ExportRecord:
    """A selected photo, with its annotation under the index of each class that has one."""

    photo: Photo
    annotations: Mapping[int, Annotation]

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
        return any(each.needs_networks(with_outlines) for each in self.annotations.values())
