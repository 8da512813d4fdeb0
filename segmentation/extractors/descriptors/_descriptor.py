"""What a descriptor is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from segmentation.extractors._regions import Vectors
from segmentation.models import Inference, ModelFiles


@dataclass(frozen=True)
class Descriptor:
    """One kind of vector for each region of an image. Only a vector's direction counts.

    Attributes
    ----------
    name : str
        Its name in the API, on the command line and in a collection.
    version : int
        Raise it when the vectors change, so that collections are indexed again.
    title : str
        What the app shows for it.
    extract : callable
        Takes some segmented images and an `Inference`, and returns each image's vectors. The
        images are `Regions`, or `StoredRegions` if the descriptor has a `model`.
    dimensions : int
        The search index projects the vectors to this many dimensions, an even number.
    scene_weight : float
        In an image's score, the weight of the whole image's similarity beside its best region's.
    learned : bool
        Whether it needs an extractor that has a network.
    coarse : bool
        Whether the vectors are so wide that storing two bits a value will do.
    model : ModelFiles, optional
        A network of its own. Such a descriptor is added on request, at any time, so it must make
        do with what is stored for an image.
    """

    name: str
    version: int
    title: str
    extract: Callable[[Sequence[Any], Inference], list[Vectors]]
    dimensions: int
    scene_weight: float = 0.0
    learned: bool = False
    coarse: bool = False
    model: ModelFiles | None = None
