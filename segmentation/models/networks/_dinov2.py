"""DINOv2-small, which embeds every patch of an image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from segmentation.models.runtime._download import WeightsFile
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import SessionFactory, open_cpu_session

# A patch's side in pixels, which the network fixes.
PATCH_SIDE = 14
# The position embeddings of this many shapes of image are cached.
CACHED_GRIDS = 32


def _build_parts(weights_file: Path) -> Iterator[bytes]:
    from segmentation.models.networks._dinov2_graph import build_graphs

    return build_graphs(weights_file)


WEIGHTS = WeightsFile(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    file="model.safetensors",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    megabytes=88,
    alternative="use classic features, which need no model",
)
DINOV2 = ModelFiles(
    name="dinov2",
    version=1,
    sources=[WEIGHTS],
    parts=["network.onnx", "positions.onnx"],
    build=_build_parts,
)


class PatchEmbeddings(NamedTuple):
    """The vector of a `whole` image, (384,), and those of its `patches`, (rows, columns, 384)."""

    whole: np.ndarray
    patches: np.ndarray


def choose_patch_grid(size: tuple[int, int], n_patches: int) -> tuple[int, int]:
    """Return (rows, columns): about so many patches in the shape of an image of (width, height).

    >>> choose_patch_grid((400, 300), 256), choose_patch_grid((1, 9000), 256)
    ((14, 18), (256, 1))
    """

    def count_patches_along(ratio: float) -> int:
        count: int = round((n_patches * ratio) ** 0.5)
        return min(n_patches, max(1, count))

    aspect_ratio = size[0] / size[1]
    return count_patches_along(1 / aspect_ratio), count_patches_along(aspect_ratio)


class Dinov2:
    """The network, loaded from the parts of `DINOV2`."""

    def __init__(self, network: Path, positions: Path, *, open_session: SessionFactory) -> None:
        self._network = open_session(network)
        self._positions = open_cpu_session(positions)
        self._get_positions = lru_cache(maxsize=CACHED_GRIDS)(self._compute_positions)

    def embed(self, images: Sequence[Image.Image], n_patches: int) -> list[PatchEmbeddings]:
        """Return each image's embeddings, at about so many patches. Like shapes run as a batch."""
        indices_by_grid = defaultdict(list)
        for i, image in enumerate(images):
            indices_by_grid[choose_patch_grid(image.size, n_patches)].append(i)
        embeddings = {}
        for (rows, columns), indices in indices_by_grid.items():
            size = (columns * PATCH_SIDE, rows * PATCH_SIDE)
            pixels = np.array([images[i].resize(size, Image.Resampling.BICUBIC) for i in indices])
            for i, tokens in zip(indices, self.compute_tokens(pixels), strict=True):
                embeddings[i] = PatchEmbeddings(tokens[0], tokens[1:].reshape(rows, columns, -1))
        return [embeddings[i] for i in range(len(images))]

    def compute_tokens(self, pixels: np.ndarray) -> np.ndarray:
        """Map uint8 (images, height, width, 3) to (images, 1 + patches, 384), class token first."""
        grid = pixels.shape[1] // PATCH_SIDE, pixels.shape[2] // PATCH_SIDE
        feeds = {"pixels": pixels, "positions": self._get_positions(grid)}
        return np.asarray(self._network.run(None, feeds)[0])

    def _compute_positions(self, grid: tuple[int, int]) -> np.ndarray:
        return np.asarray(self._positions.run(None, {"grid": np.array(grid, np.int64)})[0])
