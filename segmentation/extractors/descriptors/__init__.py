"""Regions to vectors. A descriptor is one module here, and one row of this table."""

from segmentation.extractors._regions import Extractor
from segmentation.extractors.descriptors._appearance import APPEARANCE
from segmentation.extractors.descriptors._content import CONTENT
from segmentation.extractors.descriptors._descriptor import Descriptor

__all__ = ["DESCRIPTORS", "Descriptor", "descriptors_for"]

# A search matches by the first one that its collection has, unless it says otherwise.
DESCRIPTORS = {descriptor.name: descriptor for descriptor in (CONTENT, APPEARANCE)}


def descriptors_for(extractor: Extractor) -> list[Descriptor]:
    """Return what is stored for every image that an extractor cuts."""
    return [one for one in DESCRIPTORS.values() if extractor.model or not one.learned]
