"""The content descriptor: the mean of a region's patches, as the extractor's network saw them."""

from collections.abc import Sequence

from segmentation.extractors._regions import Regions, Vectors
from segmentation.extractors.descriptors._descriptor import Descriptor
from segmentation.models import Inference


def _extract(images: Sequence[Regions], inference: Inference) -> list[Vectors]:
    return [regions.network_vectors for regions in images if regions.network_vectors]


CONTENT = Descriptor(
    name="content",
    version=1,
    title="What it is",
    extract=_extract,
    dimensions=192,
    # The scene often gives a thing away, which its mere colours do not.
    scene_weight=0.25,
    learned=True,
)
