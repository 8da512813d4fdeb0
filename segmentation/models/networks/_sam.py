"""SAM 2.1, which outlines whatever a point or a box picks out of an image."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from segmentation.models.runtime._devices import SessionFactory
from segmentation.models.runtime._download import Progress, WeightsFile
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import on_cpu

INSIDE, CORNERS, PADDING = [1], [2, 3], 4


def _build(weights_file: Path) -> Iterator[bytes]:
    from safetensors.numpy import load_file

    from segmentation.models.networks._sam_decoder_graph import decoder
    from segmentation.models.networks._sam_encoder_graph import encoder, positions

    weights = load_file(weights_file)
    yield encoder(weights)
    yield decoder(weights)
    yield positions(weights)


WEIGHTS = WeightsFile(
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    file="model.safetensors",
    sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    megabytes=156,
    without="make do with the quick highlight",
)
SAM = ModelFiles("sam2", 2, [WEIGHTS], ["encoder.onnx", "decoder.onnx", "positions.onnx"], _build)


@dataclass(frozen=True, eq=False)
class Encoding:
    """An image's features, each (rows, columns, width)."""

    coarse: np.ndarray
    middle: np.ndarray
    fine: np.ndarray


class Sam:
    def __init__(self, open_session: SessionFactory, progress: Progress) -> None:
        *networks, positions = SAM.prepare(progress)
        self._encoder, self._decoder = (open_session(part) for part in networks)
        placer = on_cpu(positions)
        self._positions = cache(lambda *grid: placer.run(None, {"grid": np.array(grid, "i8")})[0])

    def encode(self, image: Image.Image, size: tuple[int, int]) -> Encoding:
        """Look at an image, stretched to a size whose sides are multiples of 224."""
        pixels = np.array([image.resize(size, Image.Resampling.BILINEAR)])
        positions = self._positions(size[1] // 4, size[0] // 4)
        return Encoding(*self._encoder.run(None, {"pixels": pixels, "positions": positions}))

    def masks(self, seen: Encoding, prompts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return logits (prompts, 4, rows, columns), and the IoU that the network expects of each.

        The prompts are all points (x, y) or all boxes (x0, y0, x1, y1), in fractions. The first
        mask is meant for a prompt that leaves no doubt, and the others are three readings of it.
        """
        points = np.pad(prompts.reshape(len(prompts), -1, 2), [(0, 0), (0, 1), (0, 0)])
        kinds = [*(INSIDE if prompts.shape[1] == 2 else CORNERS), PADDING]
        grid = seen.coarse.shape[:2]
        cells = (np.indices(grid).reshape(2, -1).T + 0.5) / grid
        given = {
            "points": points.astype(np.float32),
            "kinds": np.array([kinds] * len(prompts), np.int64),
            "cells": cells[None, :, ::-1].astype(np.float32),
        }
        logits, quality = self._decoder.run(None, given | vars(seen))
        return logits.reshape(*quality.shape, *seen.fine.shape[:2]), quality
