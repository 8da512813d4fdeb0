"""What a descriptor is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from segmentation.extractors._regions import Vectors
from segmentation.models import Inference, ModelFiles


@dataclass(frozen=True)
class Descriptor:
    """`extract(images, inference)` gives each image's vectors. Raise `version` when they change.

    Only a vector's direction counts. Searches keep `dimensions` of it, an even number. `scene` is
    the weight of the whole image's likeness beside its best region's. A `learned` descriptor needs
    an extractor with a network. A `coarse` one is so wide that two bits a value will do.

    The images come as `Regions`. But a descriptor with a `model` of its own is added on request, at
    any time, so it gets them as `Outlined`.
    """

    name: str
    version: int
    title: str
    extract: Callable[[Sequence[Any], Inference], list[Vectors]]
    dimensions: int
    scene: float = 0.0
    learned: bool = False
    coarse: bool = False
    model: ModelFiles | None = None
