"""DINOv2-small, which describes every patch of an image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from segmentation.models.runtime._devices import SessionFactory
from segmentation.models.runtime._download import Progress, WeightsFile
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import on_cpu

PATCH = 14


def _build(weights: Path) -> Iterator[bytes]:
    from segmentation.models.networks._dinov2_graph import build

    return build(weights)


WEIGHTS = WeightsFile(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    file="model.safetensors",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    megabytes=88,
    without="use classic features, which need no model",
)
DINOV2 = ModelFiles("dinov2", 1, [WEIGHTS], ["network.onnx", "positions.onnx"], _build)


def patch_grid(size: tuple[int, int], patches: int) -> tuple[int, int]:
    """Return (rows, columns): about so many patches in the shape of an image of (width, height).

    >>> patch_grid((400, 300), 256), patch_grid((1, 9000), 256)
    ((14, 18), (256, 1))
    """
    ratio = size[0] / size[1]
    rows, columns = (min(patches, max(1, round((patches * r) ** 0.5))) for r in (1 / ratio, ratio))
    return rows, columns


class Dinov2:
    def __init__(self, open_session: SessionFactory, progress: Progress) -> None:
        network, positions = DINOV2.prepare(progress)
        self._session, self._resizer = open_session(network), on_cpu(positions)
        self._positions = lru_cache(maxsize=32)(self._resize_positions)

    def _resize_positions(self, grid: tuple[int, int]) -> Any:
        return self._resizer.run(None, {"grid": np.array(grid, dtype=np.int64)})[0]

    def tokens(self, pixels: np.ndarray) -> np.ndarray:
        """Map uint8 (images, height, width, 3) to (images, 1 + patches, 384)."""
        positions = self._positions((pixels.shape[1] // PATCH, pixels.shape[2] // PATCH))
        return np.asarray(self._session.run(None, {"pixels": pixels, "positions": positions})[0])

    def embed(
        self, images: Sequence[Image.Image], patches: int
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each image's vector and its (rows, columns, 384) patches, batched by shape."""
        batches = defaultdict(list)
        for i, image in enumerate(images):
            batches[patch_grid(image.size, patches)].append(i)
        results = {}
        for (rows, columns), members in batches.items():
            size = (columns * PATCH, rows * PATCH)
            pixels = np.array([images[i].resize(size, Image.Resampling.BICUBIC) for i in members])
            for i, tokens in zip(members, self.tokens(pixels), strict=True):
                results[i] = tokens[0], tokens[1:].reshape(rows, columns, -1)
        return [results[i] for i in range(len(images))]
