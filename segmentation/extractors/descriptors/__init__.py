"""Computing vectors for regions. A new descriptor is one module here, and one row of the table."""

from collections.abc import Container

from segmentation.extractors._regions import Extractor
from segmentation.extractors.descriptors._appearance import APPEARANCE
from segmentation.extractors.descriptors._content import CONTENT
from segmentation.extractors.descriptors._descriptor import Descriptor
from segmentation.extractors.descriptors._words import WORDS

__all__ = ["CONTENT", "DESCRIPTORS", "WORDS", "Descriptor", "list_matchable", "select_descriptors"]

# A search matches by the first one that its collection has, unless it says otherwise.
DESCRIPTORS = {descriptor.name: descriptor for descriptor in (CONTENT, APPEARANCE, WORDS)}


def list_matchable() -> list[str]:
    """Return the names of the descriptors that a search can match by.

    The others, which have a network of their own, are only fused with these.
    """
    return [name for name, descriptor in DESCRIPTORS.items() if not descriptor.model]


def select_descriptors(extractor: Extractor, requested: Container[str] = ()) -> list[Descriptor]:
    """Return the descriptors to store for each image that an extractor segments.

    One with a network of its own is among them only if its name is `requested`.
    """
    return [
        descriptor
        for descriptor in DESCRIPTORS.values()
        if (extractor.model or not descriptor.learned)
        and (descriptor.name in requested or not descriptor.model)
    ]
