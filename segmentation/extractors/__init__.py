"""Segmenting images into regions. A new extractor is one module here, and one row of the table."""

from segmentation.extractors._classic import CLASSIC
from segmentation.extractors._deep import DEEP, FINE
from segmentation.extractors._regions import (
    REGIONS_PER_IMAGE,
    Extractor,
    Regions,
    StoredRegions,
    Vectors,
)

__all__ = ["EXTRACTORS", "REGIONS_PER_IMAGE", "Extractor", "Regions", "StoredRegions", "Vectors"]

# The first is the default.
EXTRACTORS = {extractor.name: extractor for extractor in (DEEP, FINE, CLASSIC)}
