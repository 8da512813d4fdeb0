"""The first stage of a ranking: what is asked."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lcbir._core.ascending import is_among
from lcbir._core.clip_marks import group_marks
from lcbir._core.types import Feedback, Mark, Reading, Settings
from lcbir._index.duplicates.bursts import collapse_bursts
from lcbir._ranking.methods import METHODS, RankingMethod
from lcbir._ranking.text.meaning import Meaning, interpret
from lcbir._ranking.text.parse import parse_words
from lcbir._ranking.training_set import SpanMark
from lcbir._storage.store import Store
from segmentation.models import Inference


@dataclass(frozen=True)
class Query:
    """A search's marks and settings at one moment, or what they say of one part of its words.

    Attributes
    ----------
    marks : mapping
        Each marked image's number and its mark, the oldest first.
    training_marks : mapping
        The same, with None for an image that teaches nothing: a frame of a burst that another of
        its frames stands for, or one whose mark is about another part. Of a marked span, one frame
        has a `SpanMark`.
    settings : Settings
        The method, its parameters, the words and any threshold of the user's.
    meanings : tuple of Meaning
        What each part of the words means. It is empty if there are no words.
    feedback : mapping
        The marks again, with the removed objects of any image, marked or not.
    outside : frozenset of int
        The marked images that are not in the collection, as those of a copied search are not.
    """

    marks: Mapping[int, Mark]
    training_marks: Mapping[int, Mark | None]
    settings: Settings
    meanings: tuple[Meaning, ...]
    feedback: Mapping[int, Feedback]
    outside: frozenset[int]

    @property
    def method(self) -> RankingMethod:
        """The method that the settings name."""
        return METHODS[self.settings.method]

    @property
    def parameters(self) -> Mapping[str, float]:
        """The method's parameters that differ from its defaults."""
        return self.settings.parameters.get(self.settings.method, {})

    @property
    def reading(self) -> Reading | None:
        """How the words were read, if there are any."""
        return Reading(tuple(each.part for each in self.meanings)) if self.meanings else None


def build_query(
    store: Store,
    inference: Inference,
    feedback: Mapping[int, Feedback],
    settings: Settings,
    *,
    can_count: bool,
) -> Query:
    """Return the query for the feedback on some images, and some settings."""
    marks = {number: each.mark for number, each in feedback.items() if each.mark}
    parts = parse_words(settings.words).parts if settings.words else ()
    meanings = tuple(
        interpret(part, inference.load_text_encoder(), can_count=can_count) for part in parts
    )
    marked = np.fromiter(marks, int)
    outside = frozenset(marked[~is_among(marked, store.images.list_indexed())].tolist())
    return Query(marks, make_training_marks(store, marks), settings, meanings, feedback, outside)


def make_training_marks(store: Store, marks: Mapping[int, Mark]) -> dict[int, Mark | None]:
    """Return the marks to train on, so that a marked burst or span counts as one photo."""
    timeline = store.clips.read_timeline()
    photos = {number: marks[number] for number in timeline.select_photos(list(marks)).tolist()}
    training_marks = dict.fromkeys(marks) | collapse_bursts(store, photos)
    of_frames = {number: mark for number, mark in marks.items() if number not in photos}
    for frames, needs_moment in group_marks(timeline, of_frames):
        mark = marks[frames[0]]
        if needs_moment or not mark.relevant:
            middle = frames[len(frames) // 2]  # until the moment has been found
            training_marks[middle] = SpanMark(mark.relevant, image=mark.image, frames=tuple(frames))
        else:
            training_marks |= {n: marks[n] for n in frames if marks[n].objects or not mark.span}
    return training_marks
