"""How plainly a photo shows one part of the words, on a scale that is the same in any collection.

The scale is that of a cosine with the text. A region loses as much of that as a rival noun, or
another colour, fits it better.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from lcbir._index.index import Index
from lcbir._ranking.text.meaning import Form, Meaning
from lcbir._storage.descriptors import ImageVectors
from segmentation.extractors.descriptors import WORDS
from segmentation.vectors import normalize

# From this evidence on, a photo may show the thing.
FAINT = 0.08
# From this on, it is a match.
MATCH = 0.12
# From this on, it is fed back as if it were marked relevant.
PLAIN = 0.13
# This is calibrated to a score of 1.
CLEAR = 0.2

# This many ordinary photos show what cosine is usual.
USUAL_IMAGES = 12
# The cosine of a name with a region that has nothing to do with it is at most about this.
UNRELATED_COSINE = -0.03
# The limit spares a thing that fills most photos.
MAX_VAGUENESS = 0.06
# One among many kinds fits any region a little. So a kind counts for this much less than the thing
# itself, and only if it is then a match.
KIND_PENALTY = 0.01
# A region loses nothing only if the thing fits it this much better than any rival does.
RIVAL_LEAD = 0.02
# Rivals are tried on this many of a photo's regions, those that fit the thing best.
CONTESTED_REGIONS = 2
# A region loses this many times what another colour fits it better, beyond a narrow lead.
COLOUR_PENALTY = 5.0
COLOUR_SLACK = 0.005
# It loses as much for falling short of this product with the colour, as a dull thing does.
MIN_COLOUR = 0.05
# The subject of a description may be this much fainter than a match, as it can be a detail.
SUBJECT_ALLOWANCE = 0.02
# A whole image's cosine counts for this much less than a region's, as no rival contests it.
WHOLE_PENALTY = 0.04
# A photo loses this many times what another room fits its whole image better, beyond some slack.
ROOM_PENALTY = 2.0
ROOM_SLACK = 0.02


class Evidence(NamedTuple):
    """What the words say of some photos.

    Attributes
    ----------
    fit : ndarray
        How well each fits the text, whatever else it may fit better.
    strength : ndarray
        The same, after the rivals have competed.
    whole : ndarray
        The cosine of each whole image with the text.
    """

    fit: np.ndarray
    strength: np.ndarray
    whole: np.ndarray


class EvidenceReader:
    """Weighs the evidence for one meaning, and remembers it for each photo.

    It reads the words descriptors as they are stored, which is slow for many photos. But the
    projected regions would understate a thing that the collection's sample lacks.
    """

    def __init__(self, index: Index, meaning: Meaning) -> None:
        self._index = index
        self.meaning = meaning
        self._photos: dict[int, np.ndarray] = {}

    def read(self, numbers: np.ndarray) -> Evidence:
        """Return the evidence in some images."""
        new = [number for number in numbers.tolist() if number not in self._photos]
        if new:
            self._photos |= zip(new, self._weigh(new), strict=True)
        rows = [self._photos[number] for number in numbers.tolist()]
        return Evidence(*np.reshape(rows, (-1, len(Evidence._fields))).T)

    def fit_regions(self, number: int) -> np.ndarray:
        """Return how well each of an image's regions fits the subject."""
        return self._fit_subject(self._read(number).regions)

    def _read(self, number: int) -> ImageVectors:
        return self._index.read_stored(number, WORDS)

    def _weigh(self, numbers: list[int]) -> list[np.ndarray]:
        images = [self._read(number) for number in numbers]
        all_fits = np.split(
            self._fit_subject(np.vstack([image.regions for image in images])),
            np.cumsum([len(image.regions) for image in images])[:-1],
        )
        contested = [np.argsort(-fits)[:CONTESTED_REGIONS] for fits in all_fits]
        # One product serves all the photos, which is several times faster than one for each.
        fits = np.concatenate([each[rows] for each, rows in zip(all_fits, contested, strict=True)])
        regions = np.vstack(
            [each.regions[rows] for each, rows in zip(images, contested, strict=True)]
        )
        strengths = self._contest(regions, fits)
        starts = np.cumsum([0, *map(len, contested)])[:-1]
        subjects = zip(fits[starts], np.maximum.reduceat(strengths, starts), strict=True)
        return [
            self._weigh_photo(*pair, image) for pair, image in zip(subjects, images, strict=True)
        ]

    def _contest(self, regions: np.ndarray, fits: np.ndarray) -> np.ndarray:
        """Return what the rivals leave of each region's fit."""
        matters = fits >= FAINT  # most regions fit too faintly
        cosines = regions[matters] @ self.meaning.vocabulary.vectors.T
        best_rivals = cosines[:, self.meaning.subject.is_rival].max(axis=1)
        strengths = fits.copy()
        strengths[matters] -= (best_rivals + RIVAL_LEAD - fits[matters]).clip(0)
        return strengths

    def _fit_subject(self, regions: np.ndarray) -> np.ndarray:
        subject = self.meaning.subject
        cosines = regions @ subject.names.T
        best_kind = cosines.max(axis=1) - KIND_PENALTY
        fit = np.maximum(cosines[:, 0], np.where(best_kind >= MATCH, best_kind, -1))
        if subject.colour is not None:
            colours = regions @ self.meaning.vocabulary.colours.T
            needed = (colours.max(axis=1) - COLOUR_SLACK).clip(MIN_COLOUR)
            shortfall = needed - colours[:, subject.colour]
            fit -= COLOUR_PENALTY * shortfall.clip(0)
        return np.asarray(fit)

    def _weigh_photo(self, fit: float, strength: float, image: ImageVectors) -> np.ndarray:
        """Return a photo's `Evidence`, given what it shows of the subject."""
        meaning, vector = self.meaning, self.meaning.embedding.vector
        values = np.array([fit, strength])
        whole_cosine = float(normalize(image.whole) @ vector)
        if not meaning.subject.is_all_that_is_said:
            text_cosine = max(float((image.regions @ vector).max()), whole_cosine)
            values = np.minimum(values + SUBJECT_ALLOWANCE, text_cosine)
        elif meaning.form is not Form.NAME or not meaning.is_known_noun:
            values = np.maximum(values, whole_cosine - WHOLE_PENALTY)
        if len(meaning.subject.other_rooms):
            best_room = (meaning.subject.other_rooms @ normalize(image.whole)).max()
            values[1] -= ROOM_PENALTY * max(0, best_room - whole_cosine - ROOM_SLACK)
        return np.append(values - self._vagueness, whole_cosine)

    @cached_property
    def _vagueness(self) -> float:
        """What every region has in common with the text.

        Nonsense is a little like everything, where a name is unlike a part of most photos.
        """
        images = map(self._read, self._index.sample[:USUAL_IMAGES].tolist())
        lowest = [(image.regions @ self.meaning.embedding.vector).min() for image in images]
        return float(np.clip(np.median(lowest) - UNRELATED_COSINE, 0, MAX_VAGUENESS))
