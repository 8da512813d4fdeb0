"""What SAM and DINOv2 compute for one image. It depends on no search, so it can be cached."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np
from cachetools import cached
from PIL import Image

from segmentation.models.networks._dinov2 import Dinov2
from segmentation.models.networks._sam import Encoding, Sam
from segmentation.vectors import normalize

Value = TypeVar("Value")

# With SAM's input of this size, and this many of DINOv2's patches, the two take about equally long.
SAM_LONG_SIDE = 672
SAM_SHORT_SIDE = 448
PATCHES = 1024


class ImageEmbeddings:
    """The embeddings of an image, or of a crop of one. Each network runs when it is first needed.

    They are held in half precision, to fit more images in the cache.
    """

    def __init__(
        self,
        load_image: Callable[[], Image.Image],
        get_sam: Callable[[], Sam],
        get_dinov2: Callable[[], Dinov2],
    ) -> None:
        get_image = _compute_once(load_image)
        self._get_sam = get_sam
        self._get_sam_features = _compute_once(lambda: _encode(get_sam(), get_image()))
        self._get_patches = _compute_once(lambda: _embed(get_dinov2(), get_image()))

    def compute(self) -> None:
        """Run both networks side by side, which keeps the cores busier than one after the other."""
        with ThreadPoolExecutor(1) as other_thread:
            other_thread.submit(copy_context().run, self._get_patches)
            self._get_sam_features()

    def predict_masks(self, prompts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return four grids of mask logits for each point or box, and each mask's quality."""
        encoding = Encoding(*(features.astype("f4") for features in self._get_sam_features()))
        logits, quality = self._get_sam().masks(encoding, prompts)
        return logits.reshape(-1, *logits.shape[2:]), quality.ravel()

    def get_patches(self) -> list[np.ndarray]:
        """Return the image's vector and its (rows, columns, width) patches, of unit length."""
        return [vectors.astype("f4") for vectors in self._get_patches()]


def _encode(sam: Sam, image: Image.Image) -> list[np.ndarray]:
    is_landscape = image.width >= image.height
    size = (SAM_LONG_SIDE, SAM_SHORT_SIDE) if is_landscape else (SAM_SHORT_SIDE, SAM_LONG_SIDE)
    return [features.astype("f2") for features in vars(sam.encode(image, size)).values()]


def _embed(dinov2: Dinov2, image: Image.Image) -> list[np.ndarray]:
    return [normalize(vectors).astype("f2") for vectors in dinov2.embed([image], PATCHES)[0]]


def _compute_once(compute: Callable[[], Value]) -> Callable[[], Value]:
    """Cache a result. A thread that asks while it is being computed waits for it."""
    return cached({}, condition=threading.Condition())(compute)
