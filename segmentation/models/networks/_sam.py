"""SAM 2.1, which segments whatever a point or a box picks out of an image."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from segmentation.models.runtime._download import WeightsFile
from segmentation.models.runtime._model_files import ModelFiles
from segmentation.models.runtime._onnx_runtime import SessionFactory, open_cpu_session

# The kinds of point that a prompt consists of, as the decoder's graph numbers them.
FOREGROUND = 1
TOP_LEFT = 2
BOTTOM_RIGHT = 3
PADDING = 4
# The finest features, and the masks, have a cell for this many pixels along each side.
STRIDE = 4


def _build_parts(weights_file: Path) -> Iterator[bytes]:
    from safetensors.numpy import load_file

    from segmentation.models.networks._sam_decoder_graph import build_decoder
    from segmentation.models.networks._sam_encoder_graph import build_encoder, build_positions

    weights = load_file(weights_file)
    yield build_encoder(weights)
    yield build_decoder(weights)
    yield build_positions(weights)


WEIGHTS = WeightsFile(
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    file="model.safetensors",
    sha256="48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    megabytes=156,
    alternative="make do with outlines that follow the photos' regions",
)
SAM = ModelFiles(
    name="sam2",
    version=2,
    sources=[WEIGHTS],
    parts=["encoder.onnx", "decoder.onnx", "positions.onnx"],
    build=_build_parts,
)


class SamFeatures(NamedTuple):
    """An image's features at a 16th, an 8th and a 4th of its size, each (rows, columns, width).

    The fields are named as the inputs of the decoder's graph.
    """

    coarse: np.ndarray
    middle: np.ndarray
    fine: np.ndarray

    def astype(self, dtype: type[np.floating]) -> "SamFeatures":
        """Return a copy in another precision."""
        return SamFeatures(*(features.astype(dtype) for features in self))


class Sam:
    """The network, loaded from the parts of `SAM`. An image is encoded once for all its prompts."""

    def __init__(
        self, encoder: Path, decoder: Path, positions: Path, *, open_session: SessionFactory
    ) -> None:
        self._encoder = open_session(encoder)
        self._decoder = open_session(decoder)
        self._positions = open_cpu_session(positions)
        self._get_positions = cache(self._compute_positions)

    def encode(self, image: Image.Image, size: tuple[int, int]) -> SamFeatures:
        """Return the features of an image, stretched to a (width, height) of multiples of 224."""
        width, height = size
        pixels = np.array([image.resize(size, Image.Resampling.BILINEAR)])
        positions = self._get_positions((height // STRIDE, width // STRIDE))
        return SamFeatures(*self._encoder.run(None, {"pixels": pixels, "positions": positions}))

    def predict_masks(
        self, features: SamFeatures, prompts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return four masks for each prompt, and their quality.

        Parameters
        ----------
        features : SamFeatures
            The encoded image.
        prompts : ndarray of shape (prompts, 2) or (prompts, 4)
            All points (x, y) or all boxes (x0, y0, x1, y1), in fractions of the image.

        Returns
        -------
        logits : ndarray of shape (prompts, 4, rows, columns)
            A mask is where these are above 0. The first is meant for an unambiguous prompt, and
            the others are three interpretations of an ambiguous one.
        quality : ndarray of shape (prompts, 4)
            The IoU with the true mask that the network expects of each.
        """
        is_box = prompts.shape[1] == 4
        kinds = [TOP_LEFT, BOTTOM_RIGHT, PADDING] if is_box else [FOREGROUND, PADDING]
        padded_points = np.pad(prompts.reshape(len(prompts), -1, 2), [(0, 0), (0, 1), (0, 0)])
        grid = features.coarse.shape[:2]
        cell_centres = (np.indices(grid).reshape(2, -1).T + 0.5) / grid
        feeds = {
            "points": padded_points.astype(np.float32),
            "kinds": np.array([kinds] * len(prompts), np.int64),
            "cells": cell_centres[None, :, ::-1].astype(np.float32),
            **features._asdict(),
        }
        logits, quality = self._decoder.run(None, feeds)
        return logits.reshape(*quality.shape, *features.fine.shape[:2]), quality

    def _compute_positions(self, grid: tuple[int, int]) -> np.ndarray:
        return np.asarray(self._positions.run(None, {"grid": np.array(grid, np.int64)})[0])
