"""SigLIP 2's image tower, which describes any part of an image in the terms of its text tower.

Its patches are not aligned with text, but the values of its pooling head are (Xiao and others,
TextRegion, arXiv 2505.23769). So one run describes every region.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from segmentation.models.runtime._devices import SessionFactory
from segmentation.models.runtime._download import Progress, WeightsFile
from segmentation.models.runtime._model_files import ModelFiles

SIDE, GRID = 224, 14


def _build(weights: Path) -> Iterator[bytes]:
    from segmentation.models.networks._siglip_graph import image_graphs

    return image_graphs(weights)


WEIGHTS = WeightsFile(
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    file="model.safetensors",
    sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    megabytes=1_501,
    without="search without words, among the photos that are already in",
)
SIGLIP = ModelFiles("siglip2-image", 1, [WEIGHTS], ["network.onnx", "head.onnx"], _build)


class Siglip:
    def __init__(self, open_session: SessionFactory, progress: Progress) -> None:
        self._network, self._head = (open_session(part) for part in SIGLIP.prepare(progress))

    def values(self, images: Sequence[Image.Image]) -> tuple[np.ndarray, np.ndarray]:
        """Return the network's own mix of values (images, 768), and the (images, 14, 14, 768)."""
        pixels = np.array([one.resize((SIDE, SIDE), Image.Resampling.BILINEAR) for one in images])
        mixed, values = self._network.run(None, {"pixels": pixels})
        return mixed, values.reshape(len(images), GRID, GRID, -1)

    def vectors(self, mixes: np.ndarray) -> np.ndarray:
        """Map mixes of values to vectors. The network's own mix gives its image vector."""
        return np.asarray(self._head.run(None, {"values": mixes.astype(np.float32)})[0])
