"""The first stage of a ranking: what is asked."""

from collections.abc import Mapping
from dataclasses import dataclass

from lcbir._core.types import Feedback, Mark, Settings
from lcbir._index.duplicates.bursts import collapse_bursts
from lcbir._ranking.methods import METHODS, RankingMethod
from lcbir._storage.store import Store
from segmentation.models import Inference, TextEmbedding


@dataclass(frozen=True)
class Query:
    """A search's marks and settings at one moment.

    Attributes
    ----------
    marks : mapping
        Each marked image's number and its mark, the oldest first.
    training_marks : mapping
        The same, with None for the frames of a burst that another of its frames stands for.
    settings : Settings
        The method, its parameters, the words and any threshold of the user's.
    text : TextEmbedding or None
        The vector of the words, if there are any.
    feedback : mapping
        The marks again, with the removed objects of any image, marked or not.
    """

    marks: Mapping[int, Mark]
    training_marks: Mapping[int, Mark | None]
    settings: Settings
    text: TextEmbedding | None
    feedback: Mapping[int, Feedback]

    @property
    def method(self) -> RankingMethod:
        """The method that the settings name."""
        return METHODS[self.settings.method]

    @property
    def parameters(self) -> Mapping[str, float]:
        """The method's parameters that differ from its defaults."""
        return self.settings.parameters.get(self.settings.method, {})


def build_query(
    store: Store, inference: Inference, feedback: Mapping[int, Feedback], settings: Settings
) -> Query:
    """Return the query for the feedback on some images, and some settings."""
    marks = {number: each.mark for number, each in feedback.items() if each.mark}
    text = inference.load_text_encoder().embed(settings.words) if settings.words else None
    return Query(marks, collapse_bursts(store, marks), settings, text, feedback)
