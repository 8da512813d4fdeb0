"""The text vectors of the nouns and colours. They are shipped, as computing them takes minutes."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from segmentation.models.vocabulary._nouns import COLOURS, Nouns, load_nouns
from segmentation.vectors import normalize

VECTORS_FILE = Path(__file__).with_name("vectors.npz")
# A colour's vector is averaged over these things, which come in any colour.
COLOURED_THINGS = "object", "coat", "box", "door", "van"
# The largest value of each noun's vector is stored as this, in one byte.
PEAK = 127


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The nouns, with their vectors.

    Attributes
    ----------
    nouns : Nouns
    vectors : ndarray of shape (len(nouns.names), width)
        Each name's vector, of unit length.
    colours : ndarray of shape (len(COLOURS), width)
        What each colour adds to a thing's vector, beyond what any colour does.
    """

    nouns: Nouns
    vectors: np.ndarray
    colours: np.ndarray

    @classmethod
    def compute(cls, embed: Callable[[str], np.ndarray]) -> Self:
        """Embed every name and colour."""
        nouns = load_nouns()
        coloured = [[embed(f"{colour} {thing}") for thing in COLOURED_THINGS] for colour in COLOURS]
        colours = np.mean(coloured, axis=1) - np.mean(coloured, axis=(0, 1))
        return cls(nouns, np.array([embed(name) for name in nouns.names]), colours)

    def save(self, path: Path) -> None:
        """Write the vectors, with the names that they belong to."""
        peaks = np.abs(self.vectors).max(axis=1, keepdims=True)
        vectors = np.round(PEAK * self.vectors / peaks).astype(np.int8)
        np.savez_compressed(path, names=self.nouns.names, vectors=vectors, colours=self.colours)

    def select(self, headwords: Container[str]) -> np.ndarray:
        """Tell of each row of `vectors` whether it is one of some nouns, or a synonym of one."""
        return np.array([self.nouns.headwords[name] in headwords for name in self.nouns.names])

    def get_vector(self, name: str) -> np.ndarray:
        """Return the vector of one name."""
        return np.asarray(self.vectors[self.nouns.names.index(name)])

    def get_headword(self, row: int) -> str:
        """Return the noun that a row of `vectors` stands for."""
        return self.nouns.headwords[self.nouns.names[row]]


@cache
def load_vocabulary() -> Vocabulary:
    """Return the shipped vocabulary, whose vectors are those of SigLIP's `TextEncoder`."""
    with np.load(VECTORS_FILE) as arrays:
        vectors = normalize(arrays["vectors"].astype(np.float32))
        return Vocabulary(load_nouns(), vectors, arrays["colours"])
