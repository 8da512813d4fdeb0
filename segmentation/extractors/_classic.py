"""The classic extractor: superpixels clustered by colour, texture and position."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from segmentation.extractors._histograms import to_hellinger
from segmentation.extractors._regions import Extractor, Regions, cluster_points
from segmentation.extractors._superpixels import average_by_label, compute_superpixels
from segmentation.models import Inference

# CIELAB's channels are divided by these. Lightness counts least, as shading changes it most.
LAB_SCALES = 60, 30, 30
# The weight of a superpixel's texture histogram beside its colour.
TEXTURE_WEIGHT = 0.5
# The weight of its position, in lengths of the image's longer side. More makes regions compact.
POSITION_WEIGHT = 2


def _segment_images(images: Sequence[Image.Image], inference: Inference) -> list[Regions]:
    return [_segment_image(image) for image in images]


def _segment_image(image: Image.Image) -> Regions:
    superpixels = compute_superpixels(image)
    shape = superpixels.labels.shape
    colour = average_by_label(superpixels.labels, superpixels.lab) / LAB_SCALES
    texture = to_hellinger(superpixels.texture_histograms)
    position = superpixels.centres * shape / max(shape)
    points = np.hstack([colour, TEXTURE_WEIGHT * texture, POSITION_WEIGHT * position])
    return Regions(image, superpixels, cluster_points(points))


CLASSIC = Extractor(
    name="classic",
    version=1,
    title="Classic: colour, texture and shape only; no download",
    segment=_segment_images,
)
