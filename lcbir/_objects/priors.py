"""A candidate's prior: its logit before any learning, from the words and from the highlight.

The detector knows English only, and little of what is seen from the air or under a microscope. The
less it makes of the words in the relevant photos, the more the regions count.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lcbir._core.types import Photo
from lcbir._objects.candidates import Candidates
from lcbir._ranking.highlights import Highlights
from segmentation.outlines import average_in_boxes, compute_overlaps


class Cues(NamedTuple):
    """The weight of each thing that is known of a candidate.

    Attributes
    ----------
    text, objectness : float
        The detector's logits, for the words and for any kind of thing.
    heat : float
        The mean heat of the regions within it, the hottest being 1.
    piece : float
        Its best IoU with a piece of the highlight. Heat alone would favour the smallest part.
    """

    text: float
    objectness: float
    heat: float
    piece: float


# These were chosen on simulated searches. The first is for words that the detector knows.
KNOWN_WORDS = Cues(text=1.0, objectness=0.25, heat=1.0, piece=2.3)
UNKNOWN_WORDS = Cues(text=0.7, objectness=0.0, heat=5.0, piece=0.5)
NO_WORDS = Cues(text=0.0, objectness=0.5, heat=4.0, piece=1.5)
# Words go from unknown to known between these means of the relevant photos' best text logits.
KNOWN_LOGITS = -3.5, -1.5
# Once boxes have been corrected, the regions keep only this share of their weight.
CORRECTED_REGION_SHARE = 0.6
# A piece of the highlight is a candidate itself, unless one has this IoU with it.
PIECE_IOU = 0.5


class ScoredPhoto(NamedTuple):
    """A photo's candidates, and the prior of each."""

    candidates: Candidates
    priors: np.ndarray


@dataclass(frozen=True)
class Priors:
    """Gives the candidates of any photo their priors, for one search.

    `trust` is how well the detector knows the words, from 0 to 1. Without words it is 0.
    """

    highlights: Highlights
    text: np.ndarray | None
    trust: float
    weights: Cues

    @classmethod
    def choose(
        cls,
        highlights: Highlights,
        text: np.ndarray | None,
        relevant: Sequence[Candidates],
        is_corrected: bool,
    ) -> Self:
        """Weigh the cues by what the detector makes of the words in some relevant photos."""
        trust, weights = 0.0, NO_WORDS
        if text is not None:
            best = [candidates.compute_text_logits(text).max() for candidates in relevant]
            trust = float(np.interp(np.mean(best), KNOWN_LOGITS, (0, 1))) if best else 1
            weights = Cues(*(trust * np.array(KNOWN_WORDS) + (1 - trust) * np.array(UNKNOWN_WORDS)))
        if is_corrected:
            share = CORRECTED_REGION_SHARE
            weights = weights._replace(heat=share * weights.heat, piece=share * weights.piece)
        return cls(highlights, text, trust, weights)

    def score(self, photo: Photo, candidates: Candidates) -> ScoredPhoto:
        """Return a photo's candidates, with the pieces of its highlight, and their priors."""
        heatmap, pieces = self.highlights.compute_heatmap(photo.number)
        candidates = candidates.include(list(pieces), PIECE_IOU, photo.size)
        piece_ious, _ = compute_overlaps(candidates.boxes, np.array(list(pieces)))
        priors = (
            self.weights.objectness * candidates.objectness
            + self.weights.heat * average_in_boxes(heatmap.clip(0), candidates.boxes)
            + self.weights.piece * piece_ious.max(axis=1)
        )
        if self.text is not None:
            priors += self.weights.text * candidates.compute_text_logits(self.text)
        return ScoredPhoto(candidates, priors.astype(np.float32))
