"""What a descriptor is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from segmentation.extractors._regions import Regions, Vectors


@dataclass(frozen=True)
class Descriptor:
    """`describe(regions, device)` gives each image's vectors. Raise `version` when they change.

    Only a vector's direction counts. Searches keep `dimensions` of it, an even number. `scene` is
    the weight of the whole image's likeness beside its best region's. A `learned` descriptor needs
    an extractor with a network.
    """

    name: str
    version: int
    title: str
    describe: Callable[[Sequence[Regions], str], list[Vectors]]
    dimensions: int
    scene: float = 0.0
    learned: bool = False
