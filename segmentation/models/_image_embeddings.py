"""What SAM computes for one image. It depends on no prompt, so it can be cached."""

import threading
from collections.abc import Callable
from operator import attrgetter

import numpy as np
from cachetools import cachedmethod
from PIL import Image

from segmentation.models.networks._sam import Sam, SamFeatures

# SAM's input. It was trained at 1024 a side, which has over three times the pixels.
SAM_LONG_SIDE = 672
SAM_SHORT_SIDE = 448


class ImageEmbeddings:
    """SAM's features of an image, or of a crop of one, which are computed when first needed.

    Threads may share it. One that asks while another computes the features waits. If that fails or
    is cancelled, nothing is cached, and the waiting thread computes them.
    """

    def __init__(self, load_image: Callable[[], Image.Image], load_sam: Callable[[], Sam]) -> None:
        self._load_image = load_image
        self._load_sam = load_sam
        self._cache: dict[object, SamFeatures] = {}
        self._condition = threading.Condition()

    def predict_masks(self, prompts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return four grids of mask logits for each point or box, and each mask's quality.

        Their shapes are (prompts, 4, rows, columns) and (prompts, 4).
        """
        return self._load_sam().predict_masks(self._get_features().astype(np.float32), prompts)

    @cachedmethod(attrgetter("_cache"), condition=attrgetter("_condition"))
    def _get_features(self) -> SamFeatures:
        """Return the features in half precision, to fit more images in the cache."""
        image = self._load_image()
        is_landscape = image.width >= image.height
        size = (SAM_LONG_SIDE, SAM_SHORT_SIDE) if is_landscape else (SAM_SHORT_SIDE, SAM_LONG_SIDE)
        return self._load_sam().encode(image, size).astype(np.float16)
