"""Pixels to regions. An extractor is one module here, and one row of this table."""

from segmentation.extractors._classic import CLASSIC
from segmentation.extractors._deep import DEEP, FINE
from segmentation.extractors._regions import REGIONS, Extractor, Regions, StoredRegions, Vectors

__all__ = ["EXTRACTORS", "REGIONS", "Extractor", "Regions", "StoredRegions", "Vectors"]

# The first is the default.
EXTRACTORS = {extractor.name: extractor for extractor in (DEEP, FINE, CLASSIC)}
