"""Regions to vectors. A descriptor is one module here, and one row of this table."""

from collections.abc import Container

from segmentation.extractors._regions import Extractor
from segmentation.extractors.descriptors._appearance import APPEARANCE
from segmentation.extractors.descriptors._content import CONTENT
from segmentation.extractors.descriptors._descriptor import Descriptor
from segmentation.extractors.descriptors._words import WORDS

__all__ = ["CONTENT", "DESCRIPTORS", "WORDS", "Descriptor", "descriptors_for", "matchable"]

# A search matches by the first one that its collection has, unless it says otherwise.
DESCRIPTORS = {descriptor.name: descriptor for descriptor in (CONTENT, APPEARANCE, WORDS)}


def matchable() -> list[str]:
    """Return the descriptors that a search can match by; the others only join these."""
    return [name for name, one in DESCRIPTORS.items() if not one.model]


def descriptors_for(extractor: Extractor, asked: Container[str] = ()) -> list[Descriptor]:
    """Return what is stored for every image that an extractor cuts, with those `asked` for."""
    possible = (one for one in DESCRIPTORS.values() if extractor.model or not one.learned)
    return [one for one in possible if one.name in asked or not one.model]
