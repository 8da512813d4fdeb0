"""Common English nouns and colours, with their text vectors, which can name any region."""

from segmentation.models.vocabulary._nouns import COLOURS, Nouns, load_nouns
from segmentation.models.vocabulary._vectors import Vocabulary, load_vocabulary

__all__ = ["COLOURS", "Nouns", "Vocabulary", "load_nouns", "load_vocabulary"]
