"""What SAM and DINOv2 compute for one image. It depends on no search, so it can be cached."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np
from cachetools import cached
from PIL import Image

from segmentation.models.networks._dinov2 import Dinov2, PatchEmbeddings
from segmentation.models.networks._sam import Sam, SamFeatures
from segmentation.vectors import normalize

Value = TypeVar("Value")

# With SAM's input of this size, and this many of DINOv2's patches, the two take about equally long.
SAM_LONG_SIDE = 672
SAM_SHORT_SIDE = 448
DINOV2_PATCHES = 1024


class ImageEmbeddings:
    """The embeddings of an image, or of a crop of one. Each network runs when it is first needed.

    They are held in half precision, to fit more images in the cache. Threads may share them.
    """

    def __init__(
        self,
        load_image: Callable[[], Image.Image],
        load_sam: Callable[[], Sam],
        load_dinov2: Callable[[], Dinov2],
    ) -> None:
        get_image = _compute_once(load_image)
        self._load_sam = load_sam
        self._get_sam_features = _compute_once(lambda: _run_sam(load_sam(), get_image()))
        self._get_patches = _compute_once(lambda: _run_dinov2(load_dinov2(), get_image()))

    def compute(self) -> None:
        """Run both networks side by side, which keeps the cores busier than one after the other."""
        with ThreadPoolExecutor(1) as other_thread:
            # The context carries the caller's cancellation. An error in that thread is dropped
            # here, since `get_patches` then runs the network again and raises it.
            other_thread.submit(copy_context().run, self._get_patches)
            self._get_sam_features()

    def predict_masks(self, prompts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return four grids of mask logits for each point or box, and each mask's quality.

        Their shapes are (4 * prompts, rows, columns) and (4 * prompts,).
        """
        features = self._get_sam_features().astype(np.float32)
        logits, quality = self._load_sam().predict_masks(features, prompts)
        return logits.reshape(-1, *logits.shape[2:]), quality.ravel()

    def get_patches(self) -> PatchEmbeddings:
        """Return DINOv2's vectors of the image and of its patches, all of unit length."""
        return PatchEmbeddings(*(vectors.astype(np.float32) for vectors in self._get_patches()))


def _run_sam(sam: Sam, image: Image.Image) -> SamFeatures:
    is_landscape = image.width >= image.height
    size = (SAM_LONG_SIDE, SAM_SHORT_SIDE) if is_landscape else (SAM_SHORT_SIDE, SAM_LONG_SIDE)
    return sam.encode(image, size).astype(np.float16)


def _run_dinov2(dinov2: Dinov2, image: Image.Image) -> PatchEmbeddings:
    (embeddings,) = dinov2.embed([image], DINOV2_PATCHES)
    return PatchEmbeddings(*(normalize(vectors).astype(np.float16) for vectors in embeddings))


def _compute_once(compute: Callable[[], Value]) -> Callable[[], Value]:
    """Wrap a function so that its first result is cached.

    A thread that asks while another computes it waits. If that fails or is cancelled, nothing is
    cached, and the waiting thread computes it.
    """
    return cached({}, condition=threading.Condition())(compute)
