"""The content of a region: the mean of the patches that the extractor's network grouped into it."""

from collections.abc import Sequence

from segmentation.extractors._regions import Regions, Vectors
from segmentation.extractors.descriptors._descriptor import Descriptor
from segmentation.models import Inference


def _describe(images: Sequence[Regions], inference: Inference) -> list[Vectors]:
    return [regions.learned for regions in images if regions.learned]


# The scene often gives a thing away, which its mere colours do not.
CONTENT = Descriptor(
    "content", 1, "What it is", _describe, dimensions=192, scene=0.25, learned=True
)
