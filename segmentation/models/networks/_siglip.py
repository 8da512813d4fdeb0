"""SigLIP 2's image encoder, which embeds any part of an image for comparison with text.

Its patches are not aligned with text, but the values of its attention-pooling head are (Xiao and
others, TextRegion, arXiv 2505.23769). So one run is enough for every region: pool the values of
the region's patches, and pass that through the rest of the head.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from segmentation.models.runtime._download import WeightsFile
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import SessionFactory

# The side of the square input in pixels, and in patches. The network fixes both.
INPUT_SIDE = 224
GRID_SIDE = 14


def _build_parts(weights_file: Path) -> Iterator[bytes]:
    from segmentation.models.networks._siglip_graph import build_image_graphs

    return build_image_graphs(weights_file)


WEIGHTS = WeightsFile(
    repository="google/siglip2-base-patch16-224",
    revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    file="model.safetensors",
    sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
    megabytes=1_501,
    alternative="search without words, among the photos that are already in",
)
SIGLIP = ModelFiles(
    name="siglip2-image",
    version=1,
    sources=[WEIGHTS],
    parts=["network.onnx", "network8.onnx", "head.onnx"],
    build=_build_parts,
)


class Siglip:
    """The image encoder, loaded from the parts of `SIGLIP`."""

    def __init__(
        self, network: Path, network_in_8_bits: Path, head: Path, *, open_session: SessionFactory
    ) -> None:
        self._network = open_session(network, network_in_8_bits)
        self._head = open_session(head)

    def compute_values(self, images: Sequence[Image.Image]) -> tuple[np.ndarray, np.ndarray]:
        """Return the values of the pooling head for some images.

        Returns
        -------
        pooled : ndarray of shape (images, 768)
            The patches' values, pooled by the network's own attention.
        values : ndarray of shape (images, 14, 14, 768)
            Each patch's value.
        """
        size = INPUT_SIDE, INPUT_SIDE
        pixels = np.array([image.resize(size, Image.Resampling.BILINEAR) for image in images])
        pooled, values = self._network.run(None, {"pixels": pixels})
        return pooled, values.reshape(len(images), GRID_SIDE, GRID_SIDE, -1)

    def project(self, pooled: np.ndarray) -> np.ndarray:
        """Map rows of pooled values to vectors that can be compared with a text's.

        The network's own pooling gives its usual vector of the whole image.
        """
        return np.asarray(self._head.run(None, {"values": pooled.astype(np.float32)})[0])
