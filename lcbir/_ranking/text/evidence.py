"""How plainly a photo shows one part of the words, on a scale that is the same in any collection.

The scale is that of a cosine with the text. A region loses as much of that as a rival noun, or
another colour, fits it better.
"""

from collections import Counter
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
# A region loses this many times what another colour fits it better.
COLOUR_PENALTY = 2.0
# The subject of a description may be this much fainter than a match, as it can be a detail.
SUBJECT_ALLOWANCE = 0.02
# A whole image's cosine counts for this much less than a region's, as no rival contests it.
WHOLE_PENALTY = 0.04


class Evidence(NamedTuple):
    """What the words say of some photos.

    Attributes
    ----------
    fit : ndarray
        How well each fits the text, whatever else it may fit better.
    strength : ndarray
        The same, after the rivals have competed.
    """

    fit: np.ndarray
    strength: np.ndarray


class PhotoEvidence(NamedTuple):
    """One photo's `Evidence`, and the row in the vocabulary of any `rival` that beat the text."""

    fit: float
    strength: float
    rival: int | None


class EvidenceReader:
    """Weighs the evidence for one meaning, and remembers it for each photo.

    It reads the words descriptors as they are stored, which is slow for many photos. But the
    projected regions would understate a thing that the collection's sample lacks.
    """

    def __init__(self, index: Index, meaning: Meaning) -> None:
        self._index = index
        self.meaning = meaning
        self._photos: dict[int, PhotoEvidence] = {}

    def read(self, numbers: np.ndarray) -> Evidence:
        """Return the evidence in some images."""
        new = [number for number in numbers.tolist() if number not in self._photos]
        if new:
            self._photos |= zip(new, self._weigh(new), strict=True)
        rows = [self._photos[number][:2] for number in numbers.tolist()]
        return Evidence(*np.reshape(rows, (-1, 2)).T)

    def fit_regions(self, number: int) -> np.ndarray:
        """Return how well each of an image's regions fits the subject."""
        return self._fit_subject(self._read(number).regions)

    def name_rival(self, numbers: np.ndarray) -> str | None:
        """Return the noun that beats the text in most of some images, if one does."""
        self.read(numbers)
        vocabulary = self.meaning.vocabulary
        rivals = [self._photos[number].rival for number in numbers.tolist()]
        names = Counter(vocabulary.get_headword(row) for row in rivals if row is not None)
        return next((name for name, n in names.most_common(1) if 2 * n > len(rivals)), None)

    def _read(self, number: int) -> ImageVectors:
        return self._index.read_stored(number, WORDS)

    def _weigh(self, numbers: list[int]) -> list[PhotoEvidence]:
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
        strengths, rivals = self._contest(regions, fits)

        weighed = []
        start = 0
        for image, rows in zip(images, contested, strict=True):
            strength = strengths[start : start + len(rows)].max()
            subject = PhotoEvidence(fits[start], strength, rivals[start])
            weighed.append(self._add_whole_text(subject, image))
            start += len(rows)
        return weighed

    def _contest(
        self, regions: np.ndarray, fits: np.ndarray
    ) -> tuple[np.ndarray, list[int | None]]:
        """Return what the rivals leave of each region's fit, and any rival that fits it better."""
        best_cosines, best_rivals = np.full(len(fits), -1.0), np.zeros(len(fits), int)
        matters = fits >= FAINT  # most regions fit too faintly
        cosines = regions[matters] @ self.meaning.vocabulary.vectors.T
        cosines[:, ~self.meaning.subject.is_rival] = -1
        best_cosines[matters], best_rivals[matters] = cosines.max(axis=1), cosines.argmax(axis=1)
        strengths = fits - (best_cosines + RIVAL_LEAD - fits).clip(0)
        wins = best_cosines > fits
        return strengths, [
            int(row) if won else None for row, won in zip(best_rivals, wins, strict=True)
        ]

    def _fit_subject(self, regions: np.ndarray) -> np.ndarray:
        subject = self.meaning.subject
        cosines = regions @ subject.names.T
        best_kind = cosines.max(axis=1) - KIND_PENALTY
        fit = np.maximum(cosines[:, 0], np.where(best_kind >= MATCH, best_kind, -1))
        if subject.colour is not None:
            colours = regions @ self.meaning.vocabulary.colours.T
            fit -= COLOUR_PENALTY * (colours.max(axis=1) - colours[:, subject.colour])
        return np.asarray(fit)

    def _add_whole_text(self, subject: PhotoEvidence, image: ImageVectors) -> PhotoEvidence:
        """Join what the photo shows of the subject with what it shows of the text as a whole."""
        meaning, vector = self.meaning, self.meaning.embedding.vector
        values = np.array([subject.fit, subject.strength])
        whole_cosine = float(normalize(image.whole) @ vector)
        if not meaning.subject.is_whole_text:
            text_cosine = max(float((image.regions @ vector).max()), whole_cosine)
            values = np.minimum(values + SUBJECT_ALLOWANCE, text_cosine)
        elif meaning.form is not Form.NAME:
            values = np.maximum(values, whole_cosine - WHOLE_PENALTY)
        fit, strength = (values - self._vagueness).tolist()
        return subject._replace(fit=fit, strength=strength)

    @cached_property
    def _vagueness(self) -> float:
        """Nonsense is a little like everything, where a name is unlike a part of most photos."""
        images = map(self._read, self._index.sample[:USUAL_IMAGES].tolist())
        lowest = [(image.regions @ self.meaning.embedding.vector).min() for image in images]
        return float(np.clip(np.median(lowest) - UNRELATED_COSINE, 0, MAX_VAGUENESS))
