"""The saved settings of a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Threshold:
    """Where the user has said that a search's matches end.

    Scores change with every mark, so the threshold also records which images lay on each side
    of it. All images that are not listed here, and are older than `first_new_image`, were below.

    Attributes
    ----------
    score : float
        The score at which it was placed.
    above : sequence of int or None
        The unmarked images that reached it. With None, the threshold stays at `score`.
    marked : sequence of int
        The images that were marked at the time, and so were on neither side.
    first_new_image : int
        The number of the first image that was added afterwards.
    bursts : sequence of sequence of int
        The bursts that lay above it. Their frames match along with the first, whatever they score.
    below : sequence of int or None
        In a large collection, the best images that did not reach it. The others were not scored,
        and so were on neither side.
    """

    score: float
    above: Sequence[int] | None = None
    marked: Sequence[int] = ()
    first_new_image: int = 0
    bursts: Sequence[Sequence[int]] = field(default_factory=list)
    below: Sequence[int] | None = None


@dataclass(frozen=True)
class Settings:
    """How a search ranks.

    Attributes
    ----------
    method : str
        The name of the ranking method.
    match : str or None
        The descriptor to match by; None is the collection's default.
    parameters : mapping
        For each method, the parameters that differ from its defaults.
    words : str or None
        The text query.
    threshold : Threshold or None
        The user's threshold; with None it is estimated from the marks and words.
    object_threshold : float or None
        The lowest score of a proposed object; with None it is learned from the corrected photos.
    """

    method: str = "auto"
    match: str | None = None
    parameters: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    words: str | None = None
    threshold: Threshold | None = None
    object_threshold: float | None = None

    def gives_same_scores(self, other: "Settings") -> bool:
        """Tell whether both give the same scores, so that one's threshold holds for the other."""
        ours, theirs = (
            (each.words, each.method, each.match, each.parameters.get(each.method, {}))
            for each in (self, other)
        )
        return ours == theirs

    def gives_same_matches(self, other: "Settings") -> bool:
        """Tell whether both give the same scores, and have their thresholds at the same one."""
        ours, theirs = (each.threshold and each.threshold.score for each in (self, other))
        return ours == theirs and self.gives_same_scores(other)
