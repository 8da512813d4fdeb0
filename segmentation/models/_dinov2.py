"""Running DINOv2 on ONNX Runtime."""

import os
import uuid
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from platformdirs import user_cache_path

from segmentation.models._download import (
    SHA256,
    ModelUnavailableError,
    Progress,
    checksum,
    fetch_weights,
)

PATCH = 14
# 576 patches cost 2.5 times as much for about 2 points of mean average precision.
PATCHES = 256
GPU_PROVIDERS = (
    "CUDAExecutionProvider",
    "MIGraphXExecutionProvider",
    "ROCMExecutionProvider",
    "DmlExecutionProvider",
)


def providers(device: str) -> list[str]:
    """Return ONNX Runtime's providers for "auto", "cpu" or "gpu", the preferred one first."""
    import onnxruntime

    if device not in ("auto", "cpu", "gpu"):
        raise ValueError(f"There is no device {device!r}: use auto, cpu or gpu.")
    offered = [name for name in GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
    if device == "gpu" and not offered:
        raise ValueError(
            "ONNX Runtime offers no GPU here: install onnxruntime-gpu in place of onnxruntime, "
            "or use the device cpu."
        )
    return [*(offered[:1] if device != "cpu" else []), "CPUExecutionProvider"]


def prepare(progress: Progress | None = None) -> tuple[Path, Path]:
    """Return the cached graphs of the network and its positions, building any that is not whole."""
    home = Path(os.environ.get("LCBIR_CACHE") or user_cache_path("lcbir", appauthor=False))
    folder = home / f"dinov2-{SHA256[:12]}-1"
    # A graph's name holds its own checksum, so a damaged one is noticed.
    found = {p.name.split("-")[0]: p for p in folder.glob("*.onnx") if p.stem.endswith(checksum(p))}
    if {"network", "positions"} - found.keys():
        from segmentation.models._blocks import network_graph, positions_graph

        weights = fetch_weights(progress)
        folder.mkdir(parents=True, exist_ok=True)
        for name, build in (("network", network_graph), ("positions", positions_graph)):
            partial = folder / f"{uuid.uuid4().hex}.part"
            partial.write_bytes(build(weights))
            found[name] = partial.replace(folder / f"{name}-{checksum(partial)}.onnx")
    return found["network"], found["positions"]


def patch_grid(size: tuple[int, int]) -> tuple[int, int]:
    """Return (rows, columns): about 256 patches in the shape of an image of (width, height).

    >>> patch_grid((400, 300)), patch_grid((1, 9000))
    ((14, 18), (256, 1))
    """
    ratio = size[0] / size[1]
    rows, columns = (min(PATCHES, max(1, round((PATCHES * r) ** 0.5))) for r in (1 / ratio, ratio))
    return rows, columns


class Network:
    """One single-threaded session: two workers with one thread each beat one with two."""

    def __init__(self, device: str = "auto") -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        network, positions = prepare()
        self._session = onnxruntime.InferenceSession(network, options, providers(device))
        if device == "gpu" and self._session.get_providers()[0] not in GPU_PROVIDERS:
            raise ModelUnavailableError(
                "ONNX Runtime could not start the GPU: check its driver, or use the device cpu."
            )
        self._resizer = onnxruntime.InferenceSession(positions, options, providers("cpu"))
        self._positions = lru_cache(maxsize=32)(self._resize_positions)

    def _resize_positions(self, grid: tuple[int, int]) -> Any:
        return self._resizer.run(None, {"grid": np.array(grid, dtype=np.int64)})[0]

    def tokens(self, pixels: np.ndarray) -> np.ndarray:
        """Map uint8 (images, height, width, 3) to (images, 1 + patches, 384)."""
        positions = self._positions((pixels.shape[1] // PATCH, pixels.shape[2] // PATCH))
        return np.asarray(self._session.run(None, {"pixels": pixels, "positions": positions})[0])

    def embed(self, images: Sequence[Image.Image]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return each image's vector and its (rows, columns, 384) patches, batched by shape."""
        batches = defaultdict(list)
        for i, image in enumerate(images):
            batches[patch_grid(image.size)].append(i)
        results = {}
        for (rows, columns), members in batches.items():
            size = (columns * PATCH, rows * PATCH)
            pixels = np.array([images[i].resize(size, Image.Resampling.BICUBIC) for i in members])
            for i, tokens in zip(members, self.tokens(pixels), strict=True):
                results[i] = tokens[0], tokens[1:].reshape(rows, columns, -1)
        return [results[i] for i in range(len(images))]
