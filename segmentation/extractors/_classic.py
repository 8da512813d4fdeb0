"""The classic extractor: superpixels grouped by colour, texture and position."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from segmentation.extractors._histograms import roots
from segmentation.extractors._regions import Extractor, Regions, cluster
from segmentation.extractors._superpixels import Superpixels, means
from segmentation.models import Inference


def _cut(images: Sequence[Image.Image], inference: Inference) -> list[Regions]:
    return [_regions(image) for image in images]


def _regions(image: Image.Image) -> Regions:
    pieces = Superpixels.of(image)
    colour = means(pieces.labels, pieces.lab) / (60, 30, 30)  # shading changes lightness most
    position = pieces.centres() * pieces.labels.shape / max(pieces.labels.shape)
    points = np.hstack([colour, 0.5 * roots(pieces.texture), 2 * position])
    return Regions(image, pieces, cluster(points))


CLASSIC = Extractor("classic", 1, "Classic: colour, texture and shape only; no download", _cut)
